//! `hosts`: a row for each machine. `show`: a machine in full.

use serde_json::{Value as Json, json};

use super::{UNKNOWN, devices};
use crate::check::Outcome;
use crate::fleet::{field_order, outline};
use crate::machine::{Component, Machine};
use crate::record::{DeviceKind, Lookup, Value, group_by, key, units};
use crate::render::{Block, Document, HostLists, View};

const HOST_KEYS: [&str; 5] = ["host", "title", "status", "gpu_count", "last_seen"];

fn host_object(machine: &Machine, outcome: Outcome) -> Json {
    let mut object =
        devices::object(machine, machine.system(), HOST_KEYS.into_iter().zip(HOST_KEYS));
    object["outcome"] = json!(outcome);
    object["failure"] = json!(machine.failure());
    object["tags"] = json!(machine.tags);
    object
}

/// The machines, and the outcome of each.
pub struct HostTable<'a>(pub &'a [Machine], pub &'a [Outcome]);

impl View for HostTable<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let cells = |machine: &Machine| {
            let models = group_by(machine.gpus().map(Component::model), |model| *model);
            let tags: Vec<_> =
                machine.tags.iter().map(|(key, value)| format!("{key}={value}")).collect();
            [
                machine.status().to_string(),
                machine
                    .system()
                    .int(key::GPU_COUNT)
                    .map_or("?".to_owned(), |count| count.to_string()),
                machine.failure().map_or_else(
                    || models.iter().map(|equal| equal[0]).collect::<Vec<_>>().join(", "),
                    str::to_owned,
                ),
                machine.last_seen.strftime("%Y-%m-%d").to_string(),
                tags.join(", "),
            ]
        };
        let equal = group_by(
            self.0.iter().map(|machine| (machine.host.as_str(), cells(machine))),
            |(_, cells)| cells.clone(),
        );
        let row = |hosts: Vec<(&str, [String; 5])>| {
            let [status, count, models, last_seen, tags] = hosts[0].1.clone();
            [
                lists.cell(hosts.iter().map(|(host, _)| *host)),
                status,
                count,
                models,
                last_seen,
                tags,
            ]
        };
        let table = Block::table(
            ["hosts", "status", "GPUs", "models or failure", "last seen", "tags"],
            equal.into_iter().map(row),
        );
        (!self.0.is_empty()).then(|| table.without_empty_columns()).into_iter().collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|machine| machine.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().zip(self.1).map(|(machine, outcome)| host_object(machine, *outcome))
    }

    fn columns(&self) -> Vec<&str> {
        HOST_KEYS.into_iter().chain(["outcome"]).collect()
    }
}

/// The machines, and the outcome of each.
pub struct MachineList<'a>(pub &'a [Machine], pub &'a [Outcome]);

fn sorted_fields(component: Component<'_>) -> Vec<(&str, &Value)> {
    let mut fields: Vec<_> = component.fields().collect();
    // A pool's or an ISA's fields stay together, where the first of their kind would stand.
    fields.sort_by_key(|(field, _)| {
        let (first, group) = match field.rsplit_once('.') {
            Some((group, _)) if group.starts_with("pool.") => (key::POOL_SIZE_BYTES.name, group),
            Some((group, _)) if group.starts_with("isa") => (key::ISA_NAME.name, group),
            _ => (*field, ""),
        };
        (field_order(first), group, field_order(field))
    });
    fields
}

pub fn machine_object(machine: &Machine, outcome: Outcome) -> Json {
    let fields = |component| {
        Json::Object(
            sorted_fields(component)
                .into_iter()
                .map(|(field, value)| (field.to_owned(), json!(value)))
                .collect(),
        )
    };
    let device = |device| {
        let mut object =
            devices::object(machine, device, devices::KEYS.into_iter().zip(devices::KEYS));
        object["fields"] = fields(device);
        object
    };
    let mut object = host_object(machine, outcome);
    object["devices"] = machine.devices().map(device).collect();
    object["fields"] = fields(machine.system());
    object
}

impl View for MachineList<'_> {
    fn document(&self, _: &HostLists) -> Document {
        self.0.iter().flat_map(machine_blocks).collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|machine| machine.host.as_str())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().zip(self.1).map(|(machine, outcome)| machine_object(machine, *outcome))
    }

    fn columns(&self) -> Vec<&str> {
        vec!["host", "device", "kind", "field", "value"]
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        let components = self
            .0
            .iter()
            .flat_map(|machine| machine.components().map(move |component| (machine, component)));
        components.flat_map(|(machine, component)| {
            let device = Some(component.position).filter(|position| *position > 0);
            sorted_fields(component).into_iter().map(move |(field, value)| {
                json!({
                    "host": machine.host, "device": device, "kind": component.kind(),
                    "field": field, "value": value,
                })
            })
        })
    }
}

/// `AMD EPYC 9654, 384 threads, 2 NUMA nodes`.
pub fn cpu(machine: &Machine) -> Option<String> {
    let system = machine.system();
    let counts = [(key::CPU_THREADS, "thread"), (key::NUMA_NODES, "NUMA node")]
        .into_iter()
        .filter_map(|(field, noun)| Some(units::counted(system.int(field)?, noun)));
    let model = system.text(key::CPU_MODEL)?;
    Some([model.to_owned()].into_iter().chain(counts).collect::<Vec<_>>().join(", "))
}

/// The CPU, RAM, devices and software.
pub fn hardware_facts(machine: &Machine, ram: Option<String>) -> Vec<(&'static str, String)> {
    let software =
        Some(outline::software(machine).join(", ")).filter(|software| !software.is_empty());
    let facts = [
        ("CPU", cpu(machine)),
        ("RAM", ram),
        ("Devices", outline::devices(machine).or(Some(UNKNOWN.to_owned()))),
        ("Software", software),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn machine_blocks(machine: &Machine) -> Document {
    let status =
        machine.failure().map_or(machine.status().to_string(), |cause| format!("failed: {cause}"));
    let mut facts: Vec<_> = machine.title.iter().map(|title| ("Title", title.clone())).collect();
    facts.extend([("Status", status), ("Last seen", machine.last_seen.to_string())]);
    facts.extend(machine.tags.iter().map(|(key, value)| ("Tag", format!("{key}={value}"))));
    facts.extend(hardware_facts(machine, outline::figure(machine.system(), key::RAM_BYTES)));
    let mut blocks = vec![Block::Title(machine.host.clone()), Block::Facts(facts)];
    for alike in group_by(machine.components(), |component| component.description.id()) {
        let kind = alike[0].kind().map_or("device", DeviceKind::as_str).to_uppercase();
        blocks.push(Block::Heading(match alike.len() {
            _ if alike[0].position == 0 => "System".to_owned(),
            1 => format!("{kind}: {}", alike[0].model()),
            count => format!("{kind}: {count} x {}", alike[0].model()),
        }));
        let row = |(field, _): (&str, _)| {
            let mut values: Vec<_> = alike
                .iter()
                .map(|component| outline::figure_by_name(*component, field).unwrap_or_default())
                .collect();
            values.truncate(if values.iter().all(|value| *value == values[0]) {
                1
            } else {
                values.len()
            });
            [field.to_owned(), values.join(", ")]
        };
        blocks.push(Block::table(["field", "value"], sorted_fields(alike[0]).into_iter().map(row)));
    }
    blocks
}
