//! A device has no double precision.

use super::prelude::*;

pub fn check(context: &mut Context) {
    if !context.is_whole(Tool::Clinfo) {
        return;
    }
    for device in context.machine.devices().filter(|device| device.has(key::EXTENSIONS)) {
        let lists = device
            .shared_fields()
            .filter(|(name, _)| name.ends_with(key::CL_DEVICE_EXTENSIONS.name));
        if !lists
            .flat_map(|(_, list)| list.words())
            .any(|extension| matches!(extension, "cl_khr_fp64" | "cl_amd_fp64"))
        {
            // The variables are those of Intel's own runtime. Apple's and Mesa's ignore them.
            let advice = if device.words(key::OPENCL_PLATFORMS).any(is_intels_gpu_runtime) {
                "Choose another device for such kernels. Intel's emulation, \
                 `OverrideDefaultFP64Settings=1 IGC_EnableDPEmulation=1`, is experimental and can \
                 hang an integrated GPU."
            } else {
                "Choose another device for kernels that use doubles."
            };
            context.report(
                Note,
                text!("{model} has no double precision", model = device.model()),
                advice,
                [field(device, key::NAME), field(device, key::EXTENSIONS)],
            );
        }
    }
}

/// `Intel(R) OpenCL Graphics`, formerly `Intel(R) OpenCL HD Graphics`.
fn is_intels_gpu_runtime(platform: &str) -> bool {
    platform.starts_with("Intel(R) OpenCL") && platform.ends_with("Graphics")
}
