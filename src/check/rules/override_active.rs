use super::prelude::*;
use crate::hardware::amd;
use crate::hardware::rocm::Support;

pub const RULE: Rule = Rule {
    id: RuleId::OverrideActive,
    summary: "HSA_OVERRIDE_GFX_VERSION hides the real target",
    explanation: "The chip id belongs to another target than the one printed. An override is set, \
        often forgotten in a shell profile or forced by a launcher. A wrong value can hang the \
        GPU, and runtimes built since mid-2026 refuse one of another major version.\n\n\
        It is a warning if the real target is supported or of another major version, and else a \
        note, since an override within one family is usually deliberate. A chip id that gpudb's \
        table lacks cannot be judged.",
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
    for gpu in context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd)) {
        match (gpu.text(key::ISA), gpu.text(key::NATIVE_ISA), gpu.int(key::PCI_DEVICE_ID)) {
            (Some(printed), Some(native), _) if is_overridden(gpu) => {
                let is_needless = matches!(
                    context.support(native),
                    Some(Support::Supported | Support::Deprecated)
                );
                let (severity, advice) = if is_needless {
                    (Warning, format!("{native} is supported as it is. {REMOVE}"))
                } else if amd::major(printed) != amd::major(native) {
                    (Warning, format!("Code for another major version can hang the GPU. {REMOVE}"))
                } else {
                    (
                        Note,
                        "If it is deliberate, say so in any ticket. If the GPU hangs, try \
                        without it first."
                            .to_owned(),
                    )
                };
                let message = format!(
                    "{} is a {native} but prints {printed}, so HSA_OVERRIDE_GFX_VERSION is set",
                    gpu.model()
                );
                context.report(
                    severity,
                    message,
                    advice,
                    [field(gpu, key::NAME), field(gpu, key::PCI_DEVICE_ID)],
                );
            }
            (Some(_), None, Some(id)) => context.report_unknown(format!(
                "whether an override is set: gpudb's table does not know chip {id:#06x}"
            )),
            _ => {}
        }
    }
}
