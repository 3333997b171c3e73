//! What a rule sees of a machine, and how it reports.

mod requests;
mod software;
mod symptoms;
mod targets;

pub use requests::{Request, commands};
pub use targets::{UsedTarget, chip_named, target_named};

use super::{Clue, Finding, Rule, RuleId, Severity, Unchecked, Verdict};
use crate::hardware::Version;
use crate::machine::{Component, Machine, PlatformSummary};
use crate::record::{DiagnosticCode, Key, Lookup, Tool, key};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Judge targets by this release, and not by those that the dump may be from.
    pub rocm: Option<Version>,
    pub cuda: Option<Version>,
    pub ignore: Vec<RuleId>,
}

pub struct Context<'a> {
    pub machine: &'a Machine,
    pub options: &'a Options,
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
        let (id, message) = (self.rule.id, message.into());
        if !self
            .verdict
            .findings
            .iter()
            .any(|finding| finding.id == id && finding.message == message)
        {
            let source = self.rule.sources.first().copied();
            self.verdict.findings.push(Finding {
                id,
                severity,
                message,
                advice: advice.into().trim().to_owned(),
                source,
                clues: clues.into_iter().collect(),
            });
        }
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
