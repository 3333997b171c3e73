//! The host has dropped out of the sweeps, or was never in them.

use super::prelude::*;
use crate::check::Absence;
use crate::record::units;

pub fn check(context: &mut Context) {
    let fleet = context.fleet;
    let (message, advice, since) = match (fleet.absence, fleet.classes.first()) {
        (Some(Absence::Silent(since)), _) => (
            text!(
                "not seen since {last_seen}, though a sweep was due",
                last_seen = units::day(context.machine.last_seen)
            ),
            if fleet.duplicates.is_empty() {
                "Check that the sweep still runs, and that the host is up and in its list. If it is gone for good, run `gpudb \
                 retire HOST`."
            } else {
                "Another host has its cards. If it was renamed, run `gpudb rename OLD NEW`."
            },
            Some(since),
        ),
        (Some(Absence::NeverSeen), Some(class)) => (
            text!(
                "in class {name}, and not in the database",
                name = Argument::Private.of(&class.name)
            ),
            "Add it to the sweep, or take it out of the class. If it was renamed, change its name \
             in the site file too.",
            None,
        ),
        (Some(Absence::NeverSeen), None) => {
            ("not in the database".into(), "Add it to the sweep.", None)
        }
        (Some(Absence::Retired | Absence::Stale) | None, _) => return,
    };
    let finding = context.about("silence", Warning, message, advice);
    context.add(Finding { since, ..finding });
}
