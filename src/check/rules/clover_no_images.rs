use super::prelude::*;
use crate::hardware::amd;

pub const RULE: Rule = Rule {
    id: RuleId::CloverNoImages,
    summary: "Only Clover serves the GPU, without images",
    explanation: "Mesa's old OpenCL driver has no image support, so darktable discards the device \
        and DaVinci Resolve cannot build its kernels.\n\n\
        The rule is quiet when another platform offers the same GPU. Work on buffers alone is not \
        affected.",
    sources: &[
        "https://github.com/darktable-org/darktable/issues/13485",
        "https://github.com/darktable-org/darktable/issues/16564",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for gpu in context.gpus_of(Tool::Clinfo) {
        if gpu.words(key::OPENCL_PLATFORMS).all(|platform| platform == "Clover")
            && gpu.text(key::CL_PLATFORM_NAME) == Some("Clover")
            && gpu.flag(key::CL_DEVICE_IMAGE_SUPPORT) == Some(false)
        {
            context.report(
                Warning,
                format!("{} is offered only by Clover, which has no image support", gpu.model()),
                replacement_for_clover(gpu),
                [field(gpu, key::NAME), field(gpu, key::CL_DEVICE_IMAGE_SUPPORT)],
            );
        }
    }
}

/// The drivers that can serve the GPU instead. ROCm's OpenCL has left out everything before gfx9.
pub(super) fn replacement_for_clover(gpu: Component) -> String {
    let is_terascale = gpu.text(key::ARCHITECTURE).is_some_and(|name| name.starts_with("Tera"));
    let driver = match gpu.vendor() {
        Some(Vendor::Nvidia) => "nouveau",
        _ if is_terascale => "r600",
        _ => "radeonsi",
    };
    let rusticl =
        format!("Install rusticl, Mesa's newer driver, and set `RUSTICL_ENABLE={driver}`.");
    match gpu.target().and_then(amd::major) {
        Some(9..) => format!("{rusticl} Or install ROCm's OpenCL."),
        _ => rusticl,
    }
}
