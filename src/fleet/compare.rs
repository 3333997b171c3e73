//! Machines or groups side by side: who they are, then how they differ, like with like.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{field_order, is_alike, may_restate, outline};
use crate::machine::{self, Component, Machine, TITLE};
use crate::record::catalog::{self, RAW};
use crate::record::{DeviceKind, Dialect, Lookup, Tool, Value, Vendor, group_by, hostlist, key};

/// The `device` of a row about the machine as a whole.
pub const HOST: &str = "host";

pub struct Side<'a> {
    pub name: &'a str,
    pub machines: &'a [Machine],
}

pub struct Comparison<'a> {
    /// Each side's CPU, RAM and GPUs and what saw them, whether they differ or not.
    pub opening: Vec<Row<'a>>,
    pub rows: Vec<Row<'a>>,
    /// Which tool's output would supply what a side lacks.
    pub hints: Vec<String>,
}

#[derive(Serialize)]
pub struct Row<'a> {
    pub device: String,
    pub field: &'a str,
    pub sides: Vec<Cell<'a>>,
    /// The lists hold only the items that some side lacks.
    #[serde(skip)]
    pub is_reduced: bool,
}

#[derive(Serialize, PartialEq)]
pub struct Cell<'a> {
    pub machine: &'a str,
    pub values: Vec<HeldValue<'a>>,
}

#[derive(Serialize, PartialEq)]
pub struct HeldValue<'a> {
    pub value: Option<Value>,
    pub hosts: Vec<&'a str>,
}

/// Devices are lined up by their role, and then by their rank among a machine's models in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RowGroup(DeviceRole, usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DeviceRole {
    Host,
    Cpu,
    Gpu,
    /// Told apart only where some machine has both kinds of GPU.
    IntegratedGpu,
    Other,
}

/// What one side has in one slot: for each field and value, the hosts.
#[derive(Default)]
struct SideValues<'a> {
    fields: BTreeMap<&'a str, BTreeMap<&'a Value, Vec<&'a str>>>,
    tolerance: f64,
    /// The most trusted tool that saw each component.
    tools: BTreeSet<&'a str>,
    has_amd_clinfo: bool,
}

pub fn compare<'a>(sides: &[Side<'a>], wants_all: bool) -> Comparison<'a> {
    let opening = opening(sides);
    let slots = line_up(sides);
    let mut rows: Vec<Row> = Vec::new();
    for (slot, holdings) in &slots {
        let mut fields: Vec<_> = holdings
            .iter()
            .flat_map(|side| side.fields.keys().copied())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        fields.sort_by_key(|field| field_order(field));
        let first_of_slot = rows.len();
        for field in fields.into_iter().filter(|field| {
            slot.0 != DeviceRole::Host || opening.iter().all(|row| row.field != *field)
        }) {
            if !wants_all && !is_difference(*slot, field, holdings) {
                continue;
            }
            let cells = sides
                .iter()
                .zip(holdings)
                .map(|(side, holdings)| cell(side, holdings.fields.get(field)));
            let mut row =
                Row { device: slot.name(), field, sides: cells.collect(), is_reduced: false };
            if !wants_all && field.to_lowercase().contains("extensions") {
                reduce_lists(&mut row);
            }
            let repeats =
                |earlier: &Row| may_restate(field, earlier.field) && earlier.sides == row.sides;
            if wants_all || !rows[first_of_slot..].iter().any(repeats) {
                rows.push(row);
            }
        }
    }
    Comparison { opening, rows, hints: sides.iter().flat_map(|side| hints(side, sides)).collect() }
}

fn opening<'a>(sides: &[Side<'a>]) -> Vec<Row<'a>> {
    let value = |machine: &Machine, field| match field {
        "gpus" => outline::devices(machine).map(Value::Text),
        _ if field == key::SEEN_BY => {
            let title = machine.devices().any(|device| device.is_named_by_title()).then_some(TITLE);
            Some(Value::list(machine.system().words(key::TOOLS).chain(title)))
        }
        _ => machine.system().by_name(field).cloned(),
    };
    let row = |field| {
        let cell = |side: &Side<'a>| {
            let by_value = group_by(
                side.machines.iter().map(|machine| (value(machine, field), machine.host.as_str())),
                |(value, _)| value.clone(),
            );
            let holding = |hosts: Vec<(Option<Value>, &'a str)>| HeldValue {
                value: hosts[0].0.clone(),
                hosts: hosts.iter().map(|(_, host)| *host).collect(),
            };
            Cell { machine: side.name, values: by_value.into_iter().map(holding).collect() }
        };
        Row {
            device: HOST.to_owned(),
            field,
            sides: sides.iter().map(cell).collect(),
            is_reduced: false,
        }
    };
    [
        key::CPU_MODEL.name,
        key::RAM_BYTES.name,
        key::GPU_COUNT.name,
        "gpus",
        key::SEEN_BY.name,
        key::STATUS.name,
    ]
    .map(row)
    .into()
}

