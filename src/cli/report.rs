use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;
use same_file::Handle;
use walkdir::WalkDir;

use super::args::{MachineArgs, RuleArgs};
use super::evidence::GroupOriginals;
use super::session::{Exit, Session};

use crate::input::STDIN;
use crate::render::report::{ReportFormat, ReportRequest};
use crate::select::Subjects;

/// Write a document to attach to a ticket; with no machine, one on the fleet
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb report ticket.txt > ticket.md
  gpudb report ticket.txt --brief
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

    /// Write only a reply of at most 30 lines: the error, its cause, the fix and what to send
    #[arg(long, conflicts_with_all = ["full", "against"])]
    brief: bool,

    /// Leave nothing out to fit a size limit
    #[arg(long)]
    full: bool,

    /// Replace names, paths and UUIDs with stand-ins [default unless it is on the fleet]
    #[arg(long, overrides_with = "no_redact")]
    redact: bool,

    /// Keep names, paths and UUIDs, as a vendor needs them
    #[arg(long)]
    no_redact: bool,

    #[command(flatten)]
    rules: RuleArgs,
}

impl ReportArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let file = self.output.as_deref().filter(|path| *path != Path::new("-"));
        file.map_or(Ok(()), |file| self.refuse_to_overwrite_input(session, file))?;
        let by_extension = || ReportFormat::from_str(file?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_extension).unwrap_or(ReportFormat::Md);
        ensure!(
            !self.brief || format != ReportFormat::Json,
            "--brief is for people, and has no JSON"
        );
        ensure!(
            !self.brief || !self.machines.names.is_empty(),
            "--brief replies to one ticket; name its file or its host"
        );
        let text = self.write(session, format)?;
        match file {
            Some(file) => fs::write(file, text).with_context(|| file.display().to_string())?,
            None => session.out.extend(text.bytes()),
        }
        Ok(Exit::Done)
    }

    /// It goes by the file and not by its name, since links and `< FILE` give a file other names.
    fn refuse_to_overwrite_input(&self, session: &Session, file: &Path) -> Result<()> {
        // Opening a pipe would wait, and writing to one destroys nothing.
        let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let Some(output) = open(file) else { return Ok(()) };
        let is_output = |path: &Path| open(path).is_some_and(|input| input == output);
        ensure!(
            !is_output(&session.database),
            "{} is the database; name another file with -o",
            file.display()
        );
        ensure!(
            !session.site_file().is_some_and(|site| is_output(&site)),
            "{} is the site file; name another file with -o",
            file.display()
        );
        let reads_output = |name: &String| match name.strip_prefix("file:").unwrap_or(name) {
            STDIN => Handle::stdin().is_ok_and(|input| input == output),
            path => {
                let mut entries = WalkDir::new(path).follow_links(true).into_iter().flatten();
                entries.any(|entry| is_output(entry.path()))
            }
        };
        ensure!(
            !self.machines.names.iter().chain(&self.against).any(reads_output),
            "{} is what the report is made from; name another file with -o",
            file.display()
        );
        Ok(())
    }

    fn write(&self, session: &Session, format: ReportFormat) -> Result<String> {
        let is_fleet = self.machines.names.is_empty();
        let group = self.machines.select_some(session, Subjects::Judged)?;
        let working = self.against.as_ref().map(|name| session.selector.one(name)).transpose()?;
        let options = self.rules.options(session)?;
        let verdicts = session.selector.verdicts(&group, &options)?;
        let changes = match format {
            ReportFormat::Html if is_fleet => session.selector.changes(&group, Timestamp::MIN)?,
            _ => Vec::new(),
        };
        let request = ReportRequest {
            machines: &group.machines,
            verdicts: &verdicts,
            changes: &changes,
            earlier_incidents: &session.selector.incidents_elsewhere(&group)?,
            now: options.now,
            against: working.as_ref().map(|working| &working.machines[..]),
            is_fleet,
            format,
            is_redacted: self.redact || !is_fleet && !self.no_redact,
            is_full: self.full,
            is_brief: self.brief,
        };
        request.write(&GroupOriginals { selector: &session.selector, group: &group })
    }
}
