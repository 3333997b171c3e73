use super::prelude::*;
use crate::hardware::amd;

pub const RULE: Rule = Rule {
    id: RuleId::ComputeUnitMismatch,
    summary: "A count of compute units cannot be right",
    explanation: "A GPU prints more units than any chip of its target has, or clinfo and rocminfo \
        disagree. Old drivers misreported APUs.\n\n\
        From gfx10 on, AMD's OpenCL and HIP count pairs of units, so exactly half is correct and \
        is never reported.",
    sources: &[
        "https://github.com/ROCm/hip/issues/3767",
        "https://github.com/ROCm/amdgpu/issues/127",
        "https://github.com/ROCm/legacy-rocm-build/issues/1769",
    ],
    caused_by: &[],
    check,
};

const ADVICE: &str = "Try a newer kernel. Until then, do not size work by this figure.";

fn check(context: &mut Context) {
    for gpu in context.gpus() {
        let Some((target, units)) = gpu.target().zip(gpu.int(key::COMPUTE_UNITS)) else { continue };
        // Without a chip id, an override may be why the target does not fit the count.
        let most = amd::target(target)
            .filter(|_| gpu.has(key::NATIVE_ISA) || target == "gfx90c")
            .and_then(|target| target.max_units);
        let agrees = |opencl: &u64| {
            *opencl == units || amd::major(target) >= Some(10) && opencl * 2 == units
        };
        if let Some(most) = most.filter(|most| units > *most) {
            context.report(
                Note,
                format!("{target} prints {units} compute units but has at most {most}"),
                ADVICE,
                [field(gpu, key::COMPUTE_UNITS)],
            );
        } else if let Some(opencl) =
            gpu.int(key::CL_DEVICE_MAX_COMPUTE_UNITS).filter(|opencl| !agrees(opencl))
        {
            let message =
                format!("{target} has {units} compute units in rocminfo and {opencl} in clinfo");
            context.report(
                Note,
                message,
                ADVICE,
                [field(gpu, key::COMPUTE_UNITS), field(gpu, key::CL_DEVICE_MAX_COMPUTE_UNITS)],
            );
        }
    }
}
