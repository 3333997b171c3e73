//! Dates a host's present findings by going back through its states.

use jiff::Timestamp;

use super::incident::Incident;
use super::states::States;
use crate::check::{Finding, Severity};

/// One finding, for one of its cards or for the host.
pub struct Onset {
    /// The index of the finding.
    pub finding: usize,
    /// For a note too, although a note is no incident.
    pub incident: Incident,
    /// When it became as bad as it is.
    pub as_bad_since: Timestamp,
}

/// `findings` are those of the newest state, and `findings_in` gives those of any other.
pub fn onsets(
    findings: &[Finding],
    states: &States,
    mut findings_in: impl FnMut(usize) -> Vec<Finding>,
) -> Vec<Onset> {
    let Some((newest, earlier)) = states.0.split_last() else { return Vec::new() };
    let mut onsets = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let onset = |incident| Onset { finding: index, incident, as_bad_since: newest.began };
        onsets.extend(
            Incident::all_of(finding, &newest.machine, newest.began).into_iter().map(onset),
        );
    }
    let mut undated: Vec<&mut Onset> = onsets.iter_mut().collect();
    for (index, state) in earlier.iter().enumerate().rev() {
        if undated.is_empty() {
            break;
        }
        let then = findings_in(index);
        let then: Vec<_> =
            then.iter().flat_map(|it| Incident::all_of(it, &state.machine, state.began)).collect();
        undated.retain_mut(|Onset { incident, as_bad_since, .. }| {
            let is_it = |old: &&Incident| {
                old.is_like(incident)
                    && (old.severity == Severity::Note) == (incident.severity == Severity::Note)
            };
            let mut same = then.iter().filter(is_it).peekable();
            if same.peek().is_none() {
                return !incident.is_ended_by(&state.machine);
            }
            if same.any(|old| !incident.is_worse_than(old)) {
                *as_bad_since = state.began;
            }
            incident.since = state.began;
            true
        });
    }
    onsets
}
