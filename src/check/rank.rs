//! The one pass that settles which finding explains what, and in which order they come.
//!
//! No cause is deleted here. A symptom is folded into its cause, and a cause that a better one
//! leaves nothing to explain becomes a possible one.

use std::cmp::Reverse;

use super::{Clue, Finding, Verdict, unexplained};
use crate::known::{Confidence, RuleId, Severity};
use crate::machine::Machine;
use crate::record::{Basis, Event, EventKind, Symptom};

/// More guesses than these would bury the evidence.
const MOST_POSSIBLE: usize = 2;
/// How many failures are added to the evidence of the cause that explains them.
const MOST_ADDED_LINES: usize = 2;

pub fn rank(verdict: &mut Verdict, machine: &Machine, ignore: &[RuleId]) {
    let findings = &mut verdict.findings;
    let ignored: Vec<_> = findings.extract_if(.., |it| ignore.contains(&it.id)).collect();
    let failures = unexplained::failures(machine);
    let of_findings = findings.iter().filter(|it| it.is_problem()).filter_map(|it| it.symptom);
    let shown: Vec<_> =
        failures.iter().filter_map(|it| it.kind.symptom()).chain(of_findings).collect();

    findings.iter_mut().for_each(|finding| weigh(finding, machine, &shown));
    demote_rivals(findings, &shown);
    findings.sort_by_key(|finding| order(finding, machine, &shown));
    fold_symptoms(findings);

    // To ignore a symptom is to know of it. To ignore a cause leaves its symptoms to be told.
    let silenced: Vec<_> =
        ignored.iter().filter(|it| it.symptom.is_some() && it.is_problem()).collect();
    findings.retain(|it| {
        !it.id.rule().is_last_resort || !silenced.iter().any(|known| follows(it, known))
    });
    let mut left = add_lines_to_causes(findings, failures);
    left.retain(|failure| !silenced.iter().any(|known| accounts_for(known, failure)));
    verdict.has_ignored_failure = !silenced.is_empty() || !left.is_empty();
    let doubt = unexplained::doubt(machine);
    verdict.lacks_evidence |= doubt.is_some();
    if !ignore.contains(&RuleId::UnexplainedFailure) {
        verdict.has_ignored_failure = !silenced.is_empty();
        findings.extend(unexplained::findings(machine, &left));
        findings.extend(doubt.filter(|_| !findings.iter().any(Finding::is_problem)));
        findings.sort_by_key(|finding| {
            (!finding.is_problem(), finding.id == RuleId::UnexplainedFailure)
        });
    }

    let mut guesses = 0;
    findings.retain(|finding| {
        let is_guess = finding.confidence == Confidence::Possible && fits(finding, machine, &shown);
        guesses += usize::from(is_guess);
        !is_guess || guesses <= MOST_POSSIBLE
    });
}

/// The site file has lowered these to notes.
pub fn put_accepted_last(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| finding.accepted.is_some());
}

/// Settles a finding's confidence and severity by its own evidence.
fn weigh(finding: &mut Finding, machine: &Machine, shown: &[Symptom]) {
    let is_stated = |event: &Event| event.basis == Basis::Stated;
    if finding.events().any(is_stated) && !finding.events().any(is_printed_failure) {
        finding.confidence = finding.confidence.min(Confidence::Likely);
    }
    let is_risk = !finding.explains.is_empty() && !finding.id.rule().is_excuse;
    // An old card is not why a post's source does not compile.
    let is_beside_the_point = finding.confidence == Confidence::Likely
        && machine.reports_a_problem()
        && !fits(finding, machine, shown);
    // `Is Tahiti supported?` shows neither a machine nor a failure.
    let is_only_talk = finding.confidence == Confidence::Likely
        && shown.is_empty()
        && !finding.events().any(is_failure)
        && machine.gpus().next().is_some()
        && machine.gpus().all(|gpu| gpu.is_only_named());
    if finding.confidence == Confidence::Possible
        || is_risk && (!finding.is_problem() || is_beside_the_point || is_only_talk)
    {
        make_possible(finding);
    }
}

fn is_printed_failure(event: &Event) -> bool {
    event.basis == Basis::Printed && is_failure(event)
}

/// The lines that a known problem looks for are failures wherever they make a finding.
fn is_failure(event: &Event) -> bool {
    event.kind.symptom().is_some() || event.kind == EventKind::Sign
}

fn make_possible(finding: &mut Finding) {
    (finding.severity, finding.confidence) = (Severity::Note, Confidence::Possible);
}

/// Whether it could be why the machine fails. A ticket that shows no failure may have any cause.
fn fits(finding: &Finding, machine: &Machine, shown: &[Symptom]) -> bool {
    finding.symptom.is_some()
        || finding.events().any(is_failure)
        || shown.iter().any(|symptom| explains(finding, *symptom))
        || shown.is_empty() && machine.reports_a_problem() && !finding.explains.is_empty()
}

