//! Mesa's rusticl has no device.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let is_empty = context
        .platforms()
        .iter()
        .any(|platform| platform.name == "rusticl" && platform.device_count == Some(0));
    let are_all_shown = context.platforms().iter().all(|platform| platform.device_count.is_some());
    if is_empty && are_all_shown && context.gpus_of(Tool::Clinfo).next().is_none() {
        context.report(
            if context.gpus().next().is_some() { Warning } else { Note },
            "the rusticl platform has no device, and no other platform has a GPU",
            "Set `RUSTICL_ENABLE=radeonsi` for an AMD GPU, or `RUSTICL_ENABLE=iris` for Intel's.",
            [Clue::Platform("rusticl".into())],
        );
    }
}
