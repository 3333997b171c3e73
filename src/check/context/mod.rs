//! What a rule sees of a machine, and how it reports.

mod software;
mod symptoms;
mod targets;

use std::sync::Arc;

use jiff::Timestamp;

pub use targets::UsedTarget;

use super::fleet::duplicates::Duplicate;
use super::fleet::peers::Peers;
use super::requests::{self, NextCommand};
use super::site::HostClass;
use super::{Absence, Clue, Finding, RuleId, Severity, Site, Unchecked, Verdict};
use crate::fleet::outliers::Outlier;
use crate::fleet::query::Operator;
use crate::hardware::rocm::Releases;
use crate::hardware::{FullVersion, Version};
use crate::machine::{Component, Machine, PlatformSummary};
use crate::record::{Key, Lookup, PciAddress, Text, Tool, arguments, key};

arguments!(Figure: Version, FullVersion, Releases, PciAddress);

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Judge targets by this release, and not by those that the dump may be from.
    pub rocm: Option<Version>,
    pub cuda: Option<Version>,
    pub ignore: Vec<RuleId>,
    pub site: Arc<Site>,
    /// Decides whether an acceptance has ended, and which incidents are recent.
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
    /// The tools that the whole sweep has stopped running.
    pub dropped_tools: &'a [Tool],
}

pub struct Context<'a> {
    pub machine: &'a Machine,
    pub options: &'a Options,
    /// It is empty for a rule that reads only the configuration.
    pub fleet: &'a FleetContext<'a>,
    /// The rule that is running.
    pub(super) rule: RuleId,
    verdict: &'a mut Verdict,
    /// How many of the findings, from the first, are from rows of known problems.
    known_problems: usize,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        machine: &'a Machine,
        options: &'a Options,
        fleet: &'a FleetContext<'a>,
        verdict: &'a mut Verdict,
    ) -> Self {
        Self { machine, options, fleet, rule: RuleId::KnownBug, verdict, known_problems: 0 }
    }

    pub fn report(
        &mut self,
        severity: Severity,
        message: impl Into<Text>,
        advice: impl Into<Text>,
        clues: impl IntoIterator<Item = Clue>,
    ) -> &mut Finding {
        let finding = Finding::new(self.rule, severity, message, advice);
        self.add(Finding { clues: clues.into_iter().collect(), ..finding })
    }

    /// A finding that rests on the machine's past or peers, for [`Self::add`]. It names the card
    /// that is lost, so it is no symptom to be folded into a cause.
    pub fn about(
        &self,
        topic: &str,
        severity: Severity,
        message: Text,
        advice: impl Into<Text>,
    ) -> Finding {
        let finding = Finding::new(self.rule, severity, message, advice);
        Finding { topic: Some(topic.to_owned()), symptom: None, ..finding }
    }

    /// Equal findings, as for the eight equal cards of a node, are one. A known problem's row says
    /// more of a failure than its rule's code can, so it takes the place of that finding too.
    pub fn add(&mut self, finding: Finding) -> &mut Finding {
        let is_same = |(index, other): (usize, &Finding)| {
            let mut failures = finding.events().filter(|event| event.kind.symptom().is_some());
            let is_refined = index < self.known_problems
                && other.severity >= finding.severity
                && failures.any(|failure| other.events().any(|it| it.text == failure.text));
            other.id == finding.id && (other.message == finding.message || is_refined)
        };
        let index =
            self.verdict.findings.iter().enumerate().position(is_same).unwrap_or_else(|| {
                self.verdict.findings.push(finding.clone());
                self.verdict.findings.len() - 1
            });
        &mut self.verdict.findings[index]
    }

    pub(super) fn end_known_problems(&mut self) {
        self.known_problems = self.verdict.findings.len();
    }

    pub fn ask_for(&self, requests: &[NextCommand]) -> Text {
        requests::ask_for(self.machine, requests)
    }

    /// Whether the host's class says what one of these fields should be, and the host agrees. Its
    /// peers are then no guide.
    pub fn is_as_expected(&self, fields: &[&str]) -> bool {
        let all = self.fleet.classes.iter().flat_map(|class| &class.expectations);
        let mut stated = all.filter(|it| fields.contains(&it.field.as_str())).peekable();
        stated.peek().is_some() && stated.all(|it| super::expect::is_met(self.machine, it))
    }

    /// Whether the host's class gives one of these fields a value, and the host has it. That value
    /// is then the baseline, whatever the host had before. A mere bound would hide a loss above it.
    pub fn is_stated_by_class(&self, fields: &[&str]) -> bool {
        let mut all = self.fleet.classes.iter().flat_map(|class| &class.expectations);
        all.any(|it| fields.contains(&it.field.as_str()) && it.operator == Operator::Equal)
            && self.is_as_expected(fields)
    }

    /// Says what could not be checked, where that keeps the machine from being called healthy.
    pub fn report_gap(&mut self, message: Text) {
        self.verdict.lacks_evidence = true;
        self.report_unknown(message);
    }

    pub fn report_unknown(&mut self, message: Text) {
        let unchecked = Unchecked { message, command: None };
        if !self.verdict.unchecked.contains(&unchecked) {
            self.verdict.unchecked.push(unchecked);
        }
    }

    /// Words for a message about a failure, if a later run of the tool worked.
    pub fn in_which_run(&self, tool: Tool) -> Text {
        let is_earlier = self.machine.run(tool).is_some_and(|run| run.earlier_failure.is_some());
        if is_earlier { " in an earlier run" } else { "" }.into()
    }

    pub fn has_failed(&self, tool: Tool) -> bool {
        self.machine.has_failed(tool)
    }

    /// Whether the tool's dump is such that what it lacks is really absent.
    pub fn is_whole(&self, tool: Tool) -> bool {
        self.machine.run(tool).is_some_and(|run| run.is_whole)
    }

    pub fn gpus(&self) -> impl Iterator<Item = Component<'a>> + Clone + use<'a> {
        self.machine.current_gpus()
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
pub fn sentences<const N: usize>(choices: [(bool, &'static str); N]) -> Text {
    let fitting = choices.into_iter().filter(|(fits, _)| *fits);
    Text::join(fitting.map(|(_, sentence)| Text::from(sentence)), " ")
}

pub fn field<T>(device: Component, key: Key<T>) -> Clue {
    Clue::Field(device.position, key.name)
}

pub fn system_field<T>(key: Key<T>) -> Clue {
    Clue::Field(0, key.name)
}
