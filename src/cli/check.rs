use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};

use jiff::Timestamp;

use super::args::{MachineArgs, RuleArgs};
use super::evidence::evidence_for;
use super::formats::CheckFormat;
use super::gate::Gates;
use super::news;
use super::session::{Exit, Session};
use crate::check::{Finding, RULES, RuleId, Severity, Verdict};
use crate::fleet::query::suggest;
use crate::machine::Machine;
use crate::render::views::{FindingList, NewFindings, RuleList};
use crate::render::{Block, Format, HostLists, monitoring};
use crate::replay;
use crate::select::{Group, Subjects};

/// Say what is wrong, the lines that show it, and what to try
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 no warning or error; 1 some; 2 no dump, or one that cannot settle --expect.

Examples:
  gpudb check ticket.txt
  gpudb check rocminfo.txt clinfo.txt --host t4821
  gpudb check --rocm 7.2
  gpudb check --new
  gpudb check --format slurm
  rocminfo 2>&1 | gpudb check - --expect gpu_count=8,isa=gfx942
  gpudb check --explain kfd-permission")]
pub struct CheckArgs {
    #[command(flatten)]
    machines: MachineArgs,

    #[command(flatten)]
    rules: RuleArgs,

    /// The least severity that gives exit status 1
    #[arg(long, value_enum, default_value = "warning", value_name = "SEVERITY")]
    fail_on: Threshold,

    /// Pass only a host that meets these conditions, and has no error, failing hardware or old data
    #[arg(long, value_name = "FIELD=VALUE,...")]
    expect: Vec<String>,

    /// Only the findings that began at this date or time or later, or in the last 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = replay::parse_since, conflicts_with = "expect")]
    since: Option<replay::Since>,

    /// Only the incidents that have begun or ended since the last --new, which it remembers
    #[arg(long, conflicts_with_all = ["expect", "since", "explain", "rocm", "cuda"])]
    new: bool,

    /// Explain a rule, or `all`
    #[arg(long, value_name = "ID", conflicts_with_all = ["machines", "expect"])]
    explain: Option<String>,

    /// How to print the result
    #[arg(long, short, value_enum, default_value = "table")]
    format: CheckFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Error,
    Warning,
}

impl CheckArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        if let Some(id) = &self.explain {
            let CheckFormat::Common(format) = self.format else {
                bail!("--explain has no such format; try table, md or json");
            };
            return explain(session, id, format);
        }
        let group = self.machines.select_some(session, Subjects::Judged)?;
        let options = self.rules.options(session)?;
        let mut verdicts = session.selector.verdicts(&group, &options)?;
        let subjects = (&group, self.machines.is_fleet());
        if !self.expect.is_empty() {
            return self.gate(session, &group, &verdicts);
        } else if self.new {
            let CheckFormat::Common(format) = self.format else {
                bail!("--new has no such format, since Slurm and Prometheus need the whole state");
            };
            verdicts = news::announce(session, subjects, &verdicts, &options, format)?;
        } else {
            if let Some(since) = self.since.map(|since| since.time(session.now())) {
                let judged = group.machines.iter().zip(&verdicts);
                verdicts =
                    judged.map(|(machine, verdict)| begun_since(machine, verdict, since)).collect();
            } else if matches!(self.format, CheckFormat::Common(_)) {
                let remarks = news::remarks(session, subjects, &verdicts)?;
                remarks.into_iter().for_each(|remark| session.selector.note(remark));
            }
            self.show(session, &group, &verdicts)?;
        }
        let least = match self.fail_on {
            Threshold::Error => Severity::Error,
            Threshold::Warning => Severity::Warning,
        };
        let has_failed = verdicts.iter().any(|verdict| verdict.reaches(least));
        Ok(if has_failed { Exit::Found } else { Exit::Done })
    }

    fn show(&self, session: &mut Session, group: &Group, verdicts: &[Arc<Verdict>]) -> Result<()> {
        let format = match self.format {
            CheckFormat::Common(format) => format,
            CheckFormat::Slurm => {
                let swept = match group.is_stored() {
                    true => session.selector.activity()?.swept_hosts(),
                    false => group.machines.len(),
                };
                let max_drain = session.site()?.max_drain(swept);
                let script = monitoring::slurm_script(&group.machines, verdicts, max_drain);
                script.remarks.into_iter().for_each(|remark| session.selector.note(remark));
                return Ok(session.out.write_all(script.commands.as_bytes())?);
            }
            CheckFormat::Prometheus => {
                let metrics = monitoring::metrics(&group.machines, verdicts);
                return Ok(session.out.write_all(metrics.as_bytes())?);
            }
        };
        let evidence = evidence_for(&session.selector, group, verdicts, format)?;
        let list = FindingList { machines: &group.machines, verdicts, evidence: &evidence };
        if !matches!(format, Format::Table | Format::Md) {
            list.unchecked(&HostLists::default())
                .into_iter()
                .for_each(|sentence| session.selector.note(format!("not checked: {sentence}")));
        }
        match self.since.map(|since| since.time(session.now())) {
            Some(since) => session.show(&NewFindings { list, since }, format),
            None => session.show(&list, format),
        }
    }

    fn gate(
        &self,
        session: &mut Session,
        group: &Group,
        verdicts: &[Arc<Verdict>],
    ) -> Result<Exit> {
        let gates = Gates::new(&group.machines, verdicts, &self.expect)?;
        if self.format == CheckFormat::Common(Format::Table) {
            let lines = Some(gates.failures()).filter(|lines| !lines.is_empty());
            session.show_document(&Vec::from_iter(lines.map(Block::Lines)), Format::Table)?;
        } else {
            self.show(session, group, &gates.verdicts(verdicts))?;
        }
        Ok(gates.finish(session))
    }
}

/// A finding with no known beginning is taken to have begun with the host's newest dump.
fn begun_since(machine: &Machine, verdict: &Verdict, since: Timestamp) -> Arc<Verdict> {
    let is_new = |finding: &&Finding| finding.since.unwrap_or(machine.last_seen) >= since;
    let findings = verdict.findings.iter().filter(is_new).cloned().collect();
    Arc::new(verdict.with_findings(findings))
}

fn explain(session: &mut Session, id: &str, format: Format) -> Result<Exit> {
    let unknown = || {
        anyhow!(
            "no rule is named `{id}`{}; `--explain all` lists them",
            suggest(id, RULES.iter().map(|rule| rule.id.as_str()))
        )
    };
    let rules = if id == "all" {
        &RULES[..]
    } else {
        std::slice::from_ref(RuleId::from_spelling(id).map(RuleId::rule).ok_or_else(unknown)?)
    };
    session.show(&RuleList(rules), format)?;
    Ok(Exit::Done)
}
