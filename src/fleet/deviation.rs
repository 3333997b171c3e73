//! The fields on which a host departs from its peers, and which of them have one cause.

use super::catalog::Cause;
use super::peers::{self, Alike, PeerBaseline, Slot, is_usual};
use super::{cause, field_order, is_near};
use crate::machine::{Component, Machine};
use crate::record::{Lookup, Tool, Value, catalog, key};

/// One field on which some components of a host depart from the peers.
#[derive(Clone)]
pub struct Deviation {
    pub slot: Slot,
    pub field: String,
    pub value: Option<Value>,
    pub usual: Value,
    pub peers: usize,
    pub positions: Vec<usize>,
    pub also: Vec<String>,
}

/// The deviations of each of the machines.
pub fn deviations(alike: &Alike, norms: &PeerBaseline) -> impl Iterator<Item = Vec<Deviation>> {
    let shared = [deviating_settings(alike[0], norms), absent_settings(alike[0], norms)].concat();
    deviating_sizes(alike, norms).into_iter().map(move |sizes| [shared.clone(), sizes].concat())
}

pub fn positions(machine: &Machine, slot: &Slot, holds: impl Fn(Component) -> bool) -> Vec<usize> {
    machine
        .components()
        .filter(|component| holds(*component) && Slot::of(*component) == *slot)
        .map(|component| component.position)
        .collect()
}

fn deviating_settings(machine: &Machine, norms: &PeerBaseline) -> Vec<Deviation> {
    let settings = peers::settings(machine);
    let deviation = |(slot, field, value): &(Slot, &str, &Value)| {
        let votes =
            norms.settings.get(&(slot.clone(), *field)).filter(|votes| votes.sharing.len() > 1)?;
        let (usual, count) = votes.commonest().filter(|(usual, _)| usual != value)?;
        // The host's own votes do not count.
        let peers =
            count - usize::from(settings.binary_search(&(slot.clone(), field, usual)).is_ok());
        let is_usual_too =
            is_usual(votes.sharing.get(value).map_or(0, |count| count - 1), votes.printing - 1);
        (is_usual(peers, votes.printing - 1) && !is_usual_too).then(|| Deviation {
            slot: slot.clone(),
            field: (*field).to_owned(),
            value: Some((*value).clone()),
            usual: usual.clone(),
            peers,
            positions: positions(machine, slot, |component| {
                component.by_name(field) == Some(value)
            }),
            also: Vec::new(),
        })
    };
    settings.iter().filter_map(deviation).collect()
}

/// What rocminfo prints for the peers and, in a whole dump, not for this host.
fn absent_settings(machine: &Machine, norms: &PeerBaseline) -> Vec<Deviation> {
    if !machine.run(Tool::Rocminfo).is_some_and(|run| run.is_whole) {
        return Vec::new();
    }
    let slots: Vec<_> = machine.components().map(Slot::of).collect();
    let deviation = |((slot, field), votes): (&(Slot, &str), &peers::Votes)| {
        let is_rocminfos = catalog::spec(field)
            .is_some_and(|spec| spec.scope.is_rocminfo() && spec.scope != catalog::Scope::Pool);
        let (usual, peers) = votes.commonest().filter(|(_, peers)| {
            is_rocminfos
                && is_usual(
                    *peers,
                    norms.whole.get(slot).map_or(0, |hosts| hosts.saturating_sub(1)),
                )
        })?;
        let positions: Vec<_> = machine
            .components()
            .filter(|component| {
                slots[component.position] == *slot && component.by_name(field).is_none()
            })
            .map(|component| component.position)
            .collect();
        // Peers may lack it on some of their components too, as a NUMA node without memory does.
        let is_throughout = positions.len() == slots.iter().filter(|other| *other == slot).count();
        (is_throughout && !positions.is_empty()).then(|| Deviation {
            slot: slot.clone(),
            field: (*field).to_owned(),
            value: None,
            usual: usual.clone(),
            peers,
            positions,
            also: Vec::new(),
        })
    };
    norms.settings.iter().filter_map(deviation).collect()
}