fn explains(finding: &Finding, symptom: Symptom) -> bool {
    let is_cause = |head: &Symptom| *head == symptom || head.leads_to(symptom);
    // A mere risk may crash a program. It does not make Python lack a module.
    let is_in_reach = symptom != Symptom::ProgramError || finding.events().any(is_failure);
    is_in_reach
        && (finding.explains.iter().any(is_cause)
            || finding.symptom.is_some_and(|own| own.leads_to(symptom)))
}

/// Whether the finding is strong enough to stand for the symptoms that it explains.
fn is_convincing(finding: &Finding) -> bool {
    finding.is_problem() || finding.id.rule().is_excuse
}

/// An inferred cause gives way where a line states another cause for all that it would explain.
fn demote_rivals(findings: &mut [Finding], shown: &[Symptom]) {
    let is_proven = |it: &&Finding| {
        it.confidence == Confidence::Certain
            && it.symptom.is_none()
            && it.severity == Severity::Error
    };
    let proven: Vec<_> = findings.iter().filter(is_proven).cloned().collect();
    for rival in findings.iter_mut().filter(|it| it.confidence == Confidence::Likely) {
        let own: Vec<_> = shown.iter().filter(|symptom| explains(rival, **symptom)).collect();
        let is_taken = |symptom: &&Symptom| proven.iter().any(|it| explains(it, **symptom));
        let has_own_line = rival.events().any(|event| event.kind == EventKind::Sign);
        if rival.symptom.is_none() && !has_own_line && !own.is_empty() && own.iter().all(is_taken) {
            make_possible(rival);
        }
    }
}

fn order(finding: &Finding, machine: &Machine, shown: &[Symptom]) -> impl Ord + use<> {
    let is_cause = finding.symptom.is_none() || finding.is_problem();
    let is_relevant = fits(finding, machine, shown);
    (
        !finding.is_problem(),
        !is_relevant,
        !is_cause,
        Reverse(finding.severity),
        finding.symptom.is_some(),
        Reverse(finding.confidence),
        finding.severity == Severity::Note && !finding.events().any(is_failure),
        finding.id,
    )
}

/// Moves each symptom's lines to its best cause. `findings` are in order, the best first.
fn fold_symptoms(findings: &mut Vec<Finding>) {
    let cause_of = |index: usize| findings.iter().position(|it| follows(&findings[index], it));
    let causes: Vec<_> = (0..findings.len()).map(cause_of).collect();
    for (index, cause) in causes.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?))) {
        // Symptoms lead only to later ones, so the chain of causes ends.
        let root = std::iter::successors(Some(cause), |cause| causes[*cause]).last();
        let lines: Vec<_> =
            findings[index].events().filter(|it| is_failure(it)).map(Clue::from).collect();
        findings[root.unwrap_or(cause)].clues.extend(lines);
    }
    let mut causes = causes.iter();
    findings.retain(|_| causes.next().is_some_and(Option::is_none));
}

fn follows(finding: &Finding, cause: &Finding) -> bool {
    if finding.id.rule().is_last_resort {
        let is_shared = |clue: &Clue| match clue {
            Clue::Field(_, name) => finding.topic.as_deref() == Some(name),
            _ => finding.clues.contains(clue) && is_convincing(cause),
        };
        // The cause may quote another line that says the same, such as the post's title.
        let says_same = |own: &Event| cause.events().any(|event| event.kind == own.kind);
        let is_named = is_convincing(cause) && finding.events().any(says_same);
        return !cause.id.rule().is_last_resort && (is_named || cause.clues.iter().any(is_shared));
    }
    // A warning must not take the place of an error, or `--fail-on error` would pass.
    let is_enough = cause.severity >= finding.severity || cause.id.rule().is_excuse;
    finding.symptom.is_some_and(|symptom| {
        is_convincing(cause)
            && is_enough
            && cause.symptom < Some(symptom)
            && explains(cause, symptom)
    })
}

fn accounts_for(finding: &Finding, failure: &Event) -> bool {
    quotes(finding, failure) || failure.kind.symptom().is_some_and(|it| explains(finding, it))
}

/// One line can give several events, such as a known problem's and that of its shape.
fn quotes(finding: &Finding, failure: &Event) -> bool {
    finding.events().any(|own| own == failure || own.text == failure.text && is_failure(own))
}

/// Gives each failure's line to the best finding that explains it, and returns those that have none.
fn add_lines_to_causes<'a>(findings: &mut [Finding], failures: Vec<&'a Event>) -> Vec<&'a Event> {
    let (mut left, mut added) = (Vec::new(), 0);
    for failure in failures {
        // An issue form asks for a tool that the reporter may never have installed.
        let is_told = |it: &Finding| is_convincing(it) || it.id == RuleId::RunFailed;
        if findings.iter().any(|it| is_told(it) && quotes(it, failure)) {
            continue;
        }
        let is_same_symptom =
            |it: &Finding| it.symptom.is_some() && it.symptom == failure.kind.symptom();
        let is_cause = |it: &&mut Finding| {
            is_convincing(it) && (accounts_for(it, failure) || is_same_symptom(it))
        };
        match findings.iter_mut().find(is_cause) {
            Some(cause) if added < MOST_ADDED_LINES => {
                cause.clues.push(failure.into());
                added += 1;
            }
            Some(_) => {}
            None => left.push(failure),
        }
    }
    left
}
