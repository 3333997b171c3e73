//! `query`: devices across the fleet.

use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::cell;
use crate::fleet::outline;
use crate::machine::{Component, Machine, TITLE};
use crate::record::{Lookup, group_by, key};
use crate::render::{Block, Document, HostLists, View};

pub const KEYS: [&str; 13] = [
    key::HOST.name,
    key::KIND.name,
    key::VENDOR.name,
    key::MODEL.name,
    key::ISA.name,
    key::NATIVE_ISA.name,
    key::APU.name,
    key::COMPUTE_UNITS.name,
    key::MEMORY_BYTES.name,
    key::PCI_ADDRESS.name,
    key::SEEN_BY.name,
    key::STALE.name,
    key::INEXACT.name,
];

pub struct DeviceList<'a> {
    pub devices: &'a [(&'a Machine, Component<'a>)],
    /// The fields that the user asked for, each with the name that they gave it.
    pub columns: Option<&'a [(String, String)]>,
    /// For tables, a word such as `failed` for each host that needs one.
    pub marks: &'a FxHashMap<&'a str, &'a str>,
}

pub fn object<'a>(
    machine: &Machine,
    device: Component,
    keys: impl Iterator<Item = (&'a str, &'a str)>,
) -> Json {
    Json::Object(
        keys.map(|(key, field)| (key.to_owned(), json!(machine.field(Some(device), field))))
            .collect(),
    )
}

impl View for DeviceList<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let table = |columns: &[(String, String)]| {
            let others = || columns.iter().filter(|(_, field)| field != key::HOST.name);
            let cells = |machine: &Machine, device: Component| {
                others()
                    .map(|(_, field)| cell(field, machine.field(Some(device), field).as_deref()))
                    .collect()
            };
            folded_table(self, lists, others().map(|(name, _)| name.clone()).collect(), cells)
        };
        (!self.devices.is_empty())
            .then(|| self.columns.map_or_else(|| device_table(self, lists), table))
            .into_iter()
            .collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.devices.chunk_by(|a, b| a.0.host == b.0.host).map(|of_host| of_host[0].0.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.devices.iter().map(|(machine, device)| match self.columns {
            Some(columns) => object(
                machine,
                *device,
                columns.iter().map(|(name, field)| (name.as_str(), field.as_str())),
            ),
            None => object(machine, *device, KEYS.into_iter().zip(KEYS)),
        })
    }

    fn columns(&self) -> Vec<&str> {
        self.columns
            .map_or(KEYS.into(), |columns| columns.iter().map(|(name, _)| name.as_str()).collect())
    }
}

fn device_table(list: &DeviceList, lists: &HostLists) -> Block {
    let cells = |_: &Machine, device: Component| {
        if device.position == 0 {
            return ["no GPU is shown", "", "", "", ""].map(str::to_owned).into();
        }
        let mut seen_by: Vec<_> = device
            .words(key::SEEN_BY)
            .map(|tool| if tool == TITLE { "title only" } else { tool })
            .collect();
        seen_by.extend((device.flag(key::STALE) == Some(true)).then_some(key::STALE.name));
        let figure = |field| outline::figure(device, field).unwrap_or_default();
        let isa = outline::isa(device)
            .or_else(|| device.text(key::CHIP).map(str::to_owned))
            .unwrap_or_default();
        vec![
            device.model().to_owned(),
            isa,
            figure(key::COMPUTE_UNITS),
            figure(key::MEMORY_BYTES),
            seen_by.join(", "),
        ]
    };
    folded_table(
        list,
        lists,
        ["model", "isa or chip", "units", "memory", "seen by"].map(str::to_owned).into(),
        cells,
    )
}

/// Equal devices of a host make one row with a count, and so do hosts with equal rows.
fn folded_table(
    list: &DeviceList,
    lists: &HostLists,
    mut head: Vec<String>,
    cells: impl Fn(&Machine, Component) -> Vec<String>,
) -> Block {
    let mark = |machine: &Machine| list.marks.get(&*machine.host).copied();
    let has_marks = list.devices.iter().any(|(machine, _)| mark(machine).is_some());
    head.extend(has_marks.then(|| "state".to_owned()));
    let rows = list.devices.iter().map(|(machine, device)| {
        let mut cells = cells(machine, *device);
        cells.extend(has_marks.then(|| mark(machine).unwrap_or_default().to_owned()));
        (machine.host.as_str(), (device.position > 0, cells))
    });
    let by_host = group_by(rows, Clone::clone).into_iter().map(|mut equal| {
        let (count, (host, (is_device, cells))) = (equal.len(), equal.swap_remove(0));
        (if is_device { count } else { 0 }, (host, cells))
    });
    let row = |mut hosts: Vec<(usize, (&str, Vec<String>))>| {
        let names = lists.cell(hosts.iter().map(|(_, (host, _))| *host));
        let (count, (_, cells)) = hosts.swap_remove(0);
        [names, count.to_string()].into_iter().chain(cells).collect()
    };
    let rows = group_by(by_host, |(count, (_, cells))| (*count, cells.clone()))
        .into_iter()
        .map(row)
        .collect();
    Block::Table {
        head: ["hosts", "each"].map(str::to_owned).into_iter().chain(head).collect(),
        rows,
    }
}
