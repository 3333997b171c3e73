//! A device cannot compile clinfo's test kernel.

use super::clover_no_images::replacement_for_clover;
use super::prelude::*;

pub fn check(context: &mut Context) {
    if context.event(Seen::TestKernelFailed).is_some() {
        let gpus = context.gpus_of(Tool::Clinfo);
        let has_alternative = gpus.clone().next().is_some()
            && gpus.clone().all(|gpu| gpu.words(key::OPENCL_PLATFORMS).count() > 1);
        let mut advice = Text::from("Read the build log in the output.");
        let is_on_clover =
            |gpu: &Component| gpu.words(key::OPENCL_PLATFORMS).any(|name| name == "Clover");
        if let Some(gpu) = gpus.clone().find(is_on_clover) {
            advice =
                advice.then("If it is Clover's, leave Clover.").then(replacement_for_clover(gpu));
        }
        context.report(
            if has_alternative { Note } else { Warning },
            "an OpenCL device failed to build clinfo's test kernel",
            advice,
            context.lines(Seen::TestKernelFailed),
        );
    }
}
