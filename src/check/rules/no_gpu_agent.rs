//! No GPU reached the runtime.

use super::prelude::*;

pub fn check(context: &mut Context) {
    if !context.machine.run(Tool::Rocminfo).is_some_and(|run| run.is_whole && run.gpu_count == 0) {
        return;
    }
    let cards = context.cards();
    let is_old_release =
        context.releases().versions().first().is_some_and(|oldest| oldest.major < 6);
    let may_be_gfx8 =
        cards.iter().any(|card| card.generation == Some(8)) || cards.is_empty() && is_old_release;
    let advice = if cards.is_empty() && context.is_whole(Tool::Lspci) {
        "lspci lists no AMD GPU either. If one is fitted, check its power and seating.".into()
    } else {
        let requests = [NextCommand::Dmesg, NextCommand::Lspci, NextCommand::ThunkLog];
        context.ask_for(&requests).then(sentences([
            (may_be_gfx8, "A gfx8 card needs a slot, CPU and board that have PCIe atomics."),
            (true, "`ROCR_VISIBLE_DEVICES`, or no access to /dev/dri, also hides a GPU."),
        ]))
    };
    let agents = context.machine.cpus().map(|agent| field(agent, key::DEVICE_TYPE));
    let clues = cards.into_iter().take(1).map(|card| card.clue).chain(agents);
    context.report(Error, "rocminfo ran to its end and lists no GPU", advice, clues);
}
