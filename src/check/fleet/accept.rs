//! An acceptance covers the fault that was there when it was written. It does not cover a second
//! card, a worse figure, or a new loss after the repair.

use jiff::Timestamp;

use super::onset::Onset;
use super::subject::HostToCheck;
use crate::check::site::Acceptance;
use crate::check::{Options, RuleId, Severity, Verdict, rank};
use crate::record::key;

/// Lowers each accepted finding to a note. `first_seen` is `None` for a host from files, of which
/// all is covered.
pub fn accept(
    verdict: &mut Verdict,
    onsets: &mut [Onset],
    subject: &HostToCheck,
    first_seen: Option<Timestamp>,
    options: &Options,
) {
    let acceptances: Vec<_> = options.site.acceptances_of(&subject.machine.host).collect();
    let covers = |acceptance: &Acceptance, onset: &Onset| {
        let Some(first_seen) = first_seen else { return true };
        // The file's time is a second guide, for a database that has never been shown the file.
        let noted = subject.acceptances.iter().find(|(key, _)| *key == acceptance.key);
        let written = options.site.written.map(|written| written.max(first_seen));
        noted.map(|(_, at)| *at).into_iter().chain(written).all(|at| onset.as_bad_since <= at)
    };
    for onset in onsets.iter_mut() {
        let fitting =
            acceptances.iter().filter(|it| it.is_about(&onset.incident) && covers(it, onset));
        let Some(acceptance) = fitting.max_by_key(|it| it.ends.unwrap_or(Timestamp::MAX)) else {
            continue;
        };
        verdict.acceptances.push(acceptance.key.clone());
        let finding = &mut verdict.findings[onset.finding];
        match acceptance.ends.filter(|end| *end <= options.now) {
            // It counts as beginning when the acceptance ends, so that `--since` reports it again.
            Some(end) => finding.since = finding.since.max(Some(end)),
            None => onset.incident.accepted = Some(acceptance.reason.clone()),
        }
    }
    accept_class_count(onsets);
    for of_finding in onsets.chunk_by(|a, b| a.finding == b.finding) {
        if of_finding.iter().all(|onset| onset.incident.accepted.is_some()) {
            let finding = &mut verdict.findings[of_finding[0].finding];
            (finding.severity, finding.accepted) =
                (Severity::Note, of_finding[0].incident.accepted.clone());
        }
    }
    rank::put_accepted_last(&mut verdict.findings);
}

/// A host whose lost card is accepted also falls short of its class's count, by that same card.
fn accept_class_count(onsets: &mut [Onset]) {
    let losses = onsets.iter().filter(|onset| onset.incident.id == RuleId::GpuCountShort);
    let reasons: Option<Vec<_>> = losses.map(|onset| onset.incident.accepted.clone()).collect();
    let Some(reason) = reasons.and_then(|mut all| all.pop()) else { return };
    let counts = [key::GPU_COUNT.name, key::PHYSICAL_GPU_COUNT.name].map(Some);
    for Onset { incident, .. } in onsets {
        if incident.id == RuleId::Expectation && counts.contains(&incident.topic.as_deref()) {
            incident.accepted.get_or_insert_with(|| reason.clone());
        }
    }
}
