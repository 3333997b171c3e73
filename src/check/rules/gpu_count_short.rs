use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::GpuCountShort,
    summary: "A GPU that was there is gone",
    explanation: "The host has fewer GPUs than it had before or than its peers have, or the \
        runtime lacks one that another tool shows. A card failed to initialise or left the bus. \
        The finding names the card, and stays until it is back or the \
        [site file](site-file.md) accepts the loss.\n\n\
        A change of partition mode, a replaced card and an integrated GPU that was turned off \
        are no loss. `ROCR_VISIBLE_DEVICES` or a job's allocation does lower the count.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/587",
        "https://github.com/ROCm/legacy-rocm-build/issues/278",
        "https://github.com/ROCm/hip/issues/2234",
    ],
    caused_by: &[RuleId::NoGpuAgent, RuleId::OpenclMissesGpu],
    check,
};

fn check(context: &mut Context) {
    if super::lost_gpu::check(context) {
        return;
    }
    super::unlisted_gpu::check(context);
    let lost: Vec<_> = context.machine.system().words(key::LOST_GPUS).collect();
    if !lost.is_empty() {
        context.report(
            Error,
            format!("an older dump has a GPU at {} that the newest lacks", lost.join(", ")),
            "Drain the node, compare `lspci` with `sudo dmesg`, power-cycle it, and then call the \
             vendor.",
            [],
        );
    }
}
