//! The top of a report: what a support engineer would otherwise have to ask for.

use super::Report;
use crate::check::Severity;
use crate::fleet::outline;
use crate::machine::Machine;
use crate::record::{Lookup, Role, key, units};
use crate::render::{Block, Document, document, views};

type Fact = (&'static str, String);

/// Its first five lines, in any format, say what the machine is and what is wrong with it.
pub fn opening(report: &Report) -> Document {
    let outliers = report.outliers.filter(|outliers| !outliers.is_empty());
    let outliers = outliers.map(|all| format!("; {}", units::counted(all.len(), "outlier")));
    let verdict =
        views::verdict_line(report.machines, report.verdicts) + &outliers.unwrap_or_default();
    let mut facts = vec![("Verdict", verdict)];
    let title = match report.machines {
        [only] if report.outliers.is_none() => {
            facts.push(("Machine", outline::machine(only)));
            facts.extend(software(only).chain(errors(report)).chain(cause(report)));
            format!("GPU report: {}", only.host)
        }
        all => {
            facts.push(("Machines", outline::fleet(all)));
            let kind = if report.outliers.is_some() { "Fleet" } else { "GPU" };
            format!("{kind} report: {}", units::counted(all.len(), "host"))
        }
    };
    vec![Block::Title(title), Block::Facts(facts)]
}

fn software(machine: &Machine) -> impl Iterator<Item = Fact> {
    let system = machine.system();
    let fields =
        [("System", key::OS), ("Kernel", key::KERNEL_VERSION), ("ROCm", key::ROCM_VERSION)];
    fields.into_iter().filter_map(move |(label, key)| {
        let is_stated = system.words(key::STATED).any(|field| field == key);
        Some((label, format!("{}{}", system.text(key)?, if is_stated { " (stated)" } else { "" })))
    })
}

/// What the user's program and the failed tool said, or else the message that shows the cause.
fn errors(report: &Report) -> Vec<Fact> {
    let program = report.logs.first().and_then(|log| log.error());
    let mut errors: Vec<_> = program.into_iter().chain(report.machines[0].failure()).collect();
    errors.dedup();
    let mut lines = report.evidence.get(&0).and_then(|all| all.first()).into_iter().flatten();
    if errors.is_empty() && cause(report).is_some() {
        let is_logged = |text| report.logs.iter().any(|log| log.has_error_line(text));
        let message = lines.find(|line| line.role == Role::Message && is_logged(&line.text));
        errors.extend(message.map(|line| line.text.as_str()));
    }
    errors.into_iter().map(|error| ("Error", document::without_padding(error))).collect()
}

fn cause(report: &Report) -> Option<Fact> {
    let first = report.verdicts[0].findings.first().filter(|it| it.severity > Severity::Note)?;
    Some(("Likely cause", first.message.clone()))
}
