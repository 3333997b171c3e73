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
    caused_by: &[RuleId::NonAmdHost],
    check,
};

fn check(context: &mut Context) {
    let Some(absence) = context.module_absence() else { return };
    let advice = if context.is_whole(Tool::Lspci) && context.cards().is_empty() {
        "lspci lists no AMD GPU. If one is fitted, check its power and seating.".to_owned()
    } else {
        let requests =
            [NextCommand::Modprobe, NextCommand::Dkms, NextCommand::Dmesg, NextCommand::Uname];
        context.ask_for(&requests)
            + " The usual causes are a kernel that the driver does not support, Secure Boot, and a \
               blacklist in /etc/modprobe.d."
    };
    let message =
        format!("the amdgpu kernel module is not running{}", context.in_which_run(Tool::Rocminfo));
    context.report(Error, message, advice, [absence]);
}
