use super::prelude::*;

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
                "Install ROCm's OpenCL, or enable Mesa's newer driver with \
                 `RUSTICL_ENABLE=radeonsi`.",
                [field(gpu, key::NAME), field(gpu, key::CL_DEVICE_IMAGE_SUPPORT)],
            );
        }
    }
}
