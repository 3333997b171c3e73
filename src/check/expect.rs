//! The node health gate, in which stated expectations, errors, failing hardware and old data count.

use super::{Absence, Clue, Finding, RuleId, Severity, Verdict};
use crate::fleet::query::{Condition, Operator};
use crate::machine::{Component, Machine};
use crate::record::{Argument, Event, Lookup, Status, Value, catalog, key, units};

pub enum Gate {
    Pass,
    /// Its message is one line, fit for a drain reason.
    Fail(Box<Finding>),
    /// Why the text cannot settle it.
    Unsettled(String),
}

impl Gate {
    pub fn failure(&self) -> Option<&Finding> {
        if let Self::Fail(finding) = self { Some(finding) } else { None }
    }
}

pub(super) enum Judgement {
    Met,
    Unmet(String, Option<Clue>),
    Unsettled(String),
}

/// `verdict` is the machine's, and tells whether its dumps are those of a run that just worked.
pub fn gate(machine: &Machine, verdict: &Verdict, expectations: &[Condition]) -> Gate {
    let finding = |message: String, clues, drains| {
        let advice = "Run `gpudb check` on it without `--expect` for the likely cause.";
        let finding =
            Finding::new(RuleId::Expectation, Severity::Error, Argument::Quote.of(message), advice);
        Box::new(Finding { clues, drains: Some(drains), ..finding })
    };
    let drains = verdict.findings.iter().any(Finding::calls_for_drain);
    let fail = |message, clues| Gate::Fail(finding(message, clues, drains));
    let is_old = || format!("not seen since {}", units::day(machine.last_seen));
    match verdict.absence {
        Some(Absence::NeverSeen) => return fail("not in the database".to_owned(), Vec::new()),
        Some(Absence::Silent(_)) => return fail(is_old(), Vec::new()),
        Some(Absence::Retired) => return fail("retired".to_owned(), Vec::new()),
        Some(Absence::Stale) | None => {}
    }
    if let Some(run) = machine.configuration.runs.iter().rfind(|run| run.status == Status::Failed) {
        let subject = run.tool.map_or("the run", |tool| tool.as_str());
        let cause =
            machine.failure().unwrap_or_default().split(": The ").next().unwrap_or_default();
        return fail(
            format!("{subject} failed: {cause}"),
            machine
                .events()
                .iter()
                .filter(|it| it.complaint.is_some_and(|it| it.tool == run.tool))
                .map(Clue::from)
                .collect(),
        );
    }
    let is_failure = |it: &&Finding| {
        it.is_problem() && matches!(it.id, RuleId::RunFailed | RuleId::HostUnreachable)
    };
    if let Some(failure) = verdict.findings.iter().find(is_failure) {
        return fail(failure.message.to_string(), failure.clues.clone());
    }
    let (mut unmet, mut clues, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
    for expectation in expectations {
        match judge(machine, expectation) {
            Judgement::Met => {}
            Judgement::Unmet(found, clue) => {
                unmet.push(format!("{found}, expected {expectation}"));
                clues.extend(clue);
            }
            Judgement::Unsettled(reason) => unsettled.push(reason),
        }
    }
    unmet.extend(verdict.absence.map(|_| is_old()));
    let is_grave = |it: &&Finding| {
        let is_failing = it.id.is_about_hardware()
            || it.id == RuleId::FaultRecurs
            || it.events().any(Event::is_kernels_own);
        it.severity == Severity::Error || it.is_problem() && is_failing
    };
    match verdict.findings.iter().find(is_grave) {
        _ if !unmet.is_empty() => {
            Gate::Fail(finding(unmet.join("; "), clues, drains || verdict.absence.is_none()))
        }
        Some(grave) => fail(format!("{}: {}", grave.id, grave.message), grave.clues.clone()),
        None if let Some(open) = verdict.unproven_repair() => {
            fail(format!("{} is not shown to be over", open.id), Vec::new())
        }
        None if unsettled.is_empty() => Gate::Pass,
        None => Gate::Unsettled(unsettled.join("; ")),
    }
}

pub(super) fn is_met(machine: &Machine, expectation: &Condition) -> bool {
    matches!(judge(machine, expectation), Judgement::Met)
}

pub(super) fn judge(machine: &Machine, expectation: &Condition) -> Judgement {
    let field = expectation.field.as_str();
    let spec = catalog::spec(field);
    let clue = |position| spec.map(|spec| Clue::Field(position, spec.name));
    let is_exact = machine.system().flag(key::GPU_COUNT_EXACT) == Some(true);
    if let Some(value) = machine.field(None, field) {
        return match (field, &*value) {
            (_, Value::Int(least))
                if (field == key::GPU_COUNT || field == key::PHYSICAL_GPU_COUNT)
                    && !is_exact
                    && !is_settled_by_lower_bound(expectation, *least) =>
            {
                Judgement::Unsettled(format!(
                    "the text shows {} but is not whole",
                    units::counted(*least, "GPU")
                ))
            }
            _ if expectation.holds_on(machine.system(), &value) => Judgement::Met,
            _ => Judgement::Unmet(format!("{field} is {}", units::show(field, &value)), clue(0)),
        };
    }
    let gpus: Vec<Component> = machine.gpus().collect();
    let offenders: Vec<_> = gpus
        .iter()
        .filter_map(|gpu| {
            Some((gpu, gpu.by_name(field).filter(|value| !expectation.holds_on(*gpu, value))?))
        })
        .collect();
    let is_host_wide = spec.is_some_and(|spec| spec.scope.is_host_wide());
    match offenders.first() {
        Some((gpu, value)) => {
            let place = match offenders.len() {
                count if count == gpus.len() => String::new(),
                1 => format!(" on {}", gpu.location()),
                count => format!(" on {count} of {} GPUs", gpus.len()),
            };
            Judgement::Unmet(
                format!("{field} is {}{place}", units::show(field, value)),
                clue(gpu.position),
            )
        }
        None if gpus.is_empty() && is_exact && !is_host_wide => {
            Judgement::Unmet(format!("no GPU for {field}"), None)
        }
        None if gpus.is_empty() || gpus.iter().any(|gpu| gpu.by_name(field).is_none()) => {
            Judgement::Unsettled(format!("the text does not give {field}"))
        }
        None if !is_exact || machine.system().int(key::GPU_COUNT) != Some(gpus.len() as u64) => {
            Judgement::Unsettled(format!("the text may not show {field} for every GPU"))
        }
        None => Judgement::Met,
    }
}

/// Whether every count from `least` up gives the same answer.
fn is_settled_by_lower_bound(expectation: &Condition, least: u64) -> bool {
    match expectation.operator {
        Operator::More | Operator::AtLeast => expectation.holds(&Value::Int(least)),
        Operator::Less | Operator::AtMost => !expectation.holds(&Value::Int(least)),
        _ => expectation.wanted.as_int().is_some_and(|wanted| least > wanted),
    }
}
