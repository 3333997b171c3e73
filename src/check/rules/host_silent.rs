use super::prelude::*;
use crate::check::Absence;
use crate::record::units;

pub const RULE: Rule = Rule {
    id: RuleId::HostSilent,
    summary: "The host has dropped out of the sweeps, or was never in them",
    explanation: "The hosts that it was last collected with have been seen for three days or more \
        without it, so its dumps no longer show how it is. `silent_after` in the \
        [site file](site-file.md) sets that time. A host that a class or a range names, and that \
        the database lacks, is silent too.\n\n\
        This goes by the times of the dumps, and not by the clock. A ticket is never silent, and \
        neither is a fleet whose sweeps have all stopped.",
    sources: &[],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let fleet = context.fleet();
    let (message, advice, since) = match (fleet.absence, fleet.classes.first()) {
        (Some(Absence::Silent(since)), _) => (
            format!(
                "not seen since {}, though the hosts that it was swept with have been",
                units::day(context.machine.last_seen)
            ),
            if fleet.duplicates.is_empty() {
                "Check that it is up and in the sweep's list. If it is gone for good, run `gpudb \
                 retire HOST`."
            } else {
                "Another host has its cards. If it was renamed, run `gpudb rename OLD NEW`."
            },
            Some(since),
        ),
        (Some(Absence::NeverSeen), Some(class)) => (
            format!("in class {}, and not in the database", class.name),
            "Add it to the sweep, or take it out of the class. If it was renamed, change its name \
             in the site file too.",
            None,
        ),
        (Some(Absence::NeverSeen), None) => {
            ("not in the database".to_owned(), "Add it to the sweep.", None)
        }
        (Some(Absence::Retired) | None, _) => return,
    };
    let finding = context.about("silence", Warning, message, advice);
    context.add(Finding { since, ..finding });
}
