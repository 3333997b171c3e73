//! `unexplained-failure`: a failure that gpudb does not know is still a failure.

use super::{Clue, Finding, Verdict, requests};
use crate::known::{Confidence, RuleId, Severity};
use crate::machine::Machine;
use crate::record::{Argument, Basis, Event, EventKind, Status, Symptom, Text, group_by, text};

/// The quote is part of a sentence, and the evidence has the rest of the line.
const LONGEST_QUOTE: usize = 160;
const MOST_LINES: usize = 4;

/// The events that show the machine to fail, the most telling first.
pub fn failures(machine: &Machine) -> Vec<&Event> {
    let counts = |event: &&Event| match (event.kind, event.complaint) {
        // Old versions of rocminfo complain of the module or the group, and then list the GPU.
        (_, Some(complaint)) => machine.configuration.runs.iter().any(|run| {
            run.tool == complaint.tool
                && (run.status == Status::Failed || run.earlier_failure.is_some())
        }),
        // Users' programs fault on sound nodes every day.
        (EventKind::ProgramFault, _) => machine.is_ticket,
        // amd-smi and rocm-smi say this under WSL and in containers, beside a GPU that works.
        (EventKind::ModuleAbsent, _) => !machine.lists_amd_gpu(),
        (EventKind::DkmsFailed | EventKind::DkmsIncomplete, _) => {
            machine.is_ticket || machine.event(EventKind::OtherDkmsBuild).is_none()
        }
        _ => true,
    };
    let all = machine.events().iter().filter(|event| event.kind.symptom().is_some());
    let mut failures: Vec<_> = all.filter(counts).collect();
    failures.sort_by_key(|event| (vagueness(event), event.basis));
    failures
}

impl Verdict {
    /// What to run if the findings' advice does not help, unless that advice asks for the same.
    pub fn further_commands(&self, machine: &Machine) -> Option<Text> {
        let commands = requests::next_commands(machine, failures(machine).first().copied())?;
        let is_asked =
            |finding: &Finding| finding.advice.to_string().contains(&commands.to_string());
        (!self.findings.iter().any(is_asked)).then_some(commands)
    }
}

/// The last line of a traceback says more than its head, and a status code more than `Aborted`.
fn vagueness(event: &Event) -> u8 {
    match event.kind {
        EventKind::UnknownTraceback => 6,
        _ if event.get("vague").is_some() => 5,
        EventKind::UnknownCrash | EventKind::Segfault => 4,
        EventKind::UnknownError => 3,
        EventKind::UnknownDriverError | EventKind::ProgramFault => 2,
        kind => u8::from(kind.is_unknown()),
    }
}

/// One finding for the driver's lines and one for the programs', since either may have nothing to
/// do with the other.
pub(super) fn findings(machine: &Machine, failures: &[&Event]) -> Vec<Finding> {
    let is_drivers = |event: &Event| event.kind.symptom() == Some(Symptom::DriverTrouble);
    let finding = |lines: Vec<&Event>| {
        let first = lines[0];
        let quote = Argument::Quote.of(shortened(first));
        let message = match is_drivers(first) {
            true if first.is_kernels_own() => text!("the kernel reports: {quote}", quote),
            true => text!("the driver reports trouble that gpudb does not know: {quote}", quote),
            false => text!("no cause was found for: {quote}", quote),
        };
        let advice = requests::for_failure(machine, first);
        let is_stated = first.basis == Basis::Stated;
        Finding {
            confidence: if is_stated { Confidence::Likely } else { Confidence::Certain },
            clues: lines.iter().copied().take(MOST_LINES).map(Clue::from).collect(),
            ..Finding::new(RuleId::UnexplainedFailure, Severity::Warning, message, advice)
        }
    };
    group_by(failures.iter().copied(), |event| is_drivers(event)).into_iter().map(finding).collect()
}

/// The note on lines that have a word of alarm and no known shape.
pub(super) fn doubt(machine: &Machine) -> Option<Finding> {
    let lines = machine.events().iter().filter(|event| event.kind == EventKind::Alarm);
    let clues: Vec<_> = lines.take(MOST_LINES).map(Clue::from).collect();
    let message = "a line that gpudb does not know may tell of a failure";
    let advice = "If it is harmless, a `[[message]]` in the site file can say so.";
    let note = Finding::new(RuleId::UnexplainedFailure, Severity::Note, message, advice);
    (!clues.is_empty()).then_some(Finding { clues, ..note })
}

/// Whole words, so that redaction still knows a path. They begin at the message if that is far in.
fn shortened(event: &Event) -> String {
    let quote = event.quote();
    if quote.len() <= LONGEST_QUOTE {
        return quote.to_owned();
    }
    let lead = event.text.get(..event.matched.start).filter(|lead| lead.len() > LONGEST_QUOTE / 2);
    let start = lead.and_then(|lead| lead.rfind(' '));
    let rest = start.map_or(quote, |start| event.text[start..].trim_start());
    let end = rest[..rest.floor_char_boundary(LONGEST_QUOTE)]
        .rfind(' ')
        .filter(|_| rest.len() > LONGEST_QUOTE);
    let (before, after) = (start.map_or("", |_| "... "), end.map_or("", |_| " ..."));
    format!("{before}{}{after}", &rest[..end.unwrap_or(rest.len())])
}
