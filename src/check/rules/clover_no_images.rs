//! Only Clover serves the GPU, without images.

use super::prelude::*;
use crate::hardware::amd;

pub fn check(context: &mut Context) {
    for gpu in context.gpus_of(Tool::Clinfo) {
        if gpu.words(key::OPENCL_PLATFORMS).all(|platform| platform == "Clover")
            && gpu.text(key::CL_PLATFORM_NAME) == Some("Clover")
            && gpu.flag(key::CL_DEVICE_IMAGE_SUPPORT) == Some(false)
        {
            context.report(
                Warning,
                text!(
                    "{model} is offered only by Clover, which has no image support",
                    model = gpu.model()
                ),
                replacement_for_clover(gpu),
                [field(gpu, key::NAME), field(gpu, key::CL_DEVICE_IMAGE_SUPPORT)],
            );
        }
    }
}

/// The drivers that can serve the GPU instead. ROCm's OpenCL has left out everything before gfx9.
pub(super) fn replacement_for_clover(gpu: Component) -> Text {
    let is_terascale = gpu.text(key::ARCHITECTURE).is_some_and(|name| name.starts_with("Tera"));
    let driver = match gpu.vendor() {
        Some(Vendor::Nvidia) => "nouveau",
        _ if is_terascale => "r600",
        _ => "radeonsi",
    };
    let rusticl =
        text!("Install rusticl, Mesa's newer driver, and set `RUSTICL_ENABLE={driver}`.", driver);
    match gpu.target().and_then(amd::major) {
        Some(9..) => rusticl.then("Or install ROCm's OpenCL."),
        _ => rusticl,
    }
}
