//! What a rule sees of a machine, and how it reports.

mod requests;
mod software;
mod symptoms;
mod targets;

use std::sync::Arc;

use jiff::Timestamp;

pub use requests::{NextCommand, commands};
pub use targets::{UsedTarget, chip_named, target_named};

use super::duplicates::Duplicate;
use super::peers::Peers;
use super::site::HostClass;
use super::{Absence, Clue, Finding, Rule, RuleId, Severity, Site, Unchecked, Verdict};
use crate::fleet::outliers::Outlier;
use crate::hardware::Version;
use crate::machine::{Component, Machine, PlatformSummary};
use crate::record::{DiagnosticCode, Key, Lookup, Tool, key};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Judge targets by this release, and not by those that the dump may be from.
    pub rocm: Option<Version>,
    pub cuda: Option<Version>,
    pub ignore: Vec<RuleId>,
    pub site: Arc<Site>,
    /// Decides only whether an acceptance has ended.
    pub now: Timestamp,
}

/// What is known of a machine besides its own dumps.
#[derive(Clone, Copy, Default)]
pub struct FleetContext<'a> {
    /// Its earlier states, oldest first.
    pub past: &'a [&'a Machine],
    pub peers: Option<&'a Peers<'a>>,
    pub outliers: &'a [Outlier<'a>],
    pub duplicates: &'a [Duplicate<'a>],
    pub classes: &'a [&'a HostClass],
    pub absence: Option<Absence>,
}

pub struct Context<'a> {
    pub machine: &'a Machine,
    pub options: &'a Options,
    pub(super) fleet: &'a FleetContext<'a>,
    pub(super) rule: &'static Rule,
    pub(super) verdict: &'a mut Verdict,
}

impl<'a> Context<'a> {
    /// Equal findings, as for the eight equal cards of a node, are one.
    pub fn report(
        &mut self,
        severity: Severity,
        message: impl Into<String>,
        advice: impl Into<String>,
        clues: impl IntoIterator<Item = Clue>,
    ) {
        let finding = Finding::new(self.rule.id, severity, message.into(), &advice.into());
        self.add(Finding { clues: clues.into_iter().collect(), ..finding });
    }

    /// A finding of this rule that rests on the machine's past or peers, for [`Self::add`]. Its `since`
    /// may be set to the earliest time at which it could have been made.
    pub fn about(&self, topic: &str, severity: Severity, message: String, advice: &str) -> Finding {
        let finding = Finding::new(self.rule.id, severity, message, advice);
        Finding { topic: Some(topic.to_owned()), ..finding }
    }

    pub fn add(&mut self, finding: Finding) {
        let is_same = |other: &Finding| other.id == finding.id && other.message == finding.message;
        if !self.verdict.findings.iter().any(is_same) {
            self.verdict.findings.push(finding);
        }
    }

    /// A rule that asks for this runs for each machine, and not once for each configuration.
    pub fn fleet(&self) -> &'a FleetContext<'a> {
        self.machine.own.mark_as_read();
        self.fleet
    }

    /// Whether the host's class says what one of these fields should be, and the host agrees. Its
    /// peers are then no guide.
    pub fn is_as_expected(&self, fields: &[&str]) -> bool {
        let all = self.fleet().classes.iter().flat_map(|class| &class.expectations);
        let mut stated = all.filter(|it| fields.contains(&it.field.as_str())).peekable();
        stated.peek().is_some() && stated.all(|it| super::expect::is_met(self.machine, it))
    }

    pub fn report_unknown(&mut self, message: String) {
        let unchecked = Unchecked { message, command: None };
        if !self.verdict.unchecked.contains(&unchecked) {
            self.verdict.unchecked.push(unchecked);
        }
    }

    /// The first message with this code in the newest dumps.
    pub fn complaint(&self, code: DiagnosticCode) -> Option<&'a str> {
        let mut complaints = self.machine.configuration.runs.iter().flat_map(|run| &run.complaints);
        complaints.find(|(known, _)| *known == code).map(|(_, message)| message.as_str())
    }

    /// Words for a message about a failure, if a later run of the tool worked.
    pub fn in_which_run(&self, tool: Tool) -> &'static str {
        let is_earlier = self.machine.run(tool).is_some_and(|run| run.earlier_failure.is_some());
        if is_earlier { " in an earlier run" } else { "" }
    }

    pub fn has_failed(&self, tool: Tool) -> bool {
        self.machine.has_failed(tool)
    }

    /// Whether the tool's dump is such that what it lacks is really absent.
    pub fn is_whole(&self, tool: Tool) -> bool {
        self.machine.run(tool).is_some_and(|run| run.is_whole)
    }

    /// The GPUs, less those whose every tool has since failed. A host that did not answer has
    /// shown nothing new, so it is judged as it last was.
    pub fn gpus(&self) -> impl Iterator<Item = Component<'a>> + Clone + use<'a> {
        let machine = self.machine;
        machine.gpus().filter(move |gpu| {
            let mut tools = gpu.words(key::SEEN_BY).map(Tool::from_spelling);
            !tools.all(|tool| tool.is_some_and(|tool| machine.has_failed(tool)))
        })
    }

    /// The GPUs in the tool's newest dump.
    pub fn gpus_of(&self, tool: Tool) -> impl Iterator<Item = Component<'a>> + Clone + use<'a> {
        let has_failed = self.has_failed(tool);
        self.gpus().filter(move |gpu| !has_failed && gpu.is_seen_by(tool))
    }

    pub fn platforms(&self) -> &'a [PlatformSummary] {
        self.machine.run(Tool::Clinfo).map_or(&[], |run| &run.platforms)
    }
}

/// Whether the printed target is not the silicon's, and no stack is known to confuse the two.
pub fn is_overridden(gpu: Component) -> bool {
    let chip = gpu.int(key::PCI_DEVICE_ID).and_then(crate::hardware::amd::chip);
    chip.zip(gpu.text(key::ISA)).is_some_and(|(chip, isa)| !chip.is_printed_as(isa))
}

/// Advice made of the sentences that fit the machine.
pub fn sentences<const N: usize>(choices: [(bool, &str); N]) -> String {
    let fitting = choices.into_iter().filter(|(fits, sentence)| *fits && !sentence.is_empty());
    fitting.map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ")
}

pub fn field<T>(device: Component, key: Key<T>) -> Clue {
    Clue::Field(device.position, key.name)
}

pub fn system_field<T>(key: Key<T>) -> Clue {
    Clue::Field(0, key.name)
}
