//! HSA_OVERRIDE_GFX_VERSION hides the real target.

use super::prelude::*;
use crate::hardware::amd;

const REMOVE: &str = "Remove it with `unset HSA_OVERRIDE_GFX_VERSION`, and look for it in shell \
    profiles and launchers.";

pub fn check(context: &mut Context) {
    let gpus = context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd));
    let discrete = gpus.clone().filter(|gpu| gpu.flag(key::APU) == Some(false));
    for gpu in gpus {
        // People buy Strix Halo for its GPU, so that is no spare one beside a card.
        let is_small = gpu.flag(key::APU) == Some(true) && gpu.target() != Some("gfx1151");
        let is_spare = is_small && discrete.clone().next().is_some();
        match (gpu.text(key::ISA), gpu.text(key::NATIVE_ISA), gpu.int(key::PCI_DEVICE_ID)) {
            _ if is_spare && discrete.clone().any(is_overridden) => {}
            (Some(printed), Some(native), _) if is_overridden(gpu) => {
                let (severity, advice) = judge(context, printed, native, is_spare);
                let message = text!(
                    "{model} is a {native} but prints {printed}, so HSA_OVERRIDE_GFX_VERSION is set",
                    native,
                    printed,
                    model = gpu.model()
                );
                let crash = context
                    .crash()
                    .or(context.hang())
                    .filter(|_| severity == Warning)
                    .map(Clue::from);
                let clues = [field(gpu, key::NAME), field(gpu, key::PCI_DEVICE_ID)];
                context.report(severity, message, advice, clues.into_iter().chain(crash));
            }
            (Some(_), None, Some(id)) => context.report_unknown(text!(
                "whether an override is set: gpudb's table does not know chip {id}",
                id = format!("{id:#06x}")
            )),
            _ => {}
        }
    }
    check_program_under_override(context);
}

fn judge(context: &Context, printed: &str, native: &str, is_spare: bool) -> (Severity, Text) {
    let has_own_code = context.is_supported(native)
        || context.ships(native) && amd::major(printed) != amd::major(native);
    if !is_spare && has_own_code {
        (Warning, text!("ROCm has code for {native} as it is.", native).then(REMOVE))
    } else if !is_spare && context.ships(native) && context.crash().is_some() {
        (Warning, text!("ROCm has kernels for {native} itself.", native).then(REMOVE))
    } else if !is_spare && amd::major(printed) != amd::major(native) && !context.work_ran() {
        (Warning, Text::from("Code for another major version can hang the GPU.").then(REMOVE))
    } else {
        let advice =
            "If it is deliberate, say so in any ticket. If the GPU hangs, try without it first.";
        (Note, advice.into())
    }
}

/// rocminfo ran without the override, or not at all, and a command or the environment sets it.
fn check_program_under_override(context: &mut Context) {
    let gpus = context.main_gpus();
    for setting in context.events(Seen::Override) {
        let Some((forced, gpu)) = amd::target_of_override(&setting.value).zip(gpus.first()) else {
            continue;
        };
        let is_forced = |gpu: &Component| gpu.text(key::ISA).or(gpu.target()) == Some(&forced);
        let no_code = context.events(Seen::NoCode).find(|error| error.target() == Some(&forced));
        let Some(failure) = no_code.or(context.crash()).or(context.hang()) else { continue };
        let Some(native) = gpu.target().filter(|_| !gpus.iter().any(is_forced)) else { continue };
        let (severity, message) = match no_code {
            Some(_) => (
                Warning,
                text!(
                    "a program ran with HSA_OVERRIDE_GFX_VERSION set to {forced}, and has no code for that",
                    forced
                ),
            ),
            // An error that names the real target shows that the override was not in force.
            None if failure.target().is_some() => continue,
            None => (
                if context.is_supported(native) { Warning } else { Note },
                text!(
                    "a program failed with HSA_OVERRIDE_GFX_VERSION set to {forced} on a {native}",
                    forced,
                    native
                ),
            ),
        };
        context.report(
            severity,
            message,
            REMOVE,
            [setting.into(), failure.into(), field(*gpu, key::NAME)],
        );
    }
}
