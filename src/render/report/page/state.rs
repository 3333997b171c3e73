//! How the page sorts and marks a host.

use serde::Serialize;

use crate::check::{Absence, Outcome, Severity, Verdict};
use crate::machine::Machine;
use crate::record::Status;

/// A host is in exactly one, so their counts add up to the fleet.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostState {
    Error,
    Warning,
    /// It has neither, but no whole and current dump shows that it is well.
    Unverified,
    Note,
    Healthy,
}

impl HostState {
    pub fn of(machine: &Machine, verdict: &Verdict) -> Self {
        match verdict.findings.iter().map(|finding| finding.severity).max() {
            Some(Severity::Error) => Self::Error,
            Some(Severity::Warning) => Self::Warning,
            _ if verdict.outcome(machine) != Outcome::Healthy => Self::Unverified,
            Some(Severity::Note) => Self::Note,
            None => Self::Healthy,
        }
    }
}

/// What else a reader must know of a host, in whichever state it is.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostMark {
    Failed,
    Silent,
    NeverSeen,
    Accepted,
    Partial,
    Uncompared,
}

impl HostMark {
    pub fn all_of(machine: &Machine, verdict: &Verdict) -> Vec<Self> {
        let is_seen = verdict.absence != Some(Absence::NeverSeen);
        let works = is_seen && !has_failed(machine);
        let marks = [
            (Self::Failed, is_seen && has_failed(machine)),
            (Self::Silent, matches!(verdict.absence, Some(Absence::Silent(_)))),
            (Self::NeverSeen, !is_seen),
            (Self::Accepted, verdict.findings.iter().any(|finding| finding.accepted.is_some())),
            (Self::Partial, works && machine.status() == Status::Partial),
            (Self::Uncompared, works && !verdict.has_peers),
        ];
        marks.into_iter().filter_map(|(mark, applies)| applies.then_some(mark)).collect()
    }
}

/// Whether the hardware that is known of the host may no longer be there to use.
pub fn is_outdated(machine: &Machine, verdict: &Verdict) -> bool {
    verdict.absence.is_some() || has_failed(machine)
}

fn has_failed(machine: &Machine) -> bool {
    machine.status() == Status::Failed || machine.has_broken_off()
}
