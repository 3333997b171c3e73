use super::prelude::*;
use crate::hardware::Version;
use crate::hardware::nvidia::{self, Generation};

pub const RULE: Rule = Rule {
    id: RuleId::NvidiaLegacy,
    summary: "The CUDA toolkit lacks the NVIDIA GPU",
    explanation: "The card's compute capability is below 7.5, so it needs an older toolkit and \
        driver. With `--cuda`, it is a warning for the cards that the named toolkit has dropped or \
        does not know yet, and nothing for the rest.\n\n\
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
        let Some((limit, advice)) = limit(&generation, context.options.cuda) else { continue };
        let (origin, clue) = if gpu.is_named_by_title() {
            (", by the title,", Clue::Title)
        } else {
            ("", field(gpu, key::NAME))
        };
        let kind = if generation.is_module { "module" } else { "card" };
        context.report(
            if context.options.cuda.is_some() { Warning } else { Note },
            format!(
                "{model}{origin} is {} {kind} (compute capability {capability}), and {limit}",
                with_article(generation.architecture)
            ),
            advice,
            [clue, field(gpu, key::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)],
        );
    }
}

/// The limit that the toolkit is beyond, and what to do. `None` asks about the newest toolkit.
fn limit(generation: &Generation, asked: Option<Version>) -> Option<(String, String)> {
    if let Some(first) = generation.first_cuda
        && asked.is_some_and(|asked| asked < first)
    {
        let advice = format!(
            "Use CUDA {first} or newer. A program built with an older toolkit runs only if it \
             holds PTX, which the driver then compiles."
        );
        return Some((format!("CUDA begins for it at {first}"), advice));
    }
    let last = generation.last_cuda.filter(|last| asked.is_none_or(|asked| asked > *last))?;
    if generation.is_module {
        let advice =
            "Use the CUDA that comes with the module's last JetPack, and builds made for it.";
        return Some((format!("CUDA ends for it at {last} or earlier"), advice.to_owned()));
    }
    let driver = generation.last_driver.map(|name| format!(" and driver {name}"));
    let advice = format!(
        "Use CUDA {last}{} with builds made for them, try Vulkan, or move to a newer GPU.",
        driver.unwrap_or_default()
    );
    Some((format!("CUDA ends for it at {last}"), advice))
}

fn with_article(architecture: &str) -> String {
    format!("{} {architecture}", if architecture.starts_with('A') { "an" } else { "a" })
}
