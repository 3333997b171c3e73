//! From machines to findings: what is wrong, the lines that show it, and what to try.

mod cards;
mod context;
mod coverage;
mod duplicates;
mod evidence;
mod expect;
mod fleet;
mod peers;
mod rules;
mod runner;
mod site;

use std::sync::Arc;

use jiff::Timestamp;

pub use cards::AffectedCard;
pub use context::Options;
pub use coverage::{grounds, has_whole_run, next_commands, program_failure};
pub use evidence::{Evidence, evidence, observed_line};
pub use expect::{Gate, gate};
pub use fleet::{Absence, Fleet, HostToCheck, check, check_fleet};
pub use rules::{RULES, Rule, RuleId};
pub use site::Site;

use crate::machine;
use crate::record::{DiagnosticCode, group_by, spelled_enum};

spelled_enum! {
    /// Ordered from the least severe to the most.
    #[non_exhaustive]
    pub enum Severity {
        /// Worth knowing, and no fault.
        Note = "note",
        /// Common software will likely fail or misbehave.
        Warning = "warning",
        /// The compute stack does not work.
        Error = "error",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub id: RuleId,
    pub severity: Severity,
    /// Plain text, which may hold names from the dump.
    pub message: String,
    /// gpudb's own words, with commands in backticks.
    pub advice: String,
    pub source: Option<&'static str>,
    pub clues: Vec<Clue>,
    /// What it is about, where it comes from the host's past, peers or class. A finding with
    /// another topic is a new one.
    pub topic: Option<String>,
    /// When the host began to have it, where that is known.
    pub since: Option<Timestamp>,
    /// The reason for which the site file accepts it.
    pub accepted: Option<String>,
    /// The cards that are lost or failing.
    pub cards: Vec<AffectedCard>,
}

impl Finding {
    fn new(id: RuleId, severity: Severity, message: String, advice: &str) -> Self {
        Self {
            id,
            severity,
            message,
            advice: advice.trim().to_owned(),
            source: Rule::of(id).and_then(|rule| rule.sources.first().copied()),
            clues: Vec::new(),
            topic: None,
            since: None,
            accepted: None,
            cards: Vec::new(),
        }
    }

    /// The message, and the reason for which the finding is accepted.
    pub fn full_message(&self) -> String {
        match &self.accepted {
            Some(reason) => format!("{} (accepted: {reason})", self.message),
            None => self.message.clone(),
        }
    }

    /// Whether the host should take no more jobs.
    pub fn calls_for_drain(&self) -> bool {
        self.severity == Severity::Error
            || self.severity == Severity::Warning && self.id.is_about_hardware()
    }
}

/// Where to look for a finding's evidence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Clue {
    /// A field of the machine's component at this position.
    Field(usize, &'static str),
    /// The first line of the machine's unlisted GPU at this place.
    Unlisted(usize),
    Complaint(DiagnosticCode),
    /// The OpenCL platforms of this name, and their counts of devices.
    Platform(String),
    Title,
    Event(machine::Event),
}

impl From<&machine::Event> for Clue {
    fn from(event: &machine::Event) -> Self {
        Self::Event(event.clone())
    }
}

/// Something that the dumps cannot settle.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unchecked {
    pub message: String,
    /// The command whose output would settle it.
    pub command: Option<&'static str>,
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// The most severe first.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    pub absence: Option<Absence>,
    /// Enough hosts are like it for a departure from them to show.
    pub has_peers: bool,
}

impl Verdict {
    /// Whether it has a warning or an error.
    pub fn has_problem(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity > Severity::Note)
    }

    /// The rules that found something, once each.
    pub fn ids(&self) -> Vec<RuleId> {
        let by_rule = group_by(&self.findings, |finding| finding.id);
        by_rule.iter().map(|findings| findings[0].id).collect()
    }
}

/// Something that is equal on several machines, as the places of those machines.
pub struct Folded<'a, T> {
    pub item: &'a T,
    pub machines: Vec<usize>,
}

/// Equal findings as one, the most severe first.
pub fn fold_findings(verdicts: &[Arc<Verdict>]) -> Vec<Folded<'_, Finding>> {
    let mut folded = fold(
        verdicts,
        |verdict| &verdict.findings,
        |finding| {
            (finding.id, finding.severity, &finding.message, &finding.advice, &finding.accepted)
        },
    );
    folded.sort_by_key(|folded| std::cmp::Reverse(folded.item.severity));
    folded
}

pub fn fold_unchecked(verdicts: &[Arc<Verdict>]) -> Vec<Folded<'_, Unchecked>> {
    fold(verdicts, |verdict| &verdict.unchecked, |unchecked| unchecked)
}

fn fold<'a, T, K: std::hash::Hash + Eq>(
    verdicts: &'a [Arc<Verdict>],
    items: impl Fn(&'a Verdict) -> &'a Vec<T>,
    key: impl Fn(&'a T) -> K,
) -> Vec<Folded<'a, T>> {
    let all = verdicts
        .iter()
        .enumerate()
        .flat_map(|(place, verdict)| items(verdict).iter().map(move |item| (place, item)));
    let folded = |equal: Vec<(usize, &'a T)>| Folded {
        item: equal[0].1,
        machines: equal.iter().map(|(place, _)| *place).collect(),
    };
    group_by(all, |(_, item)| key(item)).into_iter().map(folded).collect()
}
