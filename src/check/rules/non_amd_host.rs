//! rocminfo cannot see the machine's NVIDIA card.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let has_vendor = |vendor| context.machine.gpus().find(|gpu| gpu.vendor() == Some(vendor));
    let has_run = context.is_whole(Tool::Rocminfo) || context.event(Seen::ModuleAbsent).is_some();
    let has_amd_card = has_vendor(Vendor::Amd).is_some()
        || context.machine.unlisted_gpus().any(|gpu| gpu.vendor() == Some(Vendor::Amd));
    if let Some(gpu) = has_vendor(Vendor::Nvidia).filter(|_| has_run && !has_amd_card) {
        let (advice, clue) = if gpu.is_named_by_title() {
            (
                "Nothing is broken. For the card's figures, ask for the output of `clinfo` or \
                 `nvidia-smi`.",
                Clue::Title,
            )
        } else {
            (
                "Nothing is broken. Use CUDA or OpenCL with this card, not ROCm.",
                field(gpu, key::NAME),
            )
        };
        let message = text!(
            "rocminfo lists no GPU because it cannot see NVIDIA cards such as {model}",
            model = gpu.model()
        );
        context.report(
            Note,
            message,
            advice,
            [clue].into_iter().chain(context.lines(Seen::ModuleAbsent)),
        );
    }
}