/// For each machine, the memory sizes that are not near the usual one.
fn deviating_sizes(alike: &Alike, norms: &PeerBaseline) -> Vec<Vec<Deviation>> {
    let mut deviations = vec![Vec::new(); alike.len()];
    let deviation =
        |(slot, _, field): &peers::SizeKey, value: Option<u64>, usual: u64, peers, positions| {
            Deviation {
                slot: slot.clone(),
                field: (*field).to_owned(),
                value: value.map(Value::Int),
                usual: usual.into(),
                peers,
                positions,
                also: Vec::new(),
            }
        };
    for (key, places) in peers::size_places(alike[0]) {
        let Some(usual) = norms.sizes.get(&key) else { continue };
        for (machine, deviations) in alike.iter().zip(&mut deviations) {
            let sizes =
                places.iter().filter_map(|place| Some((place.0, peers::size_at(machine, *place)?)));
            let odd: Vec<_> =
                sizes.filter(|(_, size)| !is_near(*size, usual.median, usual.tolerance)).collect();
            let peers = usual.sharing.saturating_sub(usize::from(odd.len() < places.len()));
            if !odd.is_empty() && is_usual(peers, usual.printing - 1) {
                deviations.push(deviation(
                    &key,
                    Some(odd[0].1),
                    usual.median,
                    peers,
                    odd.iter().map(|(position, _)| *position).collect(),
                ));
            }
        }
    }
    // A NUMA node that lost all its memory has no pool.
    let is_whole = alike[0].run(Tool::Rocminfo).is_some_and(|run| run.is_whole);
    for (node, cpu) in (1..)
        .zip(alike[0].cpus())
        .filter(|(_, cpu)| is_whole && cpu.value(key::MEMORY_BYTES).is_none())
    {
        let key = (Slot::Cpu, node, key::MEMORY_BYTES.name);
        if let Some(usual) =
            norms.sizes.get(&key).filter(|usual| is_usual(usual.sharing, norms.hosts - 1))
        {
            deviations.iter_mut().for_each(|own| {
                own.push(deviation(&key, None, usual.median, usual.sharing, vec![cpu.position]))
            });
        }
    }
    deviations
}

pub fn fold_causes(mut deviations: Vec<Deviation>) -> Vec<Deviation> {
    // A deviation can only be explained by an earlier one.
    deviations.sort_by(|a, b| a.rank().cmp(&b.rank()));
    let mut folded: Vec<Deviation> = Vec::new();
    for deviation in deviations {
        match folded.iter_mut().find(|lead| lead.explains(&deviation)) {
            Some(lead)
                if lead.field != deviation.field && !lead.also.contains(&deviation.field) =>
            {
                lead.also.push(deviation.field)
            }
            Some(_) => {}
            None => folded.push(deviation),
        }
    }
    folded
}

impl Deviation {
    fn rank(&self) -> impl Ord {
        (
            self.field != key::NUMA_NODES.name,
            self.value.is_none(),
            field_order(&self.field),
            &self.positions,
        )
    }

    fn explains(&self, other: &Self) -> bool {
        let is_same_place = match (&self.slot, &other.slot) {
            // A host's threads are its CPU's units, and not a GPU's.
            (Slot::Host, Slot::Device(_)) | (Slot::Device(_), Slot::Host) => {
                cause(&self.field) != Some(Cause::Units)
            }
            (Slot::Host, _) | (_, Slot::Host) => true,
            _ => self.positions == other.positions,
        };
        let is_same_cause = self.field != other.field
            && cause(&self.field).is_some()
            && cause(&self.field) == cause(&other.field);
        // Another release prints other labels, and a label that is gone rarely goes alone.
        let is_gone_with_it = other.value.is_none()
            && other.field != key::MEMORY_BYTES.name
            && (self.value.is_none()
                || matches!(cause(&self.field), Some(Cause::Software | Cause::Target)));
        self.field == key::NUMA_NODES.name
            && (other.slot == Slot::Cpu || other.field == key::CPU_THREADS.name)
            || is_gone_with_it
            || is_same_place && is_same_cause
    }
}
