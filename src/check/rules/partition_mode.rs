use super::prelude::*;
use crate::hardware::amd;

pub const RULE: Rule = Rule {
    id: RuleId::PartitionMode,
    summary: "The GPUs are partitioned",
    explanation: "An agent has a whole fraction of its chip's compute units, so each card appears \
        as several devices. That changes counts and device indices.\n\n\
        It is often deliberate.",
    sources: &[
        "https://github.com/llnl/mpibind/issues/45",
        "https://github.com/ROCm/rocm-systems/issues/8529",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for gpu in context.gpus() {
        let full = gpu.int(key::PCI_DEVICE_ID).and_then(amd::chip).and_then(|chip| chip.full_units);
        let Some((full, units)) = full.zip(gpu.int(key::COMPUTE_UNITS)) else { continue };
        if units > 0 && units < full && full.is_multiple_of(units) {
            context.report(
                Note,
                format!(
                    "{} is split into {} partitions of {units} compute units",
                    gpu.model(),
                    full / units
                ),
                "Confirm the mode with `amd-smi static --partition`, and keep the scheduler's GPU \
                 count in step with it.",
                [field(gpu, key::COMPUTE_UNITS)],
            );
        }
    }
}
