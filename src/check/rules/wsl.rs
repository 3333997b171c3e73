use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::Wsl,
    summary: "ROCm finds no usable GPU under WSL",
    explanation: "Under WSL the runtime refused the GPU, failed, or listed none. Either it cannot \
        reach the Windows driver, which it does through librocdxg, or the GPU, that driver, the \
        distribution and the ROCm release are not a supported combination. Advice about dkms or groups does not apply.\n\n\
        The WSL line followed by a GPU agent is healthy.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5106",
        "https://github.com/ROCm/legacy-rocm-build/issues/3561",
        "https://github.com/ROCm/legacy-rocm-build/issues/4435",
        "https://github.com/ROCm/librocdxg/issues/34",
    ],
    caused_by: &[RuleId::NonAmdHost],
    check,
};

const REACH_THE_DRIVER: &str = "Install librocdxg, through which ROCm reaches the Windows driver, \
    and before ROCm 7.13 also set `HSA_ENABLE_DXG_DETECTION=1`.";
const MATCH_THE_MATRIX: &str = "Match the GPU, the Windows driver, the distribution and the ROCm \
    release to AMD's compatibility matrix for WSL. Only some releases support it.";

fn check(context: &mut Context) {
    let is_wsl = context.machine.system().text(key::ENVIRONMENT) == Some("wsl")
        || context.complaint(UnsupportedGpu).is_some();
    if is_wsl && context.has_no_gpu_agent() {
        let advice = match context.complaint(UnsupportedGpu) {
            Some(_) => MATCH_THE_MATRIX.to_owned(),
            None => format!("{REACH_THE_DRIVER} {MATCH_THE_MATRIX}"),
        };
        context.report(
            Error,
            "under WSL, the runtime found no GPU that it supports",
            advice,
            [
                system_field(key::ENVIRONMENT),
                Clue::Complaint(UnsupportedGpu),
                Clue::Complaint(HsaCallFailed),
            ],
        );
    }
}
