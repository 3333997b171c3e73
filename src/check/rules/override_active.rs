use super::prelude::*;
use crate::check::context::target_named;
use crate::hardware::amd;

pub const RULE: Rule = Rule {
    id: RuleId::OverrideActive,
    summary: "HSA_OVERRIDE_GFX_VERSION hides the real target",
    explanation: "The chip id belongs to another target than the one printed. An override is set, \
        often forgotten in a shell profile or forced by a launcher. A wrong value can hang the \
        GPU, and runtimes built since mid-2026 refuse one of another major version.\n\n\
        It is a warning if the real target is supported, if its own kernels ship and a program \
        crashed, or if it is of another major version and no work ran. Otherwise the card needs \
        it, and it is a note. An integrated GPU beside a discrete one is overridden too, \
        harmlessly. A chip id that gpudb's table lacks cannot be judged.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5696",
        "https://github.com/ROCm/rocm-systems/pull/5686",
    ],
    caused_by: &[],
    check,
};

const REMOVE: &str = "Remove it with `unset HSA_OVERRIDE_GFX_VERSION`, and look for it in shell \
    profiles and launchers.";

fn check(context: &mut Context) {
    if context.complaint(InvalidOverride).is_some() {
        context.report(
            Error,
            "the runtime refuses the value of HSA_OVERRIDE_GFX_VERSION",
            REMOVE,
            [Clue::Complaint(InvalidOverride)],
        );
    }
    let gpus = context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd));
    let discrete = gpus.clone().filter(|gpu| gpu.flag(key::APU) == Some(false));
    for gpu in gpus {
        let is_spare = gpu.flag(key::APU) == Some(true) && discrete.clone().next().is_some();
        match (gpu.text(key::ISA), gpu.text(key::NATIVE_ISA), gpu.int(key::PCI_DEVICE_ID)) {
            _ if is_spare && discrete.clone().any(is_overridden) => {}
            (Some(printed), Some(native), _) if is_overridden(gpu) => {
                let (severity, advice) = judge(context, printed, native, is_spare);
                let message = format!(
                    "{} is a {native} but prints {printed}, so HSA_OVERRIDE_GFX_VERSION is set",
                    gpu.model()
                );
                let crash = context.crash().filter(|_| severity == Warning).map(Clue::from);
                let clues = [field(gpu, key::NAME), field(gpu, key::PCI_DEVICE_ID)];
                context.report(severity, message, advice, clues.into_iter().chain(crash));
            }
            (Some(_), None, Some(id)) => context.report_unknown(format!(
                "whether an override is set: gpudb's table does not know chip {id:#06x}"
            )),
            _ => {}
        }
    }
    check_program_under_override(context);
}

fn judge(context: &Context, printed: &str, native: &str, is_spare: bool) -> (Severity, String) {
    if !is_spare && context.is_supported(native) {
        (Warning, format!("{native} is supported as it is. {REMOVE}"))
    } else if !is_spare && context.ships(native) && context.crash().is_some() {
        (Warning, format!("ROCm has kernels for {native} itself. {REMOVE}"))
    } else if !is_spare && amd::major(printed) != amd::major(native) && !context.work_ran() {
        (Warning, format!("Code for another major version can hang the GPU. {REMOVE}"))
    } else {
        let advice =
            "If it is deliberate, say so in any ticket. If the GPU hangs, try without it first.";
        (Note, advice.to_owned())
    }
}

/// rocminfo ran without the override, but a program's error names the target that it sets.
fn check_program_under_override(context: &mut Context) {
    let gpus = context.rocm_gpus();
    for setting in context.events(Seen::Override) {
        let Some(forced) = amd::target_of_override(&setting.value) else { continue };
        let error = context.events(Seen::NoCode).find(|error| target_named(error) == Some(&forced));
        if let Some((error, gpu)) = error.zip(gpus.first())
            && gpus.iter().all(|gpu| gpu.text(key::ISA) != Some(&forced))
        {
            context.report(
                Warning,
                format!("a program ran with HSA_OVERRIDE_GFX_VERSION set to {forced}, and has no code for that"),
                REMOVE,
                [setting.into(), error.into(), field(*gpu, key::NAME)],
            );
        }
    }
}
