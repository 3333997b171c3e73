use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::args::{self, Judging, MachineArgs, Output};
use super::evidence::GroupOriginals;
use super::session::{Exit, Session};
use crate::check::{self, Gate, RULES, Rule, RuleId, Severity, Verdict};
use crate::machine::{self, Condition};
use crate::record::hostlist;
use crate::render::report::{Quoting, gather_evidence};
use crate::render::views::{FindingList, RuleList};
use crate::render::{Format, printable};
use crate::select::{Group, Subjects};

/// Say what is wrong, the lines that show it, and what to try
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 no warning or error; 1 some; 2 no dump, or one that cannot settle --expect.

Examples:
  gpudb check ticket.txt
  gpudb check rocminfo.txt clinfo.txt --host t4821
  gpudb check --rocm 7.2
  rocminfo 2>&1 | gpudb check - --expect gpu_count=8,isa=gfx942
  gpudb check --explain kfd-permission")]
pub struct CheckArgs {
    #[command(flatten)]
    machines: MachineArgs,

    #[command(flatten)]
    judging: Judging,

    /// The least severity that gives exit status 1
    #[arg(long, value_enum, default_value = "warning", value_name = "SEVERITY")]
    fail_on: Threshold,

    /// Test only these conditions and that the run worked; a device's field must hold for every GPU
    #[arg(long, value_name = "FIELD=VALUE,...")]
    expect: Vec<String>,

    /// Explain a rule, or `all`
    #[arg(long, value_name = "ID", conflicts_with_all = ["machines", "expect"])]
    explain: Option<String>,

    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Error,
    Warning,
}

impl CheckArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        if let Some(id) = &self.explain {
            return explain(session, id, self.output.format);
        }
        let group = self.machines.select_some(session, Subjects::Judged)?;
        if !self.expect.is_empty() {
            return self.gate(session, &group);
        }
        let verdicts = check::check(&group.machines, &self.judging.options());
        self.show(session, &group, &verdicts)?;
        let least = match self.fail_on {
            Threshold::Error => Severity::Error,
            Threshold::Warning => Severity::Warning,
        };
        let has_failed = verdicts
            .iter()
            .flat_map(|verdict| &verdict.findings)
            .any(|finding| finding.severity >= least);
        Ok(if has_failed { Exit::Found } else { Exit::Done })
    }

    fn show(&self, session: &mut Session, group: &Group, verdicts: &[Arc<Verdict>]) -> Result<()> {
        let format = self.output.format;
        let quoting = match format {
            Format::Json | Format::Csv => Quoting::EveryMachine,
            Format::Table | Format::Md => Quoting::FirstMachine { findings: usize::MAX },
            Format::Hostlist => Quoting::FirstMachine { findings: 0 },
        };
        let originals = GroupOriginals { selector: &session.selector, group };
        let evidence = gather_evidence(&originals, verdicts, quoting)?;
        let list = FindingList { machines: &group.machines, verdicts, evidence: &evidence };
        if !matches!(format, Format::Table | Format::Md) {
            list.unchecked()
                .into_iter()
                .for_each(|sentence| session.selector.note(format!("not checked: {sentence}")));
        }
        session.show(&list, format)
    }

    fn gate(&self, session: &mut Session, group: &Group) -> Result<Exit> {
        let fields = args::fields_of(&group.machines);
        let texts = self.expect.iter().flat_map(|list| split_conditions(list));
        let expectations =
            texts.map(|text| Condition::parse(&text, &fields)).collect::<Result<Vec<_>>>()?;
        let gates: Vec<_> =
            group.machines.iter().map(|machine| check::gate(machine, &expectations)).collect();
        // A line for each reason, under its hosts where there are several.
        let lines = |reason: fn(&Gate) -> Option<&str>| -> Vec<String> {
            let reasons = group
                .machines
                .iter()
                .zip(&gates)
                .filter_map(|(machine, gate)| Some((&machine.host, reason(gate)?)));
            let line = |equal: Vec<(&String, &str)>| match group.machines.len() {
                1 => equal[0].1.to_owned(),
                _ => format!(
                    "{}: {}",
                    hostlist::fold(equal.iter().map(|(host, _)| host)),
                    equal[0].1
                ),
            };
            machine::group_by(reasons, |(_, reason)| *reason).into_iter().map(line).collect()
        };
        let failures = lines(|gate| gate.failure().map(|finding| finding.message.as_str()));
        let doubts =
            lines(|gate| if let Gate::Unsettled(reason) = gate { Some(reason) } else { None });
        doubts.iter().for_each(|doubt| session.selector.note(format!("cannot tell: {doubt}")));
        if self.output.format == Format::Table {
            failures
                .iter()
                .for_each(|line| session.out.extend(format!("{}\n", printable(line)).bytes()));
        } else {
            let verdict = |gate: &Gate| {
                Arc::new(Verdict {
                    findings: gate.failure().cloned().into_iter().collect(),
                    unchecked: Vec::new(),
                })
            };
            self.show(session, group, &gates.iter().map(verdict).collect::<Vec<_>>())?;
        }
        Ok(match (failures.is_empty(), doubts.is_empty()) {
            (false, _) => Exit::Found,
            (true, false) => Exit::Trouble,
            (true, true) => Exit::Done,
        })
    }
}

/// Splits at commas, but `isa=gfx942,model~Radeon, Inc` is two conditions: a piece with no
/// operator belongs to the value before it.
fn split_conditions(list: &str) -> Vec<String> {
    let pieces: Vec<_> = list.split(',').collect();
    pieces
        .chunk_by(|_, next| !next.contains(['=', '<', '>', '~']))
        .map(|pieces| pieces.join(","))
        .collect()
}

fn explain(session: &mut Session, id: &str, format: Format) -> Result<Exit> {
    let unknown = || {
        anyhow!(
            "no rule is named `{id}`{}; `--explain all` lists them",
            machine::suggest(id, RULES.iter().map(|rule| rule.id.as_str()))
        )
    };
    let rules = if id == "all" {
        RULES
    } else {
        std::slice::from_ref(RuleId::from_spelling(id).and_then(Rule::of).ok_or_else(unknown)?)
    };
    session.show(&RuleList(rules), format)?;
    Ok(Exit::Done)
}
