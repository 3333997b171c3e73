//! The GPUs are partitioned.

use super::prelude::*;
use crate::hardware::amd;

pub fn check(context: &mut Context) {
    for gpu in context.gpus() {
        let full = gpu.int(key::PCI_DEVICE_ID).and_then(amd::chip).and_then(|chip| chip.full_units);
        let Some((full, units)) = full.zip(gpu.int(key::COMPUTE_UNITS)) else { continue };
        if units > 0 && units < full && full.is_multiple_of(units) {
            context.report(
                Note,
                text!(
                    "{model} is split into {full} partitions of {units} compute units",
                    units,
                    model = gpu.model(),
                    full = full / units
                ),
                "Confirm the mode with `amd-smi static --partition`, and keep the scheduler's GPU \
                 count in step with it.",
                [field(gpu, key::COMPUTE_UNITS)],
            );
        }
    }
}