fn line_up<'a>(sides: &[Side<'a>]) -> BTreeMap<RowGroup, Vec<SideValues<'a>>> {
    let configurations: Vec<_> =
        sides.iter().map(|side| machine::by_configuration(side.machines)).collect();
    let has =
        |machine: &Machine, is_apu| machine.gpus().any(|gpu| gpu.flag(key::APU) == Some(is_apu));
    let tells_integrated =
        configurations.iter().flatten().any(|alike| has(alike[0], true) && has(alike[0], false));
    let chips = |side: &Vec<Vec<&Machine>>| {
        side.iter()
            .flat_map(|alike| alike[0].devices())
            .map(Component::chip_key)
            .collect::<BTreeSet<_>>()
    };
    let common_chips =
        configurations.iter().map(chips).reduce(|one, other| &one & &other).unwrap_or_default();
    let mut slots: BTreeMap<RowGroup, Vec<SideValues>> = BTreeMap::new();
    for (index, side) in configurations.iter().enumerate() {
        for alike in side {
            let mut shared_done = BTreeSet::new();
            for (position, slot) in
                assign_slots(alike[0], tells_integrated, &common_chips).into_iter().enumerate()
            {
                let holdings = &mut slots
                    .entry(slot)
                    .or_insert_with(|| sides.iter().map(|_| SideValues::default()).collect())
                    [index];
                let component = alike[0].component(position);
                holdings.tolerance = holdings.tolerance.max(component.tolerance());
                holdings.tools.extend(component.words(key::SEEN_BY).next());
                holdings.has_amd_clinfo |=
                    alike[0].run(Tool::Clinfo).is_some_and(|run| run.dialect == Some(Dialect::Amd));
                let mut add = |(field, value), hosts: &[&'a Machine]| {
                    holdings
                        .fields
                        .entry(field)
                        .or_default()
                        .entry(value)
                        .or_default()
                        .extend(hosts.iter().map(|machine| machine.host.as_str()));
                };
                if shared_done.insert((slot, component.description.id())) {
                    component.shared_fields().for_each(|field| add(field, alike));
                }
                alike.iter().for_each(|machine| {
                    machine
                        .component(position)
                        .own_fields()
                        .for_each(|field| add(field, &[machine]))
                });
            }
        }
    }
    slots
}

/// The slot of each component. Models that every side has come first, so that they meet.
fn assign_slots(
    machine: &Machine,
    tells_integrated: bool,
    common_chips: &BTreeSet<String>,
) -> Vec<RowGroup> {
    let key = |device: Component| {
        let role = match device.kind() {
            Some(DeviceKind::Cpu) => return (DeviceRole::Cpu, false, String::new()),
            Some(DeviceKind::Gpu) if tells_integrated && device.flag(key::APU) == Some(true) => {
                DeviceRole::IntegratedGpu
            }
            Some(DeviceKind::Gpu) => DeviceRole::Gpu,
            _ => DeviceRole::Other,
        };
        (role, !common_chips.contains(&device.chip_key()), device.chip_key())
    };
    let models: BTreeSet<_> = machine.devices().map(key).collect();
    let slot = |device| {
        let key = key(device);
        RowGroup(key.0, models.range(..&key).filter(|model| model.0 == key.0).count())
    };
    [RowGroup(DeviceRole::Host, 0)].into_iter().chain(machine.devices().map(slot)).collect()
}

impl RowGroup {
    fn name(self) -> String {
        let role = match self.0 {
            DeviceRole::Host => HOST,
            DeviceRole::Cpu => "cpu",
            DeviceRole::Gpu => "gpu",
            DeviceRole::IntegratedGpu => "igpu",
            DeviceRole::Other => "accelerator",
        };
        if self.1 == 0 { role.to_owned() } else { format!("{role} {}", self.1 + 1) }
    }
}

