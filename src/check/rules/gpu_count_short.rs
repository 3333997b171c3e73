use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::GpuCountShort,
    summary: "A GPU that was there is gone",
    explanation: "The newest complete dump lacks a GPU that the other tool's older dump has, or \
        that lspci or amd-smi shows beside it. A card failed to initialise or left the bus. `gpudb outliers` finds the same against a \
        host's peers, `gpudb history` against its past, and `--expect gpu_count=8` against a \
        stated number.\n\n\
        `ROCR_VISIBLE_DEVICES`, a job's allocation or a change of partition mode also lower the \
        count.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/587",
        "https://github.com/ROCm/legacy-rocm-build/issues/278",
        "https://github.com/ROCm/hip/issues/2234",
    ],
    caused_by: &[RuleId::NoGpuAgent, RuleId::OpenclMissesGpu],
    check,
};

fn check(context: &mut Context) {
    super::unlisted_gpu::check(context);
    let lost: Vec<_> = context.machine.system().words(key::LOST_GPUS).collect();
    if !lost.is_empty() {
        context.report(
            Warning,
            format!("an older dump has a GPU at {} that the newest lacks", lost.join(", ")),
            "Drain the node, compare `lspci` with `sudo dmesg`, power-cycle it, and then call the \
             vendor.",
            [],
        );
    }
}
