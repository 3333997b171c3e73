//! What a rule sees of a machine, and how it reports.

use super::{Clue, Finding, Rule, RuleId, Severity, Unchecked, Verdict};
use crate::hardware::Version;
use crate::hardware::rocm::{self, Releases, Support};
use crate::machine::{Component, Machine, PlatformSummary};
use crate::record::{DiagnosticCode, Key, Lookup, Tool, Vendor, key};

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
                advice: advice.into(),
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

    /// The GPUs that ROCm is used with, or is asked about. OpenCL alone needs no supported target.
    pub fn rocm_gpus(&self) -> Vec<Component<'a>> {
        let is_used =
            |gpu: &Component| gpu.is_seen_by(Tool::Rocminfo) || gpu.is_seen_by(Tool::HipBanner);
        self.gpus()
            .filter(|gpu| {
                gpu.vendor() == Some(Vendor::Amd) && (self.options.rocm.is_some() || is_used(gpu))
            })
            .collect()
    }

    /// Whether rocminfo's newest dump proves that no GPU reached the runtime.
    pub fn has_no_gpu_agent(&self) -> bool {
        (self.is_whole(Tool::Rocminfo) || self.has_failed(Tool::Rocminfo))
            && self.gpus_of(Tool::Rocminfo).next().is_none()
    }

    pub fn platforms(&self) -> &'a [PlatformSummary] {
        self.machine.run(Tool::Clinfo).map_or(&[], |run| &run.platforms)
    }

    pub fn releases(&self) -> Releases {
        self.options
            .rocm
            .map(Releases::named)
            .or_else(|| self.machine.releases())
            .unwrap_or_else(Releases::any)
    }

    /// The best support that a target has in any of the releases in question. It is unknown if
    /// the table is silent on most of them and finds no support in the rest.
    pub fn support(&self, target: &str) -> Option<Support> {
        let releases = self.releases();
        let known: Vec<_> = releases
            .versions()
            .iter()
            .filter_map(|release| rocm::support(target, *release))
            .collect();
        known.iter().min().copied().filter(|best| {
            *best != Support::Unlisted || known.len() * 2 >= releases.versions().len()
        })
    }

    /// The last release that had the target, if the releases in question have dropped it.
    pub fn dropped_after(&self, target: &str) -> Option<Version> {
        let first = *self
            .releases()
            .versions()
            .first()
            .filter(|_| self.support(target) == Some(Support::Unlisted))?;
        rocm::usable_in(target).map(|(release, _)| release).rfind(|release| *release < first)
    }
}

/// Whether the printed target is not the silicon's, and no stack is known to confuse the two.
pub fn is_overridden(gpu: Component) -> bool {
    let chip = gpu.int(key::PCI_DEVICE_ID).and_then(crate::hardware::amd::chip);
    chip.zip(gpu.text(key::ISA)).is_some_and(|(chip, isa)| !chip.is_printed_as(isa))
}

pub fn field<T>(device: Component, key: Key<T>) -> Clue {
    Clue::Field(device.position, key.name)
}

pub fn system_field<T>(key: Key<T>) -> Clue {
    Clue::Field(0, key.name)
}
