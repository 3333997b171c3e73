//! Applies the rows of `data/problems/`.

use super::context::{Context, field, system_field};
use super::{Clue, Finding, failures};
use crate::fleet::query::{Condition, FieldList};
use crate::hardware::FullVersion;
use crate::known::{self, PROBLEMS, Problem, Severity, Sign};
use crate::observe::is_sign;
use crate::record::{Argument, Event, EventKind, Lookup, Symptom, Text, ToText, catalog, key};

pub fn check(context: &mut Context) {
    let mut told: Vec<&str> = Vec::new();
    for problem in PROBLEMS.iter() {
        if !told.contains(&problem.name.as_str())
            && let Some(finding) = finding(context, problem)
        {
            told.push(&problem.name);
            context.add(finding);
        }
    }
    context.end_known_problems();
}

fn finding(context: &Context, problem: &'static Problem) -> Option<Finding> {
    let mut clues = Vec::new();
    for condition in &problem.when {
        clues.extend(evidence_for(context, condition)?);
    }
    let failure = problem.beside.iter().find_map(|symptom| failure(context, *symptom));
    let mut severity = match failure {
        None if !problem.beside.is_empty() => problem.alone?,
        _ => problem.severity,
    };
    if problem.stops_one_card && severity == Severity::Error {
        severity = context.severity_of_lost_card();
    }
    clues.extend(failure);
    let fill =
        |template: &'static str| Text::fill(template, |name| argument(context, &clues, name));
    let finding =
        Finding::new(problem.rule, severity, fill(&problem.message), fill(&problem.advice));
    Some(Finding {
        confidence: problem.confidence,
        source: Some(&problem.source),
        symptom: problem.symptom.or(finding.symptom),
        explains: problem.explains.as_deref().unwrap_or(finding.explains),
        clues,
        ..finding
    })
}

/// `None` if the condition does not hold.
fn evidence_for(context: &Context, condition: &known::Condition) -> Option<Vec<Clue>> {
    let shown = condition.any_of.iter().find_map(|sign| shows(context, sign));
    match condition.is_denied {
        true => shown.is_none().then(Vec::new),
        false => shown,
    }
}

fn shows(context: &Context, sign: &Sign) -> Option<Vec<Clue>> {
    let machine = context.machine;
    let event = |is_it: &dyn Fn(&Event) -> bool| {
        machine.events().iter().find(|it| is_it(it)).map(Clue::from)
    };
    let clue = match sign {
        Sign::Line { pattern, is_repeated, .. } => {
            event(&|it| is_sign(it, pattern) && (it.is_repeated() || !is_repeated))
        }
        // That a person wrote the text is no evidence worth quoting.
        Sign::Event(EventKind::Ticket, _) => return machine.reports_a_problem().then(Vec::new),
        Sign::Event(kind, value) => {
            event(&|it| it.kind == *kind && value.as_ref().is_none_or(|value| *value == it.value))
        }
        Sign::Symptom(symptom) => failure(context, *symptom),
        Sign::Target(targets) => {
            let is_listed = |target: &str| targets.iter().any(|listed| listed == target);
            let card = context.cards().into_iter().find(|card| card.target.is_some_and(is_listed));
            card.map(|card| card.clue)
        }
        Sign::System(name) => {
            context.os().filter(|os| os.starts_with(name)).map(|_| system_field(key::OS))
        }
        Sign::Release(ranges) => {
            context.release().filter(|it| it.is_within(ranges)).map(|_| context.release_clue())
        }
        Sign::Kernel(ranges) => {
            let kernel = FullVersion::parse(context.kernel()?).filter(|it| it.is_within(ranges));
            kernel.map(|_| system_field(key::KERNEL_VERSION))
        }
        Sign::Field(text) => {
            let condition = Condition::parse(text, &FieldList::of([])).expect("a test parses it");
            let name = catalog::spec(&condition.field)?.name;
            let mut components = machine.components();
            let holder =
                components.find(|it| it.by_name(name).is_some_and(|it| condition.holds(it)));
            holder.map(|it| Clue::Field(it.position, name))
        }
        Sign::Dkms => context.dkms(),
        Sign::Wsl => context.wsl(),
        Sign::FailedStart => context.failed_start(),
        Sign::OwnBuild => return context.has_own_build().then(Vec::new),
        Sign::Nvidia => return machine.is_nvidia_host().then(Vec::new),
        Sign::GpuListed => {
            let gpu = context.gpus().next().filter(|_| machine.lists_amd_gpu());
            gpu.map(|gpu| field(gpu, key::NAME))
        }
    };
    Some(vec![clue?])
}

fn failure(context: &Context, symptom: Symptom) -> Option<Clue> {
    let mut all = failures(context.machine).into_iter();
    all.find(|event| event.kind.symptom() == Some(symptom)).map(Clue::from)
}

/// A hole of a row's text: a named group of one of its lines, or else a fact of the machine.
fn argument(context: &Context, clues: &[Clue], name: &str) -> Option<Text> {
    let mut events =
        clues.iter().filter_map(|it| if let Clue::Event(it) = it { Some(it) } else { None });
    if let Some(caught) = events.clone().find_map(|event| event.get(name)) {
        return Some(Argument::Quote.of(caught));
    }
    let target = || {
        context.used_targets().first().map(|it| it.name).or_else(|| context.cards().first()?.target)
    };
    Some(match name {
        "value" => events.next()?.value.to_text(),
        "target" => target().map_or("this GPU".into(), |target| target.to_text()),
        "kernel" => context.kernel()?.to_text(),
        "release" => context.release()?.to_text(),
        "system" => context.os()?.to_text(),
        _ => None?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_gives_its_problem() {
        let mut wrong = Vec::new();
        for problem in PROBLEMS.iter() {
            let machines = crate::diagnose(&problem.example).unwrap().machines;
            let findings: Vec<_> = machines.iter().flat_map(|it| &it.findings).collect();
            let is_it = |it: &&crate::ReportedFinding| {
                let is_filled = |template: &str, text: &str| {
                    let mut fixed = template.split(['{', '}']).step_by(2);
                    fixed.all(|words| text.contains(words)) && !text.contains('{')
                };
                it.id == problem.rule.as_str()
                    && is_filled(&problem.message, &it.message)
                    && is_filled(&problem.advice, &it.advice)
            };
            if !findings.iter().any(is_it) || !problem.source.starts_with("https://") {
                wrong.push((
                    &problem.name,
                    findings.iter().map(|it| it.message.clone()).collect::<Vec<_>>(),
                ));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
