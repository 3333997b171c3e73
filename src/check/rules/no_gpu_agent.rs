use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::NoGpuAgent,
    summary: "No GPU reached the runtime",
    explanation: "A complete rocminfo dump lists no GPU agent. Either the driver rejected the card \
        or failed to initialise it, or there is no AMD GPU, as on a login node or in a job that \
        was given none.\n\n\
        rocminfo never lists NVIDIA cards: see `non-amd-host`.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1214",
        "https://github.com/ROCm/legacy-rocm-build/issues/4454",
    ],
    caused_by: &[
        RuleId::NonAmdHost,
        RuleId::Wsl,
        RuleId::ModuleNotLoaded,
        RuleId::KfdPermission,
        RuleId::KfdUnusable,
        RuleId::StackMismatch,
    ],
    check,
};

fn check(context: &mut Context) {
    if context.is_whole(Tool::Rocminfo) && context.has_no_gpu_agent() {
        context.report(
            Error,
            "rocminfo ran to its end and lists no GPU",
            "Read `sudo dmesg | grep -iE 'amdgpu|kfd'`. A gfx8 card that is rejected for PCIe \
             atomics needs a slot, CPU and board that have them. If the card is not AMD's, \
             `clinfo` will show it.",
            context.machine.devices().map(|agent| field(agent, key::DEVICE_TYPE)),
        );
    }
}
