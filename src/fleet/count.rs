//! The fleet counted by any fields.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::key;
use crate::machine::{self, Component, Machine};
use crate::record::{DeviceKind, Lookup, Value, group_by};

/// Hosts can be counted by the ids of their findings, as if that were a field.
pub const FINDING: &str = "finding";

/// The hosts that have one combination of values.
pub struct Count<'a> {
    pub values: Vec<Option<Value>>,
    pub hosts: Vec<&'a str>,
    /// The devices that have it, where a device's field is counted by. The partitions of a card
    /// count once.
    pub devices: Option<usize>,
}

/// A host, with one of its devices and one of its findings as far as those are counted by.
struct Counted<'a> {
    machine: &'a Machine,
    device: Option<Component<'a>>,
    /// The position of the device, or of its card's first partition.
    card: Option<usize>,
    finding: Option<&'static str>,
}

/// A host whose devices or findings differ is counted under each of their values. `findings` has
/// the ids for each machine, or is empty.
pub fn count_by<'a>(
    machines: &'a [Machine],
    findings: &[Vec<&'static str>],
    fields: &[String],
) -> Vec<Count<'a>> {
    let configurations = machine::by_configuration(machines);
    let devices = || configurations.iter().flat_map(|alike| alike[0].devices());
    let counts_devices =
        devices().any(|device| fields.iter().any(|name| device.by_name(name).is_some()));
    let counts_cpus = fields.iter().any(|field| field == key::KIND.name);
    let is_counted =
        |device: &Component| counts_devices && (counts_cpus || !device.is(DeviceKind::Cpu));
    let mut entries = Vec::new();
    for (place, machine) in machines.iter().enumerate() {
        let count = |key| machine.system().int(key);
        let is_partitioned = count(key::PHYSICAL_GPU_COUNT) < count(key::GPU_COUNT);
        let cards = if is_partitioned { machine.cards() } else { Vec::new() };
        for device in each_or_none(machine.devices().filter(is_counted)) {
            let card = device.map(|device| {
                let has_it =
                    |card: &&Vec<Component>| card.iter().any(|it| it.position == device.position);
                cards.iter().find(has_it).map_or(device.position, |card| card[0].position)
            });
            let ids = each_or_none(findings.get(place).into_iter().flatten().copied());
            entries.extend(ids.into_iter().map(|finding| Counted {
                machine,
                device,
                card,
                finding,
            }));
        }
    }
    let values =
        |entry: &Counted<'a>| fields.iter().map(|name| entry.value(name)).collect::<Vec<_>>();
    let count = |equal: Vec<Counted<'a>>| {
        let mut hosts: Vec<_> = equal.iter().map(|entry| entry.machine.host.as_str()).collect();
        hosts.dedup();
        let cards = equal.iter().filter_map(|entry| Some((&entry.machine.host, entry.card?)));
        let devices = FxHashSet::from_iter(cards).len();
        let values = values(&equal[0]).into_iter().map(|value| value.map(Cow::into_owned));
        Count { values: values.collect(), hosts, devices: counts_devices.then_some(devices) }
    };
    let mut counts: Vec<_> = group_by(entries, values).into_iter().map(count).collect();
    counts.sort_by_key(|count| std::cmp::Reverse(count.hosts.len()));
    counts
}

fn each_or_none<T: Clone>(items: impl Iterator<Item = T>) -> Vec<Option<T>> {
    let mut items: Vec<_> = items.map(Some).collect();
    items.resize(items.len().max(1), None);
    items
}

impl<'a> Counted<'a> {
    fn value(&self, field: &str) -> Option<Cow<'a, Value>> {
        match field {
            FINDING => Some(Cow::Owned(self.finding.unwrap_or("none").into())),
            _ => self.machine.field(self.device, field),
        }
    }
}