/// A figure that only one side's tool can print is no difference.
fn is_difference(slot: RowGroup, field: &str, sides: &[SideValues]) -> bool {
    let known: Vec<_> = sides.iter().filter_map(|side| side.fields.get(field)).collect();
    let tolerance = sides.iter().map(|side| side.tolerance).fold(0.0, f64::max);
    let covers = |one: &BTreeMap<&Value, _>, other: &BTreeMap<&Value, _>| {
        other.keys().all(|value| {
            one.range::<&Value, _>(value..)
                .take(1)
                .chain(one.range::<&Value, _>(..value).next_back())
                .any(|(near, _)| is_alike(field, near, value, tolerance))
        })
    };
    let is_news = known.len() < sides.len() && (field == key::MODEL.name || field.starts_with(RAW));
    catalog::class(field).is_comparable()
        && means_the_same(slot, field, sides)
        && (is_news
            || known.windows(2).any(|pair| !covers(pair[0], pair[1]) || !covers(pair[1], pair[0])))
}

/// Whether the sides' tools mean the same thing by a field.
fn means_the_same(slot: RowGroup, field: &str, sides: &[SideValues]) -> bool {
    let has_same_tools = || sides.iter().all(|side| side.tools == sides[0].tools);
    match field {
        _ if field == key::MODEL || field == key::VENDOR => true,
        // This may count pairs of units; `compute_units` never does.
        _ if field == key::CL_DEVICE_MAX_COMPUTE_UNITS => false,
        // AMD's clinfo prints only some of the flags.
        _ if field == key::CL_DEVICE_SINGLE_FP_CONFIG => {
            sides.iter().all(|side| side.has_amd_clinfo == sides[0].has_amd_clinfo)
        }
        // One tool's is a target, and another's a product or a code name.
        _ if field == key::NAME => has_same_tools(),
        // OpenCL's figures for a CPU are not those of a NUMA node.
        _ => slot.0 != DeviceRole::Cpu || has_same_tools(),
    }
}

fn cell<'a>(side: &Side<'a>, values: Option<&BTreeMap<&Value, Vec<&'a str>>>) -> Cell<'a> {
    let holding = |(value, hosts): (&&Value, &Vec<&'a str>)| {
        let mut hosts = hosts.clone();
        hosts.sort_by(|a, b| hostlist::natural(a, b));
        hosts.dedup();
        HeldValue { value: Some((*value).clone()), hosts }
    };
    let mut values: Vec<_> = values.into_iter().flatten().map(holding).collect();
    values.sort_by_key(|holding| std::cmp::Reverse(holding.hosts.len()));
    let holders: rustc_hash::FxHashSet<_> =
        values.iter().flat_map(|holding| &holding.hosts).copied().collect();
    let others: Vec<_> = side
        .machines
        .iter()
        .map(|machine| machine.host.as_str())
        .filter(|host| !holders.contains(host))
        .collect();
    values.extend((!others.is_empty()).then_some(HeldValue { value: None, hosts: others }));
    Cell { machine: side.name, values }
}

/// Leaves in each list only what some other list lacks.
fn reduce_lists(row: &mut Row) {
    let lists = row
        .sides
        .iter()
        .flat_map(|cell| &cell.values)
        .filter_map(|holding| holding.value.as_ref()?.as_list());
    let common = lists
        .map(|list| list.iter().cloned().collect::<BTreeSet<_>>())
        .reduce(|one, other| &one & &other)
        .unwrap_or_default();
    for holding in row.sides.iter_mut().flat_map(|cell| &mut cell.values) {
        if let Some(Value::List(items)) = &mut holding.value {
            items.retain(|item| !common.contains(item));
        }
    }
    row.is_reduced = true;
}

fn hints(side: &Side, all: &[Side]) -> Vec<String> {
    let has = |side: &Side, tool| {
        side.machines.iter().any(|machine| machine.run(tool).is_some_and(|run| run.is_whole))
    };
    let mut gpus = side.machines.iter().flat_map(Machine::gpus);
    let mut hints = Vec::new();
    if !has(side, Tool::Rocminfo) {
        let also = if gpus.clone().any(|gpu| gpu.vendor() == Some(Vendor::Amd)) {
            ", and the AMD GPUs in full"
        } else {
            ""
        };
        hints.push(format!(
            "{}: the whole output of rocminfo would give the CPU and RAM{also}",
            side.name
        ));
    }
    if !has(side, Tool::Clinfo) {
        if let Some(named) = gpus.find(|gpu| gpu.is_named_by_title()) {
            hints.push(format!(
                "{}: {} is named only by a title; the output of clinfo would give its figures",
                side.name,
                named.model()
            ));
        } else if side.machines.iter().all(|machine| machine.gpus().next().is_none()) {
            hints.push(format!(
                "{}: the output of clinfo would show any GPU that is not AMD's",
                side.name
            ));
        } else if all.iter().any(|other| has(other, Tool::Clinfo)) {
            hints.push(format!(
                "{}: the whole output of clinfo would give the OpenCL properties",
                side.name
            ));
        }
    }
    hints
}
