use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::args::HostNaming;
use super::session::{Exit, Session, report_problems};
use crate::ingest::{self, HostText, Outcome};
use crate::record::{Observation, hostlist};
use crate::render::{JsonArray, views};
use crate::{grammar, transcript};

/// Print the typed records as JSON, with no database
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb parse ticket.txt
  rocminfo | gpudb parse - | jq '.dumps[].devices[].isa'
  gpudb parse --explain ticket.txt")]
pub struct ParseArgs {
    /// Files, folders, archives, or `-` for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    naming: HostNaming,

    /// Show what each line became, instead of the records
    #[arg(long)]
    explain: bool,

    /// Exit with 2 if any file is skipped
    #[arg(long)]
    strict: bool,
}

impl ParseArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let mut out = BufWriter::new(io::stdout().lock());
        let write = if self.explain { Self::explain } else { Self::print };
        let exit = write(&self, session, &mut out).and_then(|exit| out.flush().map(|()| exit));
        exit.context("cannot write the output")
    }

    /// Dumps are written as they are read. The other records wait for their turn in the object.
    fn print(&self, session: &Session, out: &mut dyn Write) -> io::Result<Exit> {
        let read = |entry: HostText| {
            let dumps = entry.dumps(false)?;
            let observations = grammar::observe(&transcript::decode(entry.bytes));
            let has_records = !dumps.is_empty() || !observations.is_empty();
            Ok(has_records.then_some((entry.sighted, dumps, observations)))
        };
        let (mut all_companions, mut all_observations) = (Vec::new(), Vec::new());
        let mut array = JsonArray::under("dumps", out);
        let exit = self.each(session, read, |(sighted, mut dumps, observations)| {
            let physical = |line| sighted.lines.as_ref().map_or(line, |map| map.physical(line));
            for dump in &mut dumps {
                dump.source = Some(sighted.source.clone());
                dump.renumber(physical);
            }
            let nameless = sighted.hosts.is_empty().then_some(None);
            for host in sighted.hosts.iter().map(Some).chain(nameless) {
                for dump in &mut dumps {
                    dump.host = host.cloned();
                    if dump.is_companion() {
                        all_companions.push(dump.clone());
                    } else {
                        array.push(dump)?;
                    }
                }
                all_observations.extend(observations.iter().map(|observation| Observation {
                    source: Some(sighted.source.clone()),
                    host: host.cloned(),
                    line: physical(observation.line),
                    ..observation.clone()
                }));
            }
            Ok(!dumps.is_empty())
        })?;
        array.begin_member("companions")?;
        all_companions.iter().try_for_each(|companion| array.push(companion))?;
        array.begin_member("observations")?;
        all_observations.iter().try_for_each(|observation| array.push(observation))?;
        array.finish()?;
        Ok(exit)
    }

    fn explain(&self, session: &Session, out: &mut dyn Write) -> io::Result<Exit> {
        let read = |entry: HostText| {
            let (dumps, sighted) = (entry.dumps(true)?, &entry.sighted);
            let heading = match &sighted.hosts[..] {
                [] => sighted.source.clone(),
                hosts => format!("{} (host {})", sighted.source, hostlist::fold(hosts)),
            };
            let original = transcript::decode(entry.bytes);
            let text = views::explain(&heading, &original, &dumps, sighted.lines.as_ref());
            Ok((!entry.bytes.is_empty() || !dumps.is_empty()).then_some((text, !dumps.is_empty())))
        };
        self.each(session, read, |(text, has_dumps)| {
            out.write_all(text.as_bytes()).map(|()| has_dumps)
        })
    }

    /// `write` says whether its entry held a dump.
    fn each<T: Send>(
        &self,
        session: &Session,
        read: impl Fn(HostText) -> Result<Option<T>> + Sync,
        mut write: impl FnMut(T) -> io::Result<bool>,
    ) -> io::Result<Exit> {
        let (mut problems, mut has_dumps, mut written) = (Vec::new(), false, Ok(()));
        let mut take = |outcome| -> io::Result<()> {
            match outcome {
                Outcome::Entry(entry) => has_dumps |= write(entry)?,
                Outcome::Problem(problem) => problems.push(problem),
            }
            Ok(())
        };
        let naming = self.naming.naming();
        ingest::gather(&self.paths, Some(&session.database), &naming, read, |batch| {
            written = batch.into_iter().try_for_each(&mut take);
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        written?;
        let exit = if has_dumps { Exit::Done } else { Exit::Trouble };
        Ok(exit.max(report_problems(&problems, self.strict)))
    }
}
