//! Which of the machines that some texts show are worth a verdict.

use super::{Options, check};
use crate::machine::{Machine, Sources};
use crate::record::EventKind;

/// A log with no dump cannot show health, so it counts only if it gives a finding.
pub fn is_subject(machine: &Machine) -> bool {
    let has_finding =
        || !check(std::slice::from_ref(machine), &Options::default())[0].findings.is_empty();
    !machine.configuration.runs.is_empty() || machine.reports_a_problem() || has_finding()
}

/// Those of one text. A text that is all about one machine's GPUs gets an answer, if only a
/// request for more.
pub fn subjects(mut machines: Vec<Sources>) -> Vec<Sources> {
    if !matches!(&machines[..], [only] if only.built.machine.event(EventKind::AboutGpus).is_some())
    {
        machines.retain(|sources| is_subject(&sources.built.machine));
    }
    machines
}
