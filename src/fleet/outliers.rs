//! Hosts that differ from their peers, one line for each cause.

use serde::Serialize;

use super::catalog::Cause;
use super::cause;
use super::deviation::{Deviation, deviations, fold_causes, positions};
use super::peers::{self, Alike, PeerBaseline, Slot};
use crate::machine::Machine;
use crate::record::{Lookup, Status, Value, hostlist, key, units};

#[derive(Debug, Serialize)]
pub struct Outlier<'a> {
    pub host: &'a str,
    pub field: String,
    pub value: Option<Value>,
    pub usual: Option<Value>,
    /// How many peers have the usual value.
    pub peers: usize,
    /// The cards or NUMA nodes that depart, where not the host as a whole does.
    pub devices: Vec<String>,
    /// The other fields that depart for the same cause.
    pub also: Vec<String>,
    pub message: String,
    /// Those of the components that depart.
    #[serde(skip)]
    pub positions: Vec<usize>,
}

pub struct Survey<'a> {
    pub outliers: Vec<Outlier<'a>>,
    /// The working hosts with too few peers to depart from them, so silence says nothing of them.
    pub peerless: Vec<&'a str>,
}

pub fn survey<'a>(machines: impl IntoIterator<Item = &'a Machine>) -> Survey<'a> {
    let (mut outliers, mut peerless) = (Vec::new(), Vec::new());
    for group in peers::peer_groups(machines) {
        let norms = PeerBaseline::of(&group.voters);
        for alike in &group.members {
            if !norms.can_judge() && alike[0].status() != Status::Failed {
                peerless.extend(alike.iter().map(|machine| machine.host.as_str()));
            }
            outliers.extend(of_each(alike, &norms).into_iter().flatten());
        }
    }
    outliers.sort_by(|a, b| hostlist::natural(a.host, b.host));
    Survey { outliers, peerless }
}

/// How each of some machines of one configuration departs from the norms.
pub fn of_each<'a>(alike: &Alike<'a>, norms: &PeerBaseline) -> Vec<Vec<Outlier<'a>>> {
    if alike[0].status() == Status::Failed {
        return alike.iter().map(|machine| vec![failure(machine, norms.hosts)]).collect();
    }
    let of_one = |(machine, mut deviations): (&&'a Machine, _)| {
        let count = take_gpu_count(machine, &mut deviations, norms);
        let causes = fold_causes(deviations).into_iter();
        count.into_iter().chain(causes.map(|deviation| deviation.describe(machine))).collect()
    };
    alike.iter().zip(deviations(alike, norms)).map(of_one).collect()
}

fn failure(machine: &Machine, peers: usize) -> Outlier<'_> {
    Outlier {
        host: &machine.host,
        field: key::STATUS.name.to_owned(),
        value: Some(Status::Failed.as_str().into()),
        usual: Some(Status::Complete.as_str().into()),
        peers,
        devices: Vec::new(),
        also: Vec::new(),
        positions: Vec::new(),
        message: format!(
            "the newest run failed: {}",
            machine.failure().unwrap_or("no cause is given")
        ),
    }
}

/// If the GPU count differs from the peers', report that as one outlier and remove the differences
/// that it causes.
fn take_gpu_count<'a>(
    machine: &'a Machine,
    deviations: &mut Vec<Deviation>,
    norms: &PeerBaseline,
) -> Option<Outlier<'a>> {
    let deviation = deviations
        .remove(deviations.iter().position(|deviation| deviation.field == key::GPU_COUNT.name)?);
    let (count, usual, peers) =
        (deviation.value.as_ref()?.as_int()?, deviation.usual.as_int()?, deviation.peers);
    let total_units = |machine: &Machine| {
        machine.gpus().map(|gpu| gpu.int(key::COMPUTE_UNITS)).sum::<Option<u64>>()
    };
    let peer = norms.peer_with(usual)?;
    let units_add_up = total_units(machine).is_some() && total_units(peer) == total_units(machine);
    let is_partitioned = units_add_up
        || peers::partitions(machine).is_some_and(|own| Some(own) != peers::partitions(peer));
    deviations.retain(|other| {
        cause(&other.field) != Some(Cause::Count)
            && !(is_partitioned
                && matches!(other.slot, Slot::Device(_))
                && cause(&other.field) != Some(Cause::Firmware))
    });
    let cards = |machine: &Machine| machine.system().int(key::PHYSICAL_GPU_COUNT);
    let own = peers::addresses(machine);
    let is_short =
        !units_add_up && cards(machine) < cards(peer) && Some(own.len() as u64) == cards(machine);
    let missing = norms.usual_addresses().difference(&own).filter(|_| is_short);
    let missing: Vec<_> = missing.map(|slot| format!("{slot}.0")).collect();
    let mode = match (is_partitioned, units_add_up) {
        (_, true) => "; the units add up, so the partition mode differs",
        (true, false) => "; the partition mode differs",
        (false, false) => "",
    };
    let explanation = match missing.len() {
        0 => mode.to_owned(),
        1 => format!("{mode}; {} is missing", missing[0]),
        _ => format!("{mode}; {} are missing", missing.join(", ")),
    };
    let message =
        format!("{}, {peers} peers have {usual}{explanation}", units::counted(count, "GPU"));
    Some(Outlier { message, devices: missing, ..deviation.describe(machine) })
}

impl Deviation {
    fn describe(self, machine: &Machine) -> Outlier<'_> {
        let name = |position: &usize| match (machine.component(*position), &self.slot) {
            (cpu, Slot::Cpu) => cpu
                .int(key::NODE)
                .map_or_else(|| "the CPU".to_owned(), |node| format!("NUMA node {node}")),
            (device, _) => device.location().to_owned(),
        };
        let devices: Vec<_> =
            self.positions.iter().filter(|position| **position > 0).map(name).collect();
        let siblings = positions(machine, &self.slot, |_| true).len();
        let place = match devices.len() {
            count if count == siblings && count > 1 => format!(
                " on all {count} {}",
                if self.slot == Slot::Cpu { "NUMA nodes" } else { "cards" }
            ),
            0 => String::new(),
            _ => format!(" on {}", devices.join(", ")),
        };
        let Self { field, value, usual, peers, also, positions, .. } = self;
        let message = match (&value, &usual) {
            (Some(Value::List(own)), Value::List(usual)) if own.len() > 4 => {
                format!("{field}{place} {}, unlike {peers} peers", list_difference(own, usual))
            }
            (Some(value), _) => {
                let [value, usual] = units::show_apart(&field, [value, &usual]);
                format!("{field} is {value}{place}, {peers} peers have {usual}")
            }
            (None, _) => format!(
                "{field} is absent{place}, {peers} peers have {}",
                units::show(&field, &usual)
            ),
        };
        Outlier {
            host: &machine.host,
            field,
            value,
            usual: Some(usual),
            peers,
            devices,
            also,
            message,
            positions,
        }
    }
}

/// `has a, b and lacks c`.
pub fn list_difference(own: &[Value], other: &[Value]) -> String {
    let only = |verb, one: &[Value], other: &[Value]| {
        let items: Vec<_> = one.iter().filter(|item| !other.contains(item)).cloned().collect();
        (!items.is_empty()).then(|| format!("{verb} {}", Value::List(items)))
    };
    let clauses: Vec<_> =
        [only("has", own, other), only("lacks", other, own)].into_iter().flatten().collect();
    if clauses.is_empty() { "has another order".to_owned() } else { clauses.join(" and ") }
}
