//! A count of compute units cannot be right.

use super::prelude::*;
use crate::hardware::amd;

const ADVICE: &str = "Try a newer kernel. Until then, do not size work by this figure.";

pub fn check(context: &mut Context) {
    for gpu in context.gpus() {
        let Some((target, units)) = gpu.target().zip(gpu.int(key::COMPUTE_UNITS)) else { continue };
        // Without a chip id, an override may be why the target does not fit the count. Nobody
        // overrides another chip to gfx90c, since no library has code for it.
        let most = amd::target(target)
            .filter(|_| gpu.has(key::NATIVE_ISA) || target == "gfx90c")
            .and_then(|target| target.max_units);
        let agrees = |opencl: &u64| {
            *opencl == units || amd::major(target) >= Some(10) && opencl * 2 == units
        };
        if let Some(most) = most.filter(|most| units > *most) {
            context.report(
                Note,
                text!(
                    "{target} prints {units} compute units but has at most {most}",
                    target,
                    units,
                    most
                ),
                ADVICE,
                [field(gpu, key::COMPUTE_UNITS)],
            );
        } else if let Some(opencl) =
            gpu.int(key::CL_DEVICE_MAX_COMPUTE_UNITS).filter(|opencl| !agrees(opencl))
        {
            let message = text!(
                "{target} has {units} compute units in rocminfo and {opencl} in clinfo",
                target,
                units,
                opencl
            );
            context.report(
                Note,
                message,
                ADVICE,
                [field(gpu, key::COMPUTE_UNITS), field(gpu, key::CL_DEVICE_MAX_COMPUTE_UNITS)],
            );
        }
    }
}
