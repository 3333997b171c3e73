use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::Wsl,
    summary: "ROCm finds no usable GPU under WSL",
    explanation: "Under WSL the runtime refused the GPU, failed, or listed none. The GPU, the \
        Windows driver, the distribution and the ROCm release are not a supported combination. \
        Advice about dkms or groups does not apply.\n\n\
        The WSL line followed by a GPU agent is healthy.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5106",
        "https://github.com/ROCm/legacy-rocm-build/issues/3561",
        "https://github.com/ROCm/legacy-rocm-build/issues/4435",
    ],
    caused_by: &[RuleId::NonAmdHost],
    check,
};

fn check(context: &mut Context) {
    let is_wsl = context.machine.system().text(key::ENVIRONMENT) == Some("wsl")
        || context.complaint(UnsupportedGpu).is_some();
    if is_wsl && context.has_no_gpu_agent() {
        context.report(
            Error,
            "under WSL, the runtime found no GPU that it supports",
            "Match the GPU, the Windows driver, the distribution and the ROCm release to AMD's \
             compatibility matrix for WSL. Only some releases support it.",
            [
                system_field(key::ENVIRONMENT),
                Clue::Complaint(UnsupportedGpu),
                Clue::Complaint(HsaCallFailed),
            ],
        );
    }
}
