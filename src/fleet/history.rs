//! What changed on a host, and when.

use jiff::Timestamp;
use serde::Serialize;

use super::{field_order, is_alike, may_restate, outline, tolerance};
use crate::ingest::Timeline;
use crate::machine::{self, Component, Identity, Machine};
use crate::record::{DeviceKind, Lookup, Status, Value, catalog, key};

#[derive(Debug, Serialize)]
pub struct Event {
    pub host: String,
    pub at: Timestamp,
    /// The host's first sighting, whose changes are from nothing.
    pub first: bool,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    /// `device` for a card that came or went.
    pub field: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// An address, a model or a NUMA node; `None` for the host as a whole.
    pub device: Option<String>,
}

/// The times at which the host's dumps were not the same as before, from the last one before
/// `since`, which later ones are compared with.
pub fn steps(timeline: &Timeline, since: Timestamp, until: Timestamp) -> Vec<Timestamp> {
    let mut steps: Vec<_> = timeline
        .times()
        .into_iter()
        .filter(|at| *at <= until)
        .map(|at| (at, timeline.fingerprint(at)))
        .collect();
    steps.dedup_by_key(|(_, fingerprint)| *fingerprint);
    let earlier = steps.partition_point(|(at, _)| *at < since);
    steps.into_iter().skip(earlier.saturating_sub(1)).map(|(at, _)| at).collect()
}

/// Turns a host's states, oldest first, into events by means of `changes`, which takes the state
/// before, if there is one, and the state after.
pub fn events(
    states: &[(Timestamp, &Machine)],
    since: Timestamp,
    changes: impl Fn(Option<&Machine>, &Machine) -> Vec<Change>,
) -> Vec<Event> {
    let befores = [None].into_iter().chain(states.iter().map(|(_, machine)| Some(*machine)));
    let event = |(before, (at, after)): (Option<&Machine>, &(Timestamp, &Machine))| Event {
        host: after.host.clone(),
        at: *at,
        first: before.is_none(),
        changes: changes(before, after),
    };
    befores
        .zip(states)
        .filter(|(_, (at, _))| *at >= since)
        .map(event)
        .filter(|event| !event.changes.is_empty())
        .collect()
}

fn change(
    field: &str,
    before: Option<&Value>,
    after: Option<&Value>,
    device: Option<Component>,
) -> Change {
    let name =
        |device: Component| match device.int(key::NODE).filter(|_| device.is(DeviceKind::Cpu)) {
            Some(node) => format!("NUMA node {node}"),
            None => device.location().to_owned(),
        };
    Change {
        field: field.to_owned(),
        before: before.cloned(),
        after: after.cloned(),
        device: device.map(name),
    }
}

/// Noise is no change: volatile fields, a little memory, and what only one of the dumps prints.
pub fn changes(before: Option<&Machine>, after: &Machine) -> Vec<Change> {
    let Some(before) = before else {
        let known = |field| Some(change(field, None, Some(after.system().by_name(field)?), None));
        let gpus =
            outline::devices(after).map(|gpus| change("gpus", None, Some(&gpus.into()), None));
        return [
            key::STATUS.name,
            key::CPU_MODEL.name,
            key::GPU_COUNT.name,
            key::RUNTIME_VERSION.name,
        ]
        .into_iter()
        .filter_map(known)
        .chain(gpus)
        .collect();
    };
    let mut changes = Vec::new();
    if (before.status() == Status::Failed) != (after.status() == Status::Failed) {
        changes.push(change(
            key::STATUS.name,
            before.system().value(key::STATUS),
            after.system().value(key::STATUS),
            None,
        ));
    }
    let is_exact = |machine: &Machine| machine.system().flag(key::GPU_COUNT_EXACT) == Some(true);
    changes.extend(field_changes(before.system(), after.system()).into_iter().filter(|change| {
        change.field != key::GPU_COUNT.name || is_exact(before) && is_exact(after)
    }));

    let (old, new): (Vec<_>, Vec<_>) = (before.devices().collect(), after.devices().collect());
    let identities = |devices: &[Component]| {
        devices.iter().map(|device| Identity::of(*device)).collect::<Vec<_>>()
    };
    let partners = machine::pair(&identities(&old), &identities(&new), |_, _| true);
    let model = |device: Component| Value::from(device.model());
    for (index, device) in old.iter().enumerate() {
        if !partners.contains(&Some(index)) && is_exact(after) && !device.is(DeviceKind::Cpu) {
            changes.push(change("device", Some(&model(*device)), None, Some(*device)));
        }
    }
    for (device, partner) in new.into_iter().zip(partners) {
        match partner {
            Some(index) => changes.extend(field_changes(old[index], device)),
            None if device.is(DeviceKind::Cpu) => {}
            None => changes.push(change("device", None, Some(&model(device)), Some(device))),
        }
    }
    changes
}

fn field_changes(before: Component, after: Component) -> Vec<Change> {
    let tolerance = tolerance(before).max(tolerance(after));
    let is_same_description = before.description.id() == after.description.id();
    let mut fields: Vec<_> =
        after.shared_fields().filter(|_| !is_same_description).chain(after.own_fields()).collect();
    fields.sort_by_key(|(field, _)| field_order(field));
    let mut changes: Vec<Change> = Vec::new();
    for (field, new) in fields {
        let Some(old) = before.by_name(field) else { continue };
        let has_changed = match field {
            // A new UUID at the same address is a card that was replaced.
            _ if field == key::UUID => old != new,
            _ if field == key::PCI_ADDRESS => {
                !old.to_string().ends_with(&new.to_string())
                    && !new.to_string().ends_with(&old.to_string())
            }
            _ => catalog::class(field).is_comparable() && !is_alike(field, old, new, tolerance),
        };
        let repeats = |earlier: &Change| {
            may_restate(field, &earlier.field)
                && (earlier.before.as_ref(), earlier.after.as_ref()) == (Some(old), Some(new))
        };
        if has_changed && !changes.iter().any(repeats) {
            changes.push(change(
                field,
                Some(old),
                Some(new),
                (after.position > 0).then_some(after),
            ));
        }
    }
    changes
}

/// The comings, goings and moves of one card, with its address as the value.
pub fn card_changes(uuid: &str, before: Option<&Machine>, after: &Machine) -> Vec<Change> {
    let bare = |uuid: &str| uuid.to_lowercase().trim_start_matches("gpu-").to_owned();
    let place = |machine: &Machine| {
        let card = machine
            .devices()
            .find(|device| device.text(key::UUID).is_some_and(|own| bare(own) == bare(uuid)))?;
        Some(Value::from(card.location()))
    };
    let (old, new) = (before.and_then(place), place(after));
    (old != new)
        .then(|| Change {
            field: key::PCI_ADDRESS.name.to_owned(),
            before: old,
            after: new,
            device: Some(uuid.to_owned()),
        })
        .into_iter()
        .collect()
}
