//! What `gpudb check` and `gpudb report` say of a text.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use crate::check::{self, Confidence, Evidence, Finding, Outcome, Severity, Verdict};
use crate::fleet::outline;
use crate::machine::{Component, Sources};
use crate::read;
use crate::record::{Fields, LimitExceeded, STDIN};
use crate::render::report::{ReportFormat, ReportRequest};
use crate::render::views;

/// The name of a machine whose lines carry no label.
const UNNAMED: &str = "unnamed";
/// The core has no clock, and all of one text is of one time.
const NOW: Timestamp = Timestamp::UNIX_EPOCH;

/// What [`diagnose`] makes of a text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// Empty if the text shows no machine, which does not mean that all is well.
    pub machines: Vec<CheckedMachine>,
    /// Redacted Markdown that fits a GitHub comment. `None` if the text shows no machine.
    pub report: Option<String>,
    /// A reply of at most 30 lines, as `gpudb report --brief` writes it. It is redacted too.
    pub brief: Option<String>,
}

/// One machine, and what is wrong with it. Nothing here is redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
    /// How it stands.
    pub outcome: Outcome,
    /// The same in a few words, for people.
    pub verdict: String,
    /// The best explanation of the failure first.
    pub findings: Vec<ReportedFinding>,
    /// What the text is too incomplete to settle, for people.
    pub unchecked: Vec<String>,
    /// The commands to run where a ticket shows no failure and no cause, each in backticks.
    pub next: Option<String>,
}

/// One thing that is wrong, or worth knowing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportedFinding {
    /// The rule that found it, such as `kfd-permission`. `gpudb check --explain all` lists them.
    pub id: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// How sure gpudb is that it is the cause.
    pub confidence: Confidence,
    /// What is wrong, for people.
    pub message: String,
    /// What to try, with commands in backticks.
    pub advice: String,
    /// The lines of the text that show it, from 1.
    pub lines: Vec<u32>,
    /// The same lines, with their text.
    pub evidence: Vec<Evidence>,
    /// A page about the same problem.
    pub source: Option<&'static str>,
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
    let sources = subjects(text.as_ref())?;
    let machines: Vec<_> = sources.iter().map(|sources| sources.built.machine.clone()).collect();
    let verdicts = check::check(&machines, &check::Options::default());
    let request = |is_brief| ReportRequest {
        machines: &machines,
        verdicts: &verdicts,
        changes: &[],
        earlier_incidents: &[],
        now: NOW,
        against: None,
        is_fleet: false,
        format: ReportFormat::Md,
        is_redacted: true,
        is_full: false,
        is_brief,
    };
    let write = |is_brief| {
        let text =
            || request(is_brief).write(&sources).expect("texts in memory can always be read");
        (!machines.is_empty()).then(text)
    };
    let checked = sources.iter().zip(&verdicts).map(|(sources, verdict)| checked(sources, verdict));
    Ok(Diagnosis { machines: checked.collect(), report: write(false), brief: write(true) })
}

/// The machines of a text that get a verdict.
pub(super) fn subjects(text: &[u8]) -> Result<Vec<Sources>, LimitExceeded> {
    Ok(check::subjects(read::machines_in(text, STDIN, UNNAMED, NOW)?))
}

fn checked(sources: &Sources, verdict: &Arc<Verdict>) -> CheckedMachine {
    let machine = &sources.built.machine;
    let reported = |finding: &Finding| {
        let evidence = check::evidence(finding, sources);
        ReportedFinding {
            id: finding.id.as_str(),
            severity: finding.severity,
            confidence: finding.confidence,
            message: finding.message.to_string(),
            advice: finding.advice.to_string(),
            lines: evidence.iter().map(|quoted| quoted.line).collect(),
            evidence,
            source: finding.source,
        }
    };
    CheckedMachine {
        host: machine.host.clone(),
        summary: outline::machine(machine),
        fields: fields(machine.system()),
        devices: machine.devices().map(fields).collect(),
        outcome: verdict.outcome(machine),
        verdict: views::verdict_line(std::slice::from_ref(machine), std::slice::from_ref(verdict)),
        findings: verdict.findings.iter().map(reported).collect(),
        unchecked: verdict.unchecked.iter().map(|gap| gap.message.to_string()).collect(),
        next: verdict.next_commands(machine).map(|commands| commands.to_string()),
    }
}

fn fields(component: Component) -> Fields {
    let mut fields = Fields::default();
    for (name, value) in component.fields() {
        fields.push_named(name.to_owned().into(), value.clone(), 0);
    }
    fields
}
