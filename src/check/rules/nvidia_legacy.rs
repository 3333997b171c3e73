//! The CUDA toolkit lacks the NVIDIA GPU.

use super::prelude::*;
use crate::hardware::Version;
use crate::hardware::nvidia::{self, Generation};

pub fn check(context: &mut Context) {
    for gpu in context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Nvidia)) {
        let model = gpu.model();
        let capability = gpu.text(key::COMPUTE_CAPABILITY);
        let Some((capability, generation)) =
            capability.zip(capability.and_then(nvidia::generation))
        else {
            context.report_unknown(text!(
                "whether CUDA supports {model}: gpudb's table does not know",
                model
            ));
            continue;
        };
        let Some((limit, advice)) = limit(generation, context.options.cuda) else { continue };
        let (origin, clue) = if gpu.is_named_by_title() {
            (", by the title,", Clue::Title)
        } else {
            ("", field(gpu, key::NAME))
        };
        let kind = if generation.is_module { "module" } else { "card" };
        context.report(
            if context.options.cuda.is_some() { Warning } else { Note },
            text!("{model}{origin} is {architecture} {kind} (compute capability {capability}), and {limit}", model, origin, kind, capability, limit, architecture = with_article(generation.architecture)),
            advice,
            [clue, field(gpu, key::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)],
        );
    }
}

/// The limit that the toolkit is beyond, and what to do. `None` asks about the newest toolkit.
fn limit(generation: &Generation, asked: Option<Version>) -> Option<(Text, Text)> {
    if let Some(first) = generation.first_cuda
        && asked.is_some_and(|asked| asked < first)
    {
        let advice = text!(
            "Use CUDA {first} or newer. A program built with an older toolkit runs only if it \
             holds PTX, which the driver then compiles.",
            first
        );
        return Some((text!("CUDA begins for it at {first}", first), advice));
    }
    let last = generation.last_cuda.filter(|last| asked.is_none_or(|asked| asked > *last))?;
    if generation.is_module {
        let advice =
            "Use the CUDA that comes with the module's last JetPack, and builds made for it.";
        return Some((text!("CUDA ends for it at {last} or earlier", last), advice.into()));
    }
    let driver = generation.last_driver.map(|name| text!(" and driver {name}", name));
    let advice = text!(
        "Use CUDA {last}{driver} with builds made for them, try Vulkan, or move to a newer GPU.",
        last,
        driver = driver.unwrap_or_default()
    );
    Some((text!("CUDA ends for it at {last}", last), advice))
}

fn with_article(architecture: &str) -> Text {
    text!("{else} {architecture}", architecture, else = if architecture.starts_with('A') { "an" } else { "a" })
}
