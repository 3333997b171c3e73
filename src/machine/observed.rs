//! What the lines around a host's dumps add to it: three fields, and events.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::record::ObservationKind::{self, *};
use crate::record::{Basis, Fields, Key, List, Observation, key};

/// Each field that observations give, and their kinds from the most trusted to the least.
const FIELDS: [(Key<String>, &[ObservationKind]); 3] = [
    (key::ROCM_VERSION, &[RocmVersion, RocmPackage, RocmHint]),
    (key::KERNEL_VERSION, &[KernelVersion]),
    (key::OS, &[Os]),
];

/// An observation without its place, so that a repeated one is the same event.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Event {
    pub kind: ObservationKind,
    pub value: String,
    pub basis: Basis,
}

impl Event {
    pub fn of(observation: &Observation) -> Self {
        Self { kind: observation.kind, value: observation.value.clone(), basis: observation.basis }
    }

    pub fn is(&self, observation: &Observation) -> bool {
        self.kind == observation.kind
            && self.value == observation.value
            && self.basis == observation.basis
    }

    /// The value without the card's address.
    pub fn subject(&self) -> &str {
        self.value.split_once(Observation::AT).map_or(&self.value, |(subject, _)| subject)
    }

    /// The PCI address of the card that a kernel message is about.
    pub fn address(&self) -> Option<&str> {
        self.value.split_once(Observation::AT).map(|(_, address)| address)
    }
}

pub(super) fn set_fields(system: &mut Fields, observations: &[(Timestamp, &Observation)]) {
    let mut stated = Vec::new();
    for (key, _) in FIELDS {
        if let Some(observation) = observation_of(key.name, observations.iter().copied()) {
            system.push(key, observation.value.as_str(), 0);
            stated.extend((observation.basis == Basis::Stated).then_some(key.name));
        }
    }
    if !stated.is_empty() {
        system.push(key::STATED, List::of(stated), 0);
    }
}

/// In order of first appearance.
pub(super) fn events(observations: &[(Timestamp, &Observation)]) -> Vec<Event> {
    let mut seen = rustc_hash::FxHashSet::default();
    let all = observations.iter().map(|(_, observation)| *observation);
    all.filter(|found| !matches!(found.kind, RocmVersion | KernelVersion | Os | Post))
        .filter(|found| seen.insert((found.kind, &found.value, found.basis)))
        .map(Event::of)
        .collect()
}

/// The observation that gives a field of the host its value.
pub fn observation_of<'a>(
    field: &str,
    observations: impl Iterator<Item = (Timestamp, &'a Observation)> + Clone,
) -> Option<&'a Observation> {
    let (_, kinds) = FIELDS.iter().find(|(key, _)| field == *key)?;
    kinds.iter().find_map(|kind| {
        let of_kind = observations.clone().filter(|(_, found)| found.kind == *kind);
        let (newest, _) = of_kind.clone().max_by_key(|(at, _)| *at)?;
        let candidates: Vec<_> =
            of_kind.filter(|(at, _)| *at == newest).map(|(_, found)| found).collect();
        // Packages or folders of several releases do not say which one is in use.
        let is_open = matches!(kind, RocmPackage | RocmHint)
            && candidates.iter().any(|other| other.value != candidates[0].value);
        if is_open { None } else { most_trusted(&candidates) }
    })
}

/// What a program printed last, or else what a person said first. `Ubuntu` then gives way to
/// `Ubuntu 24.04`, which agrees with it and says more.
fn most_trusted<'a>(candidates: &[&'a Observation]) -> Option<&'a Observation> {
    let printed = candidates.iter().rfind(|found| found.basis == Basis::Printed);
    let chosen = printed.or(candidates.first())?;
    let agrees = |other: &&&Observation| {
        let rest = other.value.strip_prefix(&chosen.value);
        rest.is_some_and(|rest| rest.starts_with([' ', '.', '-']))
    };
    let fuller = candidates.iter().filter(agrees).min_by_key(|other| Reverse(other.value.len()));
    Some(fuller.unwrap_or(chosen))
}
