//! From a machine to findings: what is wrong, the lines that show it, and what to try.

mod context;
mod coverage;
mod evidence;
mod expect;
mod rules;

use std::sync::Arc;

pub use context::Options;
pub use coverage::{grounds, has_whole_run, next_commands, program_failure};
pub use evidence::{Evidence, evidence, observed_line};
pub use expect::{Gate, gate};
pub use rules::{RULES, Rule, RuleId};

use crate::machine::{self, Machine};
use crate::record::{DiagnosticCode, spelled_enum};
use context::Context;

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
}

impl Verdict {
    /// The rules that found something, once each.
    pub fn ids(&self) -> Vec<RuleId> {
        let by_rule = machine::group_by(&self.findings, |finding| finding.id);
        by_rule.iter().map(|findings| findings[0].id).collect()
    }
}

/// Checks each machine. Most rules read only what a configuration shares, and run once for it.
pub fn check(machines: &[Machine], options: &Options) -> Vec<Arc<Verdict>> {
    let mut known = rustc_hash::FxHashMap::default();
    let verdict = |machine: &Machine| {
        let shared = known.entry((machine.configuration.id(), machine.own.has_events()));
        shared.or_insert_with(|| SharedVerdict::of(machine, options)).complete(machine, options)
    };
    machines.iter().map(verdict).collect()
}

/// What the rules find on every machine of one configuration.
struct SharedVerdict {
    unranked: Verdict,
    ranked: Arc<Verdict>,
    /// The rules that read a machine's own values, and so must run for each machine.
    own_rules: Vec<&'static Rule>,
}

impl SharedVerdict {
    fn of(machine: &Machine, options: &Options) -> Self {
        let (mut unranked, mut own_rules) = (Verdict::default(), Vec::new());
        for rule in RULES {
            let (findings, unchecked) = (unranked.findings.len(), unranked.unchecked.len());
            if machine.own.are_read_by(|| apply(rule, machine, options, &mut unranked)) {
                unranked.findings.truncate(findings);
                unranked.unchecked.truncate(unchecked);
                own_rules.push(rule);
            }
        }
        unranked.unchecked.extend(coverage::unchecked_tools(machine));
        Self { ranked: Arc::new(rank(unranked.clone(), options)), unranked, own_rules }
    }

    fn complete(&self, machine: &Machine, options: &Options) -> Arc<Verdict> {
        let mut own = Verdict::default();
        self.own_rules.iter().for_each(|rule| apply(rule, machine, options, &mut own));
        if own.findings.is_empty() && own.unchecked.is_empty() {
            return self.ranked.clone();
        }
        let mut verdict = self.unranked.clone();
        verdict.findings.extend(own.findings);
        verdict.unchecked.extend(own.unchecked);
        Arc::new(rank(verdict, options))
    }
}

fn apply(rule: &'static Rule, machine: &Machine, options: &Options, verdict: &mut Verdict) {
    (rule.check)(&mut Context { machine, options, rule, verdict });
}

/// Gives the root cause once, and leaves out what the user ignores.
fn rank(mut verdict: Verdict, options: &Options) -> Verdict {
    let found = verdict.findings.clone();
    let follows_from_another = |finding: &Finding| {
        let follows =
            |rule: &Rule| found.iter().any(|cause| rule.follows_from(cause, finding.severity));
        Rule::of(finding.id).is_some_and(follows)
    };
    verdict
        .findings
        .retain(|finding| !follows_from_another(finding) && !options.ignore.contains(&finding.id));
    verdict.findings.sort_by_key(|finding| {
        (std::cmp::Reverse(finding.severity), RULES.iter().position(|rule| rule.id == finding.id))
    });
    verdict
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
        |finding| (finding.id, finding.severity, &finding.message, &finding.advice),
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
    machine::group_by(all, |(_, item)| key(item)).into_iter().map(folded).collect()
}
