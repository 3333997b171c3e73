//! What `gpudb check` and `gpudb report` say of a text.

use std::sync::Arc;

use jiff::Timestamp;

use super::{HostOutput, split_by_host};
use crate::check::{self, Evidence, Finding, Severity, Verdict};
use crate::fleet::outline;
use crate::grammar::ReadOptions;
use crate::machine::{Component, Machine, Sources};
use crate::read::{Contents, name_in_thread};
use crate::record::{Dump, Fields, LimitExceeded, Observation, STDIN};
use crate::render::report::{ReportFormat, ReportRequest};

/// The name of a machine whose lines carry no label.
const UNNAMED: &str = "unnamed";
/// The core has no clock, and all of one text is of one time.
const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// What [`diagnose`] makes of a text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Empty if the text shows no machine, which does not mean that all is well.
    pub machines: Vec<CheckedMachine>,
    /// Redacted Markdown that fits a GitHub comment. `None` if the text shows no machine.
    pub report: Option<String>,
}

/// One machine, and what is wrong with it. Nothing here is redacted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckedMachine {
    /// Its label in the text, or `unnamed`. A thread's second machine is `unnamed/machine-2`.
    pub host: String,
    /// The machine in one line, for people.
    pub summary: String,
    /// The host's own fields, such as `gpu_count` and `rocm_version`. These and the devices'
    /// fields are merged from several tools, so their [line](crate::Field::line) is 0.
    pub fields: Fields,
    /// The fields of each CPU, GPU or accelerator, such as `kind`, `model` and `isa`.
    pub devices: Vec<Fields>,
    /// The most severe first.
    pub findings: Vec<ReportedFinding>,
    /// What the text is too incomplete to settle, for people.
    pub unchecked: Vec<String>,
}

/// One thing that is wrong, or worth knowing.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportedFinding {
    /// The rule that found it, such as `kfd-permission`. `gpudb check --explain all` lists them.
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, for people.
    pub message: String,
    /// What to try, with commands in backticks.
    pub advice: String,
    /// The lines of the text that show it, from 1.
    pub lines: Vec<u32>,
}

/// Finds the machines in a text, checks them and writes a report, as `gpudb check` and
/// `gpudb report` do for a file. It takes the same texts as [`parse`](crate::parse).
///
/// ```
/// let ticket = "\
/// ROCk module is loaded
/// Unable to open /dev/kfd read-write: Permission denied
/// ann is not member of \"render\" group, the default DRM access group.
/// ";
/// let diagnosis = gpudb::diagnose(ticket)?;
/// let cause = &diagnosis.machines[0].findings[0];
/// assert_eq!((cause.id, cause.severity), ("kfd-permission", gpudb::Severity::Error));
/// assert!(diagnosis.report.is_some_and(|report| report.contains("user-1 is not member")));
/// # Ok::<(), gpudb::LimitExceeded>(())
/// ```
///
/// # Errors
///
/// Only when the text exceeds one of the limits that [`LimitExceeded`] lists.
pub fn diagnose(text: impl AsRef<[u8]>) -> Result<Diagnosis, LimitExceeded> {
    let mut sources = Vec::new();
    split_by_host(text.as_ref(), |output| {
        sources.extend(machines_in(&output)?);
        Ok(())
    })?;
    let machines: Vec<_> = sources.iter().map(|sources| sources.built.machine.clone()).collect();
    let verdicts = verdicts(&machines);
    let request = ReportRequest {
        machines: &machines,
        verdicts: &verdicts,
        changes: &[],
        now: NOW,
        against: None,
        is_fleet: false,
        format: ReportFormat::Md,
        is_redacted: true,
        is_full: false,
    };
    let report = || request.write(&sources).expect("texts in memory can always be read");
    let checked = sources.iter().zip(&verdicts).map(|(sources, verdict)| checked(sources, verdict));
    Ok(Diagnosis { machines: checked.collect(), report: (!machines.is_empty()).then(report) })
}

fn verdicts(machines: &[Machine]) -> Vec<Arc<Verdict>> {
    check::check(machines, &check::Options::default())
}

/// Without a dump, the lines of a log make a machine only if they give a finding.
fn machines_in(output: &HostOutput) -> Result<Vec<Sources>, LimitExceeded> {
    let source = || Some(STDIN.to_owned());
    let options = ReadOptions { keep_lines: true, expects_dump: output.expects_dump };
    let contents = Contents::read(output.text, options)?;
    let physical = |line| output.lines.physical(line);
    // `machine` is `None` for a labelled host, whose text is all its own.
    let sources = |name: String, machine: Option<u32>| {
        let host = || Some(name.clone());
        let dumps = contents.dumps_of(machine).map(|dump| {
            let mut dump = Dump { source: source(), host: host(), ..dump.clone() };
            dump.renumber(physical);
            (NOW, dump)
        });
        let observations = contents.observations_of(machine).map(|found| {
            let line = physical(found.line);
            (NOW, Observation { source: source(), host: host(), line, ..found.clone() })
        });
        let mut sources = Sources::new(&name, dumps.collect(), observations.collect());
        sources.built.machine.is_ticket |= contents.is_ticket;
        sources
    };
    let last = contents.machines.iter().copied().max().unwrap_or(0);
    let of_label = |label: &Option<String>| match label {
        Some(host) => vec![sources(host.clone(), None)],
        None => {
            let named = |machine| sources(name_in_thread(UNNAMED, machine), Some(machine));
            (0..=last).map(named).collect()
        }
    };
    let all = output.hosts.iter().flat_map(of_label);
    Ok(all.filter(|it| !contents.dumps.is_empty() || has_finding(&it.built.machine)).collect())
}

fn has_finding(machine: &Machine) -> bool {
    !verdicts(std::slice::from_ref(machine))[0].findings.is_empty()
}

fn checked(sources: &Sources, verdict: &Verdict) -> CheckedMachine {
    let machine = &sources.built.machine;
    let reported = |finding: &Finding| ReportedFinding {
        id: finding.id.as_str(),
        severity: finding.severity,
        message: finding.message.clone(),
        advice: finding.advice.clone(),
        lines: check::evidence(finding, sources)
            .iter()
            .map(|Evidence { line, .. }| *line)
            .collect(),
    };
    CheckedMachine {
        host: machine.host.clone(),
        summary: outline::machine(machine),
        fields: fields(machine.system()),
        devices: machine.devices().map(fields).collect(),
        findings: verdict.findings.iter().map(reported).collect(),
        unchecked: verdict.unchecked.iter().map(|gap| gap.message.clone()).collect(),
    }
}

fn fields(component: Component) -> Fields {
    let mut fields = Fields::default();
    for (name, value) in component.fields() {
        fields.push_named(name.to_owned().into(), value.clone(), 0);
    }
    fields
}
