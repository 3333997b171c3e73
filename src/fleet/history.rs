//! What changed on a host, and when.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{field_order, is_alike, may_restate, outline};
use crate::machine::{self, Component, Identity, Machine};
use crate::record::{DeviceKind, Lookup, Status, Value, catalog, key};

/// What changed on one host at one time.
#[derive(Debug, Clone, Serialize)]
pub struct ChangeSet {
    pub host: String,
    pub at: Timestamp,
    /// The host's first sighting, whose changes are from nothing.
    pub first: bool,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// `device` for a card that came or went.
    pub field: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// An address, a model or a NUMA node; `None` for the host as a whole.
    pub device: Option<String>,
    /// For a card that went: its UUID, its serial number and when it was last seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_seen: Option<Timestamp>,
}

/// A time at which a host became different.
#[derive(Debug, Clone)]
pub struct Transition {
    pub at: Timestamp,
    /// The host as it was last seen before that. `None` at its first sighting.
    pub before: Option<Machine>,
    pub changes: Vec<Change>,
}

impl Transition {
    /// `None` if neither `history` nor any rule could tell the two apart.
    pub fn between(before: Option<Machine>, after: &Machine, at: Timestamp) -> Option<Self> {
        // Volatile values are not shown in history, but record a transition when one switches
        // between zero/false and anything else, or the PCIe width changes, so findings can be
        // dated.
        fn alarms(machine: &Machine) -> impl Iterator<Item = u64> {
            let is_clear = |value: &Value| matches!(value, Value::Int(0) | Value::Bool(false));
            let clear = machine.own.all().iter().flatten().map(move |it| u64::from(is_clear(it)));
            clear.chain(machine.gpus().filter_map(|gpu| gpu.int(key::LINK_WIDTH)))
        }
        let changes = changes(before.as_ref(), after);
        let is_same = |before: &Machine| {
            before.configuration.id() == after.configuration.id()
                && before.events() == after.events()
                && alarms(before).eq(alarms(after))
        };
        (!changes.is_empty() || !before.as_ref().is_some_and(is_same)).then_some(Self {
            at,
            before,
            changes,
        })
    }
}

/// Each state that a host has been in, with the time at which it began, oldest first.
pub fn states<'a>(
    transitions: &'a [Transition],
    current: &'a Machine,
) -> Vec<(Timestamp, &'a Machine)> {
    let machines = transitions.iter().filter_map(|transition| transition.before.as_ref());
    let starts = transitions.iter().map(|transition| transition.at).chain([current.last_seen]);
    starts.zip(machines.chain([current])).collect()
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
        uuid: None,
        serial: None,
        last_seen: None,
    }
}

/// Noise is no change: volatile fields, a little memory, and what only one of the dumps prints.
fn changes(before: Option<&Machine>, after: &Machine) -> Vec<Change> {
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
    // Most nights, nothing has changed.
    if before.configuration.id() == after.configuration.id() && before.own.all() == after.own.all()
    {
        return Vec::new();
    }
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
            changes.push(Change {
                uuid: device.text(key::UUID).map(str::to_owned),
                serial: device.text(key::SERIAL).map(str::to_owned),
                last_seen: before.last_good,
                ..change("device", Some(&model(*device)), None, Some(*device))
            });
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
    let tolerance = before.tolerance().max(after.tolerance());
    let is_same_description = before.description.id() == after.description.id();
    let mut fields: Vec<_> =
        after.shared_fields().filter(|_| !is_same_description).chain(after.own_fields()).collect();
    fields.sort_by_key(|(field, _)| field_order(field));
    let mut changes: Vec<Change> = Vec::new();
    for (field, new) in fields {
        let Some(old) = before.by_name(field) else { continue };
        let has_changed = match field {
            // A new UUID or serial at the same address is a card that was replaced.
            _ if field == key::UUID || field == key::SERIAL => old != new,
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

/// A card's UUID or serial number as it is compared: `GPU-8F2C` and `8f2c` are one.
pub fn bare_id(id: &str) -> String {
    id.to_lowercase().trim_start_matches("gpu-").to_owned()
}

/// The comings, goings and moves of the card with this UUID or serial number, with its address as
/// the value.
pub fn follow_card(id: &str, states: &[(Timestamp, &Machine)]) -> Vec<ChangeSet> {
    let place = |machine: &Machine| {
        let is_it = |device: &Component| {
            let ids = [key::UUID, key::SERIAL].into_iter().filter_map(|key| device.text(key));
            ids.map(bare_id).any(|own| own == bare_id(id))
        };
        machine.devices().find(is_it).map(|card| Value::from(card.location()))
    };
    let (mut moves, mut old) = (Vec::new(), None);
    for (index, (at, machine)) in states.iter().enumerate() {
        let new = place(machine);
        if new != old {
            let change = change(key::PCI_ADDRESS.name, old.as_ref(), new.as_ref(), None);
            let changes = vec![Change { device: Some(id.to_owned()), ..change }];
            moves.push(ChangeSet {
                host: machine.host.clone(),
                at: *at,
                first: index == 0,
                changes,
            });
        }
        old = new;
    }
    moves
}
