use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::ModuleNotLoaded,
    summary: "The amdgpu kernel driver is not running",
    explanation: "rocminfo says that the ROCk module is not loaded or not live, and lists no GPU. \
        Either amdgpu is not running or the machine has no AMD GPU, as on a build host.\n\n\
        Old versions print the line in containers and then list a working GPU. The rule ignores \
        that.",
    sources: &[
        "https://github.com/ROCm/amdgpu/issues/115",
        "https://github.com/ROCm/legacy-rocm-build/issues/4328",
    ],
    caused_by: &[RuleId::NonAmdHost, RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
    if context.complaint(ModuleNotLoaded).is_some() && context.has_no_gpu_agent() {
        context.report(
            Error,
            "the amdgpu kernel module is not running",
            "Look at `dkms status`, where `added` means that the build failed, then run `sudo \
             modprobe amdgpu`. Use a kernel that the driver supports; Secure Boot blocks an \
             unsigned module.",
            [Clue::Complaint(ModuleNotLoaded)],
        );
    }
}
