//! The top of a report: what a support engineer would otherwise have to ask for.

use std::cmp::Reverse;

use super::{Log, Report};
use crate::check::{AffectedCard, RuleId, Severity, Verdict};
use crate::fleet::outline;
use crate::machine::{Machine, Run};
use crate::record::{Lookup, group_by, key, units};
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
            facts.extend(cards(report.verdicts[0].as_ref()));
            facts.push(("Machine", outline::machine(only)));
            facts.extend(details(report, 0));
            format!("GPU report: {}", only.host)
        }
        all => {
            facts.push(("Machines", outline::fleet(all)));
            let kind = if report.outliers.is_some() { "Fleet" } else { "GPU" };
            format!("{kind} report: {}", units::counted(all.len(), "host"))
        }
    };
    let top = [Block::Title(title), Block::Facts(facts)];
    top.into_iter().chain(attention(report)).chain(each_machine(report)).collect()
}

/// The hosts of each rule, since a fleet's report may have room for only a few whole findings.
fn attention(report: &Report) -> Document {
    let troubled = report.verdicts.iter().filter(|verdict| verdict.has_problem()).count();
    if report.outliers.is_none() || troubled == 0 {
        return Vec::new();
    }
    let judged = report.machines.iter().zip(report.verdicts);
    let all = judged.flat_map(|(machine, verdict)| {
        verdict.findings.iter().map(|finding| (finding.severity, finding.id, &*machine.host))
    });
    let faults = all.filter(|(severity, ..)| *severity > Severity::Note);
    let mut by_rule = group_by(faults, |(severity, id, _)| (*severity, *id));
    by_rule.sort_by_key(|equal| Reverse(equal[0].0));
    let fact = |equal: &Vec<(Severity, RuleId, &str)>| {
        let hosts = report.lists.line(equal.iter().map(|(.., host)| *host));
        (equal[0].0.as_str(), format!("{} on {hosts}", equal[0].1))
    };
    let all = units::counted(report.machines.len(), "host");
    let heading = Block::Heading(format!("Needs attention: {troubled} of {all}"));
    vec![heading, Block::Facts(by_rule.iter().map(fact).collect())]
}

/// A thread has the reporter's machine, and perhaps those of a few who replied.
fn each_machine(report: &Report) -> Document {
    const MOST_MACHINES: usize = 4;
    if report.outliers.is_some() || !(2..=MOST_MACHINES).contains(&report.machines.len()) {
        return Vec::new();
    }
    let blocks = |(index, machine): (usize, &Machine)| {
        let facts = Some(details(report, index)).filter(|facts| !facts.is_empty())?;
        let facts = cards(&report.verdicts[index]).into_iter().chain(facts).collect();
        Some([Block::Heading(machine.host.clone()), Block::Facts(facts)])
    };
    report.machines.iter().enumerate().filter_map(blocks).flatten().collect()
}

fn details(report: &Report, index: usize) -> Vec<Fact> {
    let software = software(&report.machines[index]);
    software.chain(errors(report, index)).chain(cause(report, index)).collect()
}

/// The cards that are lost or failing, as a vendor's support case asks for them.
pub fn cards(verdict: &Verdict) -> Vec<Fact> {
    /// More than these have a common cause, and the findings list them.
    const MOST_CARDS: usize = 8;
    let faults = verdict.findings.iter().filter(|finding| finding.severity > Severity::Note);
    let all = faults.flat_map(|finding| &finding.cards);
    let by_card = group_by(all, |card| (&card.pci_address, &card.uuid));
    by_card.iter().take(MOST_CARDS).map(|equal| ("Card", describe(equal[0]))).collect()
}

/// `AMD Instinct MI300X, serial 692251001124, ..., at 0000:af:00.0, last seen 2026-03-01`.
fn describe(card: &AffectedCard) -> String {
    let last_seen = card.last_seen.map(units::day);
    let details = [
        ("", &card.product),
        ("serial ", &card.serial),
        ("part number ", &card.part_number),
        ("VBIOS ", &card.vbios_version),
        ("at ", &card.pci_address),
        ("UUID ", &card.uuid),
        ("last seen ", &last_seen),
    ];
    let known = details.iter().filter_map(|(label, it)| Some(format!("{label}{}", it.as_ref()?)));
    let mut known: Vec<_> = known.collect();
    known.extend(card.last_seen.is_none().then(|| "which its peers have".to_owned()));
    known.join(", ")
}

pub fn software(machine: &Machine) -> impl Iterator<Item = Fact> {
    let system = machine.system();
    let fields =
        [("System", key::OS), ("Kernel", key::KERNEL_VERSION), ("ROCm", key::ROCM_VERSION)];
    fields.into_iter().filter_map(move |(label, key)| {
        let is_stated = system.words(key::STATED).any(|field| field == key);
        Some((label, format!("{}{}", system.text(key)?, if is_stated { " (stated)" } else { "" })))
    })
}

/// What the user's program, the first failed tool and the kernel said, as far as the text shows.
pub fn errors(report: &Report, index: usize) -> Vec<Fact> {
    let machine = &report.machines[index];
    let log = report.logs.iter().find(|log| log.host == machine.host);
    let tool = machine.configuration.runs.iter().find_map(Run::failure);
    let evidence = report.evidence.get(&index).and_then(|all| all.first()).into_iter().flatten();
    let mut quoted = evidence.map(|line| line.text.as_str());
    // A healthy card's log has errors too, so it must be one that shows the cause.
    let kernel = quoted.find(|line| log.is_some_and(|log| log.is_kernel_error(line)));
    let kernel = kernel.filter(|_| cause(report, index).is_some());
    let errors = [log.and_then(Log::error), tool, kernel].into_iter().flatten();
    let mut errors: Vec<_> =
        errors.map(|line| ("Error", document::without_padding(line))).collect();
    errors.dedup();
    errors
}

fn cause(report: &Report, index: usize) -> Option<Fact> {
    let first = report.verdicts[index]
        .findings
        .first()
        .filter(|it| it.is_problem() && it.id != RuleId::UnexplainedFailure)?;
    Some(("Likely cause", first.message.to_string()))
}
