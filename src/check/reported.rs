//! The findings that a report carries along, because its dumps alone would not show them. A node
//! that lost a card has a sound dump of the cards that are left.

use std::cmp::Reverse;

use super::{Confidence, Finding, RuleId, Severity, Verdict};
use crate::machine::Machine;
use crate::record::{Argument, Basis, Event, EventKind};

const ADVICE: &str = "This rests on the host's past, peers or class, which the report's author has. \
    The report's own text has the advice.";

/// What a report restates of a finding.
pub fn reported_event(finding: &Finding) -> Event {
    Event::new(EventKind::ReportedFinding, finding.message.to_string(), Basis::Printed)
        .with("id", finding.id.as_str())
        .with("severity", finding.severity.as_str())
}

/// Adds the findings that the machine's text restates, unless its dumps have given as much.
pub fn add(verdict: &mut Verdict, machine: &Machine, ignore: &[RuleId]) {
    let finding = |event: &Event| {
        let id = RuleId::from_spelling(event.get("id")?)?;
        let severity = Severity::from_spelling(event.get("severity")?)?;
        let finding = Finding::new(id, severity, Argument::Quote.of(&event.value), ADVICE);
        Some(Finding { confidence: Confidence::Certain, symptom: None, explains: &[], ..finding })
    };
    let events = machine.events().iter().filter(|event| event.kind == EventKind::ReportedFinding);
    let is_new = |it: &Finding| {
        !ignore.contains(&it.id)
            && !verdict.findings.iter().any(|own| own.id == it.id && own.severity >= it.severity)
    };
    let reported: Vec<_> = events.filter_map(finding).filter(is_new).collect();
    if !reported.is_empty() {
        verdict.findings.retain(|own| reported.iter().all(|it| it.id != own.id));
        verdict.findings.extend(reported);
        verdict.findings.sort_by_key(|finding| Reverse(finding.severity));
    }
}
