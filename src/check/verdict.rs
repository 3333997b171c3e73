//! All that is said of one machine, and the one place in which its outcome is decided.

use jiff::Timestamp;

use super::{Finding, Incident, requests};
use crate::known::{RuleId, Severity};
use crate::machine::Machine;
use crate::record::{EventKind, Status, Text, Tool, Vendor, group_by, spelled_enum};

spelled_enum! {
    /// How a machine stands, from the best to the worst.
    #[non_exhaustive]
    pub enum Outcome {
        /// Whole and current evidence shows no failure.
        Healthy = "healthy",
        /// Nothing is against it, but the evidence is cut, old or missing.
        Unverified = "unverified",
        /// Its text shows a failure, or is a ticket, and no cause was found.
        Unexplained = "unexplained",
        /// It has a warning or an error other than `unexplained-failure`.
        Faulty = "faulty",
    }
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// The best explanation of the failure first.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub absence: Option<Absence>,
    /// Enough hosts are like it for a departure from them to show.
    pub has_peers: bool,
    /// It shows a failure that `--ignore` has left out.
    pub has_ignored_failure: bool,
    /// The host used to give evidence that its newest sweep lacks, or printed a doubtful line.
    pub lacks_evidence: bool,
    /// Oldest first, with the excused ones.
    pub incidents: Vec<Incident>,
    /// It has lately had a fault that called for a drain, and is shown to be fit for work again.
    pub is_repaired: bool,
    /// The keys of the site file's acceptances that fit one of its findings.
    pub acceptances: Vec<String>,
}

/// Something that the dumps cannot settle.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unchecked {
    pub message: Text,
    /// The command whose output would settle it.
    pub command: Option<&'static str>,
}

/// Why a host's dumps say nothing of how it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    NeverSeen,
    /// Missing from recent sweeps. The time is when that was first noticed.
    Silent(Timestamp),
    /// Its newest dump is too old to show health, although no sweep is known to have missed it.
    Stale,
    Retired,
}

impl Verdict {
    /// The verdict's words, the page's states and `--healthy` all follow from this.
    pub fn outcome(&self, machine: &Machine) -> Outcome {
        let is_fault = |it: &Finding| it.is_problem() && it.id != RuleId::UnexplainedFailure;
        if self.findings.iter().any(is_fault) {
            Outcome::Faulty
        } else if self.has_problem() || self.has_ignored_failure || machine.reports_a_problem() {
            Outcome::Unexplained
        } else if self.absence.is_none() && !self.lacks_evidence && has_whole_evidence(machine) {
            Outcome::Healthy
        } else {
            Outcome::Unverified
        }
    }

    /// What to run for a ticket that has no warning. A warning's advice has its own commands.
    pub fn next_commands(&self, machine: &Machine) -> Option<Text> {
        let is_open = machine.reports_a_problem() && !self.has_problem();
        requests::next_commands(machine, None).filter(|_| is_open)
    }

    /// The host's incidents, oldest first.
    pub fn incidents(&self) -> impl Iterator<Item = &Incident> {
        self.incidents.iter().filter(|incident| !incident.is_excused)
    }

    /// An incident that took the host out of service, which no sweep since has shown or ended.
    pub fn unproven_repair(&self) -> Option<&Incident> {
        let is_shown = |incident: &Incident| self.findings.iter().any(|it| it.id == incident.id);
        self.incidents.iter().find(|it| it.drains && it.is_active() && !is_shown(it))
    }

    /// For showing only these findings.
    pub fn with_findings(&self, findings: Vec<Finding>) -> Self {
        Self { findings, absence: self.absence, has_peers: self.has_peers, ..Self::default() }
    }

    /// Whether it has a warning or an error.
    pub fn has_problem(&self) -> bool {
        self.reaches(Severity::Warning)
    }

    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= severity)
    }

    /// The rules that found something, once each.
    pub fn ids(&self) -> Vec<RuleId> {
        let by_rule = group_by(&self.findings, |finding| finding.id);
        by_rule.iter().map(|findings| findings[0].id).collect()
    }
}

/// Whether a tool that lists compute devices ran to its end, and nothing else is cut or old.
fn has_whole_evidence(machine: &Machine) -> bool {
    let runs = &machine.configuration.runs;
    runs.iter().any(|run| run.is_whole && run.tool != Some(Tool::Lspci))
        && machine.status() == Status::Complete
        && runs.iter().all(|run| !run.has_old_error_counts)
        && machine.event(EventKind::Overflow).is_none()
}

/// What was read of a machine: `rocminfo`, `part of clinfo`, `the kernel log`.
pub fn grounds(machine: &Machine) -> Vec<String> {
    let tools = machine.configuration.runs.iter().filter_map(|run| {
        let tool = run.tool.filter(|_| {
            run.status != Status::Failed && !run.has_old_error_counts && !run.is_missed
        })?;
        let name = if tool == Tool::HipBanner { "the HIP banner" } else { tool.as_str() };
        Some(if run.is_whole { name.to_owned() } else { format!("part of {name}") })
    });
    let log = machine.event(EventKind::KernelLog).map(|_| "the kernel log".to_owned());
    tools.chain(log).collect()
}

/// Absence proves nothing where rocminfo's output is missing, or either tool's is partial.
pub(super) fn gaps(machine: &Machine) -> Vec<Unchecked> {
    let has_only_other_vendors = machine.gpus().next().is_some()
        && machine.gpus().all(|gpu| gpu.vendor() != Some(Vendor::Amd));
    let is_partial =
        |tool| machine.run(tool).is_some_and(|run| !run.is_whole && run.status != Status::Failed);
    let mut platforms = machine.configuration.runs.iter().flat_map(|run| &run.platforms);
    let is_mac = platforms.any(|platform| platform.name == "Apple");
    let is_rocm_host =
        !has_only_other_vendors && !is_mac && !machine.is_windows() && !machine.is_nvidia_host();
    let gaps = [
        (Tool::Rocminfo, is_rocm_host && machine.run(Tool::Rocminfo).is_none(), "the ROCm stack"),
        (
            Tool::Rocminfo,
            is_rocm_host && is_partial(Tool::Rocminfo),
            "whether a GPU or memory is missing, since the dump is not whole",
        ),
        (
            Tool::Clinfo,
            is_partial(Tool::Clinfo),
            "whether an OpenCL device or feature is missing, since the dump is not whole",
        ),
    ];
    let outdated = machine.configuration.runs.iter().filter(|run| run.has_old_error_counts);
    let outdated = outdated.filter_map(|run| {
        Some((run.tool?, true, "memory errors, since the newest sweeps have no counts of them"))
    });
    let unchecked = |(tool, _, message): (Tool, bool, &'static str)| Unchecked {
        message: message.into(),
        command: Some(tool.as_str()),
    };
    let overflow = machine.event(EventKind::Overflow).map(|_| Unchecked {
        message: "some lines, since the text has more different ones of a sort than are kept"
            .into(),
        command: None,
    });
    let gaps = gaps.into_iter().filter(|(_, is_gap, _)| *is_gap).chain(outdated);
    gaps.map(unchecked).chain(overflow).collect()
}
