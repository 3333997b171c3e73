//! What changed on a host, and when.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::cards::bare_id;
use super::{field_order, is_alike, may_restate, outline};
use crate::machine::{self, Component, Identity, Machine};
use crate::record::{
    DeviceKind, Event, EventClass, EventKind, Key, Lasts, Lookup, Status, Value, catalog, key,
};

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
        let changes = changes(before.as_ref(), after);
        let is_same = |before: &Machine| {
            before.configuration.id() == after.configuration.id()
                && telling_events(before).eq(telling_events(after))
                && !has_booted(before, after)
                && alarms(before).eq(alarms(after))
        };
        (!changes.is_empty() || !before.as_ref().is_some_and(is_same)).then_some(Self {
            at,
            before,
            changes,
        })
    }
}

/// A count below this is noise. Above it, a state is kept each time that the count doubles.
const HIGH_COUNT: u64 = 512;
const CLIMBING_COUNTS: [Key<u64>; 2] = [key::ECC_CORRECTABLE, key::LINK_REPLAYS];

pub fn has_high_counts(machine: &Machine) -> bool {
    machine.gpus().any(|gpu| CLIMBING_COUNTS.iter().any(|key| gpu.int(*key) >= Some(HIGH_COUNT)))
}

/// The volatile values as far as a rule could tell them apart. History does not show them, but a
/// change must be kept so that findings can be dated.
fn alarms(machine: &Machine) -> impl Iterator<Item = u64> {
    let alarm = |(name, value): (&str, &Value)| match value {
        Value::Int(count) if CLIMBING_COUNTS.iter().any(|key| key.name == name) => {
            (count / HIGH_COUNT).checked_ilog2().map_or(0, |doublings| u64::from(doublings) + 1)
        }
        Value::Int(count) if name.starts_with("ecc.") || name == key::LINK_WIDTH.name => *count,
        other => u64::from(matches!(other, Value::Int(0) | Value::Bool(false))),
    };
    machine.components().flat_map(|component| component.own_fields()).map(alarm)
}

/// A night's log has other harmless lines and other users' faults than the last, and that is no
/// change. A fault that is logged anew, or that a boot has since followed, is one.
fn telling_events(
    machine: &Machine,
) -> impl Iterator<Item = (&Event, Option<(&Option<String>, bool)>)> {
    use EventKind::{GpuAdded, GpuProbed, KernelLog, ProgramFault};
    let is_telling = |event: &&Event| {
        (event.kind.class() != EventClass::Harmless || event.lasts.is_some())
            && event.get("booted").is_none()
            && !matches!(event.kind, GpuAdded | GpuProbed | KernelLog | ProgramFault)
    };
    machine.events().iter().filter(is_telling).map(|event| {
        let is_lasting = event.lasts.is_some_and(|lasts| lasts != Lasts::Log);
        (event, is_lasting.then(|| (&event.time, precedes_boot(event, machine))))
    })
}

/// The kernel's first line after a boot, if the log has one.
pub fn boot_line(machine: &Machine) -> Option<&Event> {
    machine.events().iter().find(|it| it.kind == EventKind::Boot && it.get("booted").is_none())
}

/// What `uptime -s` printed, in the host's own time zone.
pub fn boot_time(machine: &Machine) -> Option<DateTime> {
    machine.events().iter().find_map(|event| event.get("booted"))?.parse().ok()
}

/// Whether the log that has a line goes on to a boot.
pub fn precedes_boot(event: &Event, machine: &Machine) -> bool {
    boot_line(machine)
        .is_some_and(|boot| boot.source == event.source && boot.last_line > event.last_line)
}

/// Whether the kernel's version or the output of `uptime -s` shows a boot between two states.
pub fn has_booted(before: &Machine, after: &Machine) -> bool {
    let kernels =
        before.system().text(key::KERNEL_VERSION).zip(after.system().text(key::KERNEL_VERSION));
    let is_later = |(old, new): (DateTime, DateTime)| {
        // `uptime -s` wavers a little. And `date '+%F %T'` prints the same form, but keeps pace
        // with the sweeps.
        let (step, elapsed) =
            (new.duration_since(old), after.last_seen.duration_since(before.last_seen));
        // A new time zone, or a clock that is set, moves a boot of long ago by some hours.
        let since_boot = Offset::UTC.to_datetime(before.last_seen).duration_since(new);
        let is_shifted = step.as_hours() < 24 && since_boot.as_hours() > 12;
        step.as_mins() > 1 && (step - elapsed).abs().as_mins() > 30 && !is_shifted
    };
    kernels.is_some_and(|(old, new)| old != new)
        || boot_time(before).zip(boot_time(after)).is_some_and(is_later)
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
