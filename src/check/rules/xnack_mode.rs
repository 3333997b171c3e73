use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::XnackMode,
    summary: "XNACK is on where it is known to hang",
    explanation: "gfx90c runs with `xnack+`. Code that was built for one mode does not load in the \
        other, and this mode has hung that APU.\n\n\
        `xnack-` is the normal state, and on other chips `xnack+` is usually wanted for unified \
        memory. `gpudb outliers` finds a host whose mode is not its peers', and `--expect \
        xnack=true` states a need.",
    sources: &[
        "https://github.com/ROCm/rocm-systems/pull/2669",
        "https://github.com/ROCm/TheRock/issues/6513",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for gpu in context
        .gpus()
        .filter(|gpu| gpu.target() == Some("gfx90c") && gpu.flag(key::XNACK) == Some(true))
    {
        context.report(
            Warning,
            "gfx90c runs with XNACK on, which has caused hangs",
            "Set `HSA_XNACK=0`.",
            [field(gpu, key::XNACK)],
        );
    }
}
