//! `summary`: the fleet by configuration, or counted by fields.

use serde_json::{Value as Json, json};

use super::UNKNOWN;
use super::machines::hardware_facts;
use crate::fleet::count::Count;
use crate::fleet::outline;
use crate::fleet::summary::{self, Summary};
use crate::machine::Machine;
use crate::record::{Lookup, Status, Value, group_by, key, units};
use crate::render::{Block, Document, HostLists, View};

const SUMMARY_FIELDS: [&str; 9] = [
    key::CPU_MODEL.name,
    key::CPU_THREADS.name,
    key::NUMA_NODES.name,
    key::RAM_BYTES.name,
    key::GPU_COUNT.name,
    key::PHYSICAL_GPU_COUNT.name,
    key::RUNTIME_VERSION.name,
    key::KERNEL_MODULE_VERSION.name,
    key::PLATFORMS.name,
];

fn names<'a>(machines: &[&'a Machine]) -> Vec<&'a str> {
    machines.iter().map(|machine| machine.host.as_str()).collect()
}

impl summary::HostGroup<'_> {
    /// `1.5 TiB`, or `503.1 GiB to 503.7 GiB`.
    fn ram(&self) -> Option<String> {
        let sizes =
            || self.machines.iter().filter_map(|machine| machine.system().int(key::RAM_BYTES));
        let (least, most) = (units::size(sizes().min()?), units::size(sizes().max()?));
        Some(if least == most { least } else { format!("{least} to {most}") })
    }

    fn described_differences(&self) -> String {
        const MOST: usize = 6;
        let is_short = |value: &Value| value.as_list().is_none_or(|items| items.len() <= 4);
        let described = self.differences.iter().map(|(field, value)| {
            if is_short(value) {
                format!("{field} {}", units::show(field, value))
            } else {
                (*field).to_owned()
            }
        });
        let more = (self.differences.len() > MOST)
            .then(|| format!("and {} more", self.differences.len() - MOST));
        described.take(MOST).chain(more).collect::<Vec<_>>().join(", ")
    }
}

impl Summary<'_> {
    /// Hosts that failed for the same reason, whatever their name within it.
    fn failures(&self) -> Vec<(String, Vec<&str>)> {
        let reason = |machine: &Machine| {
            machine
                .failure()
                .unwrap_or_default()
                .replace(&format!("host {} ", machine.host), "host ")
        };
        let by_reason = group_by(self.failed.iter().copied(), |machine| reason(machine));
        by_reason.into_iter().map(|machines| (reason(machines[0]), names(&machines))).collect()
    }

    pub fn failure_table(&self, lists: &HostLists) -> Option<Block> {
        let rows = self.failures().into_iter().map(|(reason, hosts)| [lists.cell(hosts), reason]);
        (!self.failed.is_empty()).then(|| Block::table(["failed", "reason"], rows))
    }

    /// A row for each configuration.
    pub fn table(&self, lists: &HostLists) -> Block {
        let row = |block: &summary::HostGroup| {
            let first = block.machines[0];
            [
                lists.cell(names(&block.machines)),
                first.system().text(key::CPU_MODEL).unwrap_or_default().to_owned(),
                block.ram().unwrap_or_default(),
                outline::devices(first).unwrap_or_default(),
                outline::software(first).join(", "),
                block.described_differences(),
            ]
        };
        Block::table(
            ["hosts", "CPU", "RAM", "devices", "software", "set apart by"],
            self.blocks.iter().map(row),
        )
        .without_empty_columns()
    }
}

impl View for Summary<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let block = |block: &summary::HostGroup| {
            let mut facts = hardware_facts(block.machines[0], block.ram());
            facts.extend(
                (!block.differences.is_empty())
                    .then(|| ("Set apart by", block.described_differences())),
            );
            let hosts = lists.uncounted(names(&block.machines));
            [
                Block::Heading(format!(
                    "{}: {hosts}",
                    units::counted(block.machines.len(), "host")
                )),
                Block::Facts(facts),
            ]
        };
        self.blocks.iter().flat_map(block).chain(self.failure_table(lists)).collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.blocks
            .iter()
            .flat_map(|block| &block.machines)
            .chain(&self.failed)
            .map(|machine| machine.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        let working = self.blocks.iter().map(move |block| {
            let first = block.machines[0];
            let mut fields: serde_json::Map<_, _> = SUMMARY_FIELDS
                .iter()
                .map(|field| ((*field).to_owned(), json!(first.system().by_name(field))))
                .collect();
            for field in [
                key::MODEL.name,
                key::PRODUCT.name,
                key::ISA.name,
                key::COMPUTE_UNITS.name,
                key::MEMORY_BYTES.name,
                key::DRIVER_VERSION.name,
            ] {
                let mut values = first.gpus().map(|gpu| gpu.by_name(field));
                let value = values
                    .next()
                    .flatten()
                    .filter(|first| values.all(|other| other == Some(first)));
                fields.insert(field.to_owned(), json!(value));
            }
            fields.insert("gpus".to_owned(), json!(outline::devices(first)));
            fields.extend(
                block.differences.iter().map(|(field, value)| ((*field).to_owned(), json!(value))),
            );
            object(&names(&block.machines), Json::Object(fields))
        });
        working.chain(self.failures().into_iter().map(move |(reason, hosts)| {
            object(&hosts, json!({"status": Status::Failed, "failure": reason}))
        }))
    }

    fn columns(&self) -> Vec<&str> {
        [&["count", "hosts"][..], &SUMMARY_FIELDS, &["gpus", "failure"]].concat()
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        self.objects().map(hoist_fields)
    }
}

fn object(hosts: &[&str], fields: Json) -> Json {
    json!({"count": hosts.len(), "hosts": hosts, "fields": fields})
}

fn hoist_fields(mut object: Json) -> Json {
    if let (Json::Object(fields), Some(members)) = (object["fields"].take(), object.as_object_mut())
    {
        members.extend(fields);
    }
    object
}

pub struct CountList<'a> {
    pub fields: &'a [String],
    pub counts: &'a [Count<'a>],
}

impl View for CountList<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let row = |count: &Count| {
            let values = self.fields.iter().zip(&count.values).map(|(field, value)| {
                value.as_ref().map_or(UNKNOWN.to_owned(), |value| units::show(field, value))
            });
            let devices = count.devices.map(|devices| devices.to_string()).unwrap_or_default();
            values
                .chain([
                    count.hosts.len().to_string(),
                    devices,
                    lists.uncounted(count.hosts.iter().copied()),
                ])
                .collect()
        };
        let head = self
            .fields
            .iter()
            .cloned()
            .chain(["count", "devices", "hosts"].map(str::to_owned))
            .collect();
        (!self.counts.is_empty())
            .then(|| {
                Block::Table { head, rows: self.counts.iter().map(row).collect() }
                    .without_empty_columns()
            })
            .into_iter()
            .collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.counts.iter().flat_map(|count| count.hosts.iter().copied())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.counts.iter().map(|count| {
            let values = count.values.iter().map(|value| json!(value));
            let fields = self.fields.iter().cloned().zip(values).collect();
            let mut object = object(&count.hosts, fields);
            object["devices"] = json!(count.devices);
            object
        })
    }

    fn columns(&self) -> Vec<&str> {
        self.fields.iter().map(String::as_str).chain(["count", "devices", "hosts"]).collect()
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        self.objects().map(hoist_fields)
    }
}
