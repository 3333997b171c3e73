//! Two hosts show the same cards.

use super::prelude::*;
use crate::fleet::cards::has_same_cards;

pub fn check(context: &mut Context) {
    for duplicate in context.fleet.duplicates {
        if has_same_cards(context.machine, duplicate.machine) {
            let other = &duplicate.machine.host;
            let advice = "If they are one machine, join them with `gpudb rename OLD NEW`, \
                          where NEW is the name that it has now. If the cards were moved, run \
                          `gpudb retire` on the host that lost them.";
            let finding = context.about(
                other,
                Warning,
                text!("{other} has the same cards", other = Argument::Host.of(other)),
                advice,
            );
            context.add(Finding { since: duplicate.first_seen, ..finding });
        }
    }
}
