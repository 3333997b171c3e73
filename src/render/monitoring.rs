//! A verdict for other programs to act on: Slurm's `scontrol`, and Prometheus.

use std::fmt::Write;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::printable;
use crate::check::{Absence, Verdict};
use crate::machine::Machine;
use crate::record::{Key, Lookup, group_by, key};

/// `sinfo -R` shows the start of a reason, so a longer one helps nobody.
const LONGEST_REASON: usize = 200;

#[derive(Default)]
pub struct DrainScript<'a> {
    /// For a POSIX shell, a line for each host.
    pub commands: String,
    /// The hosts that were left out, since Slurm would take their names for other nodes.
    pub unsafe_names: Vec<&'a str>,
}

pub fn drain_script<'a>(machines: &'a [Machine], verdicts: &[Arc<Verdict>]) -> DrainScript<'a> {
    let names: FxHashSet<_> = machines.iter().map(|machine| machine.host.as_str()).collect();
    let mut script = DrainScript::default();
    for (Machine { host, .. }, verdict) in machines.iter().zip(verdicts) {
        let causes = verdict.findings.iter().filter(|finding| finding.calls_for_drain());
        let causes: Vec<_> = causes.map(|it| format!("{}: {}", it.id, it.message)).collect();
        if causes.is_empty() {
            continue;
        }
        // To Slurm, `n[1-9]`, `n1,n2` and `n1 n2` are lists, and `ALL` is every node.
        let names_others = host.contains(['[', ','])
            || host.eq_ignore_ascii_case("all")
            || host.split_whitespace().any(|word| word != host && names.contains(word));
        if names_others {
            script.unsafe_names.push(host);
            continue;
        }
        let reason = format!("gpudb: {}", causes.join("; "));
        let reason: String = reason.chars().take(LONGEST_REASON).collect();
        let (host, reason) = (shell_word(host), shell_word(&reason));
        let _ = writeln!(
            script.commands,
            "scontrol update NodeName={host} State=DRAIN Reason={reason}"
        );
    }
    script
}

fn shell_word(text: &str) -> String {
    // Quoting fails only at a NUL, which is not printable.
    shlex::try_quote(&printable(text)).unwrap_or_default().into_owned()
}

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
            "The time of the host's newest dump.",
            each(&|machine| Some(machine.last_seen.as_second())),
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
