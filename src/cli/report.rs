use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::args::{Judging, MachineArgs};
use super::evidence::{gather_evidence, witnesses};
use super::session::{Exit, Session};
use crate::check;
use crate::fleet::compare::{self, Side};
use crate::fleet::{outliers, summary};
use crate::machine::{self, Machine};
use crate::record::hostlist;
use crate::render::report::{self, Excerpt, Redactor, ReportFormat};

/// Write a document to attach to a ticket; with no machine, one on the fleet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb report ticket.txt > ticket.md
  gpudb report n23 --against n22 --no-redact --format jira
  gpudb report -o fleet.html")]
pub struct ReportArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// How to write it [default: by the extension of --output, else md]
    #[arg(long, short, value_enum)]
    format: Option<ReportFormat>,

    /// Write to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Add the differences from this working machine
    #[arg(long, value_name = "MACHINE")]
    against: Option<String>,

    /// Leave nothing out to fit a ticket's size limit
    #[arg(long)]
    full: bool,

    /// Replace names, paths and UUIDs with stand-ins [default unless it is on the fleet]
    #[arg(long, overrides_with = "no_redact")]
    redact: bool,

    /// Keep names, paths and UUIDs, as a vendor needs them
    #[arg(long)]
    no_redact: bool,

    #[command(flatten)]
    judging: Judging,
}

impl ReportArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        file.map_or(Ok(()), |file| self.refuse_to_overwrite_input(session, file))?;
        let by_extension = || ReportFormat::from_str(file?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_extension).unwrap_or(ReportFormat::Md);
        let text = self.write(session, format)?;
        match file {
            Some(file) => fs::write(file, text).with_context(|| file.display().to_string())?,
            None => session.out.extend(text.bytes()),
        }
        Ok(Exit::Done)
    }

    fn refuse_to_overwrite_input(&self, session: &Session, file: &Path) -> Result<()> {
        let machines = self.machines.names.iter().chain(&self.against);
        let named = machines.map(|name| Path::new(name.strip_prefix("file:").unwrap_or(name)));
        let mut inputs = named.chain([&*session.database]).flat_map(Path::canonicalize);
        ensure!(
            !file.canonicalize().is_ok_and(|file| inputs.any(|input| input == file)),
            "{} is what the report is made from; name another file with -o",
            file.display()
        );
        Ok(())
    }

    fn write(&self, session: &Session, format: ReportFormat) -> Result<String> {
        let is_fleet = self.machines.names.is_empty();
        let group = self.machines.select_some(session)?;
        let working = self.against.as_ref().map(|name| session.selector.one(name)).transpose()?;

        let mut redactor = Redactor::new(self.redact || !is_fleet && !self.no_redact);
        let machines = redactor.machines(&group.machines);
        let working = working.map(|working| redactor.machines(&working.machines));
        let verdicts = check::check(&machines, &self.judging.options());
        let quoted = witnesses(&verdicts, format == ReportFormat::Json);
        let mut evidence = gather_evidence(session, &group, &verdicts, &quoted)?;
        evidence.values_mut().flatten().flatten().for_each(|line| redactor.evidence(line));

        let mut carried = BTreeSet::new();
        if !(is_fleet && format == ReportFormat::Html) {
            carried.extend(examples(&machines).into_iter().chain(witnesses(&verdicts, false)));
        }
        let carried = Vec::from_iter(carried);
        let excerpts =
            session.selector.map_sources(&group, &carried, |_, sources| Excerpt::all(&sources))?;
        let mut excerpts: Vec<_> = excerpts.into_iter().flatten().collect();
        excerpts.iter_mut().for_each(|excerpt| excerpt.redact(&mut redactor));

        let name = |all: &[Machine]| hostlist::fold(all.iter().map(|machine| &machine.host));
        let working =
            working.map(|all| (name(&machines), format!("{} (working)", name(&all)), all));
        let comparison = working.as_ref().map(|(own_name, name, working)| {
            let own = Side { name: own_name, machines: &machines };
            compare::compare(&[own, Side { name, machines: working }], false)
        });
        let outliers = is_fleet.then(|| outliers::survey(&machines).outliers);
        let report = report::Report {
            machines: &machines,
            verdicts: &verdicts,
            evidence: &evidence,
            excerpts: &excerpts,
            outliers: outliers.as_deref(),
            comparison: comparison.as_ref(),
            stand_ins: redactor.count(),
        };
        report.write(format, self.full)
    }
}

/// The place of one machine of each configuration, and of each kind of failure.
fn examples(machines: &[Machine]) -> Vec<usize> {
    let summary = summary::summarise(machines);
    let failures = machine::by_configuration(summary.failed.iter().copied());
    let firsts =
        summary.blocks.iter().map(|block| &block.machines).chain(&failures).map(|alike| alike[0]);
    firsts.filter_map(|first| machines.element_offset(first)).collect()
}
