//! Hosts that differ from their peers, one line for each cause.

use serde::Serialize;

use super::catalog::Cause;
use super::cause;
use super::deviation::{Deviation, deviations, fold_causes, positions};
use super::peers::{self, PeerNorms, Slot};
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
}

pub struct Survey<'a> {
    pub outliers: Vec<Outlier<'a>>,
    /// The working hosts with too few peers to depart from them, so silence says nothing of them.
    pub peerless: Vec<&'a str>,
}

pub fn survey(machines: &[Machine]) -> Survey<'_> {
    let (mut outliers, mut peerless) = (Vec::new(), Vec::new());
    for group in peers::peer_groups(machines) {
        let norms = PeerNorms::of(&group.voters);
        for alike in &group.members {
            if alike[0].status() == Status::Failed {
                outliers.extend(alike.iter().map(|machine| failure(machine, norms.hosts)));
                continue;
            }
            if !norms.can_judge() {
                peerless.extend(alike.iter().map(|machine| machine.host.as_str()));
            }
            for (machine, mut deviations) in alike.iter().zip(deviations(alike, &norms)) {
                outliers.extend(take_gpu_count(machine, &mut deviations, &norms));
                let causes = fold_causes(deviations).into_iter();
                outliers.extend(causes.map(|deviation| deviation.describe(machine)));
            }
        }
    }
    outliers.sort_by(|a, b| hostlist::natural(a.host, b.host));
    Survey { outliers, peerless }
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
        message: format!(
            "the newest run failed: {}",
            machine.failure().unwrap_or("no cause is given")
        ),
    }
}

/// Makes one line of another number of GPUs, and drops the deviations that follow from it.
fn take_gpu_count<'a>(
    machine: &'a Machine,
    deviations: &mut Vec<Deviation>,
    norms: &PeerNorms,
) -> Option<Outlier<'a>> {
    let deviation = deviations
        .remove(deviations.iter().position(|deviation| deviation.field == key::GPU_COUNT.name)?);
    let (count, usual, peers) =
        (deviation.value.as_ref()?.as_int()?, deviation.usual.as_int()?, deviation.peers);
    let total_units = |machine: &Machine| {
        machine.gpus().map(|gpu| gpu.int(key::COMPUTE_UNITS)).sum::<Option<u64>>()
    };
    let is_partitioned = total_units(machine).is_some()
        && norms.peer_with(usual).and_then(total_units) == total_units(machine);
    deviations.retain(|other| {
        cause(&other.field) != Some(Cause::Count)
            && !(is_partitioned
                && matches!(other.slot, Slot::Device(_))
                && cause(&other.field) != Some(Cause::Firmware))
    });
    let own = peers::addresses(machine);
    let missing: Vec<_> = norms
        .usual_addresses()
        .difference(&own)
        .filter(|_| count < usual && !is_partitioned && own.len() as u64 == count)
        .map(|address| (*address).to_owned())
        .collect();
    let explanation = match missing.len() {
        _ if is_partitioned => "; the units add up, so the partition mode differs".to_owned(),
        0 => String::new(),
        1 => format!("; {} is missing", missing[0]),
        _ => format!("; {} are missing", missing.join(", ")),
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
        let Self { field, value, usual, peers, also, .. } = self;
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
        }
    }
}

/// `has a, b and lacks c`.
pub fn list_difference(own: &[Value], other: &[Value]) -> String {
    let only = |verb, one: &[Value], other: &[Value]| {
        let items: Vec<_> = one.iter().filter(|item| !other.contains(item)).cloned().collect();
        (!items.is_empty()).then(|| format!("{verb} {}", Value::List(items)))
    };
    let parts: Vec<_> =
        [only("has", own, other), only("lacks", other, own)].into_iter().flatten().collect();
    if parts.is_empty() { "has another order".to_owned() } else { parts.join(" and ") }
}
