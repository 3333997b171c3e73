use super::prelude::*;
use crate::check::duplicates::has_same_cards;

pub const RULE: Rule = Rule {
    id: RuleId::DuplicateHost,
    summary: "Two hosts show the same cards",
    explanation: "Most of the host's cards have the UUIDs of another host's. It is one machine \
        under two names, as after a rename or when only some sweeps print the domain, and every \
        inventory counts it twice.\n\n\
        A UUID that more than three hosts share is taken for a placeholder. Tickets are not \
        compared.",
    sources: &[],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for duplicate in context.fleet().duplicates {
        if has_same_cards(context.machine, duplicate.machine) {
            let other = &duplicate.machine.host;
            let advice = "If they are one machine, join them with `gpudb rename OLD NEW`, \
                          where NEW is the name that it has now. If the cards were moved, run \
                          `gpudb retire` on the host that lost them.";
            let finding =
                context.about(other, Warning, format!("{other} has the same cards"), advice);
            context.add(Finding { since: duplicate.first_seen, ..finding });
        }
    }
}
