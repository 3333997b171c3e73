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
        RuleId::Wsl,
        RuleId::StackMismatch,
        RuleId::NonAmdHost,
    ],
    check,
};

fn check(context: &mut Context) {
    if context.complaint(HsaCallFailed).is_some() && context.complaint(InvalidOverride).is_none() {
        let message = if context.has_failed(Tool::Rocminfo) {
            "the HSA runtime failed to start"
        } else {
            "the HSA runtime failed while it listed the agents"
        };
        context.report(
            Error,
            message,
            "If `sudo rocminfo` works, it is a matter of permissions. If not, check with `dkms \
             status` that the driver was built for this kernel. An `HSA_OVERRIDE_GFX_VERSION` that \
             is set but empty also causes this.",
            [Clue::Complaint(HsaCallFailed)],
        );
    }
}
