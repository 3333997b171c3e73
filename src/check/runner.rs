//! Runs the rules on one state of a machine.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::context::{Context, FleetContext};
use super::{Clue, Finding, Options, RULES, Rule, RuleId, Verdict, coverage};
use crate::machine::{ConfigurationId, Event, Machine};

/// Most rules read only a machine's configuration and events, which a fleet repeats. Those rules
/// run once for all the machines that share them.
pub struct RuleRunner<'a> {
    options: &'a Options,
    shared: FxHashMap<(ConfigurationId, &'a [Event]), SharedVerdict>,
}

struct SharedVerdict {
    verdict: Verdict,
    /// The rules that read a machine's own values, past or peers, and so must run for each machine.
    own_rules: Vec<&'static Rule>,
}

impl<'a> RuleRunner<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, shared: FxHashMap::default() }
    }

    /// All that the rules find, symptoms included and in no order.
    pub fn run(&mut self, machine: &'a Machine, fleet: &FleetContext) -> Verdict {
        let options = self.options;
        let apply = |rule: &'static Rule, verdict: &mut Verdict| {
            (rule.check)(&mut Context { machine, options, fleet, rule, verdict });
        };
        let key = (machine.configuration.id(), machine.events());
        let shared = self.shared.entry(key).or_insert_with(|| {
            let (mut verdict, mut own_rules) = (Verdict::default(), Vec::new());
            for rule in RULES {
                let (findings, unchecked) = (verdict.findings.len(), verdict.unchecked.len());
                if machine.own.are_read_by(|| apply(rule, &mut verdict)) {
                    verdict.findings.truncate(findings);
                    verdict.unchecked.truncate(unchecked);
                    own_rules.push(rule);
                }
            }
            verdict.unchecked.extend(coverage::unchecked_tools(machine));
            SharedVerdict { verdict, own_rules }
        });
        let mut verdict = shared.verdict.clone();
        shared.own_rules.iter().for_each(|rule| apply(rule, &mut verdict));
        verdict
    }
}

/// Leaves out each symptom whose cause was found. A loss against the past or the peers stays,
/// since it names the card. An outlier needs no note where a finding is about its field.
pub fn drop_symptoms(findings: &mut Vec<Finding>) {
    let is_symptom = |finding: &Finding| {
        let follows =
            |rule: &Rule| findings.iter().any(|cause| rule.follows_from(cause, finding.severity));
        let is_told_by = |other: &Finding| {
            other.id != finding.id && fields(other).any(|it| Some(it) == finding.topic.as_deref())
        };
        finding.topic.is_none() && Rule::of(finding.id).is_some_and(follows)
            || finding.id == RuleId::UnlikePeers && findings.iter().any(is_told_by)
    };
    let mut are_symptoms = findings.iter().map(is_symptom).collect::<Vec<_>>().into_iter();
    findings.retain(|_| are_symptoms.next() == Some(false));
}

fn fields(finding: &Finding) -> impl Iterator<Item = &str> {
    let field = |clue: &Clue| if let Clue::Field(_, name) = *clue { Some(name) } else { None };
    finding.clues.iter().filter_map(field).map(|name| name as &str)
}

/// The most severe first, and within a severity the likeliest cause.
pub fn sort(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| {
        (Reverse(finding.severity), RULES.iter().position(|rule| rule.id == finding.id))
    });
}
