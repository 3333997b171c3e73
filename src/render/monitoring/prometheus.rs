//! Metrics for Prometheus.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::check::{Absence, Verdict};
use crate::machine::{Machine, Run};
use crate::record::{Key, Lookup, group_by, key};
use crate::render::printable;

/// The text format that node_exporter's textfile collector reads.
pub fn metrics(machines: &[Machine], verdicts: &[Arc<Verdict>]) -> String {
    let mut hosts = FxHashSet::default();
    // A series may appear only once, and a file can have the name of a stored host.
    let judged: Vec<_> =
        machines.iter().zip(verdicts).filter(|(it, _)| hosts.insert(&it.host)).collect();
    let findings = judged.iter().flat_map(|(machine, verdict)| {
        let equal = group_by(&verdict.findings, |finding| (finding.id, finding.severity));
        equal.into_iter().map(|equal| {
            let labels = format!(",id=\"{}\",severity=\"{}\"", equal[0].id, equal[0].severity);
            (&**machine, labels, equal.len() as i64)
        })
    });
    let each = |value: &dyn Fn(&Machine) -> Option<i64>| {
        let seen = judged.iter().filter(|(_, it)| it.absence != Some(Absence::NeverSeen));
        Vec::from_iter(seen.filter_map(|(it, _)| Some((*it, String::new(), value(it)?))))
    };
    let count = |key: Key<u64>| each(&|machine| machine.system().int(key)?.try_into().ok());
    let families = [
        (
            "gpudb_findings",
            "Findings of gpudb check, by host, id and severity.",
            findings.collect(),
        ),
        ("gpudb_gpus", "GPUs that can compute, counting each partition.", count(key::GPU_COUNT)),
        (
            "gpudb_physical_gpus",
            "GPUs, counting a partitioned card once.",
            count(key::PHYSICAL_GPU_COUNT),
        ),
        (
            "gpudb_last_seen_timestamp_seconds",
            "When the host last answered.",
            each(&|machine| {
                let runs = &machine.configuration.runs;
                (runs.is_empty() || runs.iter().any(Run::is_answer))
                    .then(|| machine.last_seen.as_second())
            }),
        ),
    ];
    let mut text = String::new();
    for (name, help, samples) in families {
        let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge");
        for (machine, labels, value) in samples {
            let host = printable(&machine.host).replace('\\', "\\\\").replace('"', "\\\"");
            let _ = writeln!(text, "{name}{{host=\"{host}\"{labels}}} {value}");
        }
    }
    text
}
