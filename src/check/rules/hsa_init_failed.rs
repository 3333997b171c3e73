use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::HsaInitFailed,
    summary: "The HSA runtime did not start",
    explanation: "A call to the runtime failed and no earlier line names a cause. \
        `HSA_STATUS_ERROR_OUT_OF_RESOURCES`, or 4104 in old versions, is a catch-all that rarely \
        concerns memory.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1070",
        "https://github.com/ROCm/legacy-rocm-build/issues/624",
        "https://github.com/ROCm/ROCR-Runtime/issues/354",
    ],
    caused_by: &[
        RuleId::ModuleNotLoaded,
        RuleId::KfdPermission,
        RuleId::KfdUnusable,
        RuleId::StackMismatch,
        RuleId::NonAmdHost,
    ],
    check,
};

fn check(context: &mut Context) {
    if context.complaint(HsaCallFailed).is_none() || context.complaint(InvalidOverride).is_some() {
        return;
    }
    let message = if context.has_no_gpu_agent() {
        format!("the HSA runtime failed to start{}", context.in_which_run(Tool::Rocminfo))
    } else {
        "the HSA runtime failed while it listed the agents".to_owned()
    };
    let may_be_apu = context.dkms().is_some() && context.cards().is_empty();
    let advice = sentences([
        (
            context.event(Seen::RanAsRoot).is_none(),
            "If `sudo rocminfo` works, it is a matter of permissions.",
        ),
        (true, &context.ask_for(&[NextCommand::Dmesg, NextCommand::Lspci, NextCommand::ThunkLog])),
        (may_be_apu, "A recent Ryzen APU needs the kernel's own driver, and not the DKMS one."),
        (true, "An `HSA_OVERRIDE_GFX_VERSION` that is set but empty also causes this."),
    ]);
    context.report(Error, message, advice, [Clue::Complaint(HsaCallFailed)]);
}
