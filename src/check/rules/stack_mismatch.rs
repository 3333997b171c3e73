use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::StackMismatch,
    summary: "The kernel driver and the runtime do not match",
    explanation: "The driver is too old for the runtime, or the runtime does not know the GPU. \
        Either way the card is left out.\n\n\
        It is only a warning when another GPU is listed, since the rejected one may be an unused \
        integrated GPU.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1583",
        "https://github.com/ROCm/legacy-rocm-build/issues/1423",
        "https://github.com/ROCm/legacy-rocm-build/issues/6233",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let causes = [
        (
            IncompatibleKernel,
            "the kernel driver is too old for this runtime, which left a GPU out",
            "Upgrade amdgpu.",
        ),
        (
            UnrecognizedGpu,
            "the runtime does not know a GPU, and left it out",
            "Upgrade ROCm, and look for an older runtime on the library path with `ldd $(which \
             rocminfo)`. A compiler's environment script can put one there.",
        ),
    ];
    let severity = if context.gpus_of(Tool::Rocminfo).next().is_some() { Warning } else { Error };
    for (code, message, advice) in causes {
        if context.complaint(code).is_some() {
            context.report(severity, message, advice, [Clue::Complaint(code)]);
        }
    }
}
