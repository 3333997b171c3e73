//! HSA_OVERRIDE_GFX_VERSION hides the real target.

use super::prelude::*;
use crate::hardware::amd;

const REMOVE: &str = "Remove it with `unset HSA_OVERRIDE_GFX_VERSION`, and look for it in shell \
    profiles and launchers.";

pub fn check(context: &mut Context) {
    let gpus = context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd));
    let discrete = gpus.clone().filter(|gpu| gpu.flag(key::APU) == Some(false));
    for gpu in gpus {
        let is_spare = gpu.flag(key::APU) == Some(true) && discrete.clone().next().is_some();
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
                let crash = context.crash().filter(|_| severity == Warning).map(Clue::from);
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
    if !is_spare && context.is_supported(native) {
        (Warning, text!("{native} is supported as it is.", native).then(REMOVE))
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

/// rocminfo ran without the override, but a program's error names the target that it sets.
fn check_program_under_override(context: &mut Context) {
    let gpus = context.rocm_gpus();
    for setting in context.events(Seen::Override) {
        let Some(forced) = amd::target_of_override(&setting.value) else { continue };
        let error = context.events(Seen::NoCode).find(|error| error.target() == Some(&forced));
        if let Some((error, gpu)) = error.zip(gpus.first())
            && gpus.iter().all(|gpu| gpu.text(key::ISA) != Some(&forced))
        {
            context.report(
                Warning,
                text!("a program ran with HSA_OVERRIDE_GFX_VERSION set to {forced}, and has no code for that", forced),
                REMOVE,
                [setting.into(), error.into(), field(*gpu, key::NAME)],
            );
        }
    }
}
