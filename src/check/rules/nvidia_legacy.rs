use super::prelude::*;
use crate::hardware::nvidia;

pub const RULE: Rule = Rule {
    id: RuleId::NvidiaLegacy,
    summary: "Current CUDA has dropped the NVIDIA card",
    explanation: "The card's compute capability is below 7.5, so it needs an older toolkit and \
        driver. With `--cuda`, it is a warning for the cards that the named toolkit lacks, and \
        nothing for the rest.\n\n\
        OpenCL work on the legacy driver is not affected, and applications set their own minimum. \
        A model's name from a page title is only a hint.",
    sources: &[
        "https://github.com/heterodb/pg-strom/issues/241",
        "https://github.com/mumax/3/pull/310",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for gpu in context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Nvidia)) {
        let model = gpu.model();
        let capability = gpu.text(key::COMPUTE_CAPABILITY);
        let Some((capability, generation)) =
            capability.zip(capability.and_then(nvidia::generation))
        else {
            context.report_unknown(format!(
                "whether CUDA supports {model}: gpudb's table does not know"
            ));
            continue;
        };
        let Some(last) = generation
            .last_cuda
            .filter(|last| context.options.cuda.is_none_or(|asked| asked > *last))
        else {
            continue;
        };
        let (origin, clue) = if gpu.is_named_by_title() {
            (", by the title,", Clue::Title)
        } else {
            ("", field(gpu, key::NAME))
        };
        let driver = generation
            .last_driver
            .map(|driver| format!(" and driver {driver}"))
            .unwrap_or_default();
        context.report(
            if context.options.cuda.is_some() { Warning } else { Note },
            format!(
                "{model}{origin} is a {} card (compute capability {capability}), and CUDA ends \
                for it at {last}",
                generation.architecture
            ),
            format!(
                "Use CUDA {last}{driver} with builds made for them, try Vulkan, or replace the \
                card."
            ),
            [clue, field(gpu, key::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)],
        );
    }
}
