use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::args::HostNaming;
use super::session::{Exit, Session, report_problems};
use crate::ingest::{self, HostText, Outcome, Share, Sighted};
use crate::read::{Contents, name_in_thread};
use crate::record::{Dump, Event, hostlist};
use crate::render::{JsonArray, views};
use crate::transcript;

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
        let read = |text: HostText| {
            let contents = text.read(false)?;
            Ok((!contents.is_empty()).then_some((text.sightings, contents)))
        };
        let (mut all_companions, mut all_observations) = (Vec::new(), Vec::new());
        let mut array = JsonArray::under("dumps", out);
        let exit = self.each(session, read, |(sightings, contents)| {
            for sighted in &sightings {
                let nameless = sighted.hosts.is_empty().then_some(None);
                for host in sighted.hosts.iter().map(Some).chain(nameless) {
                    let (dumps, observations) = records(&contents, sighted, host);
                    let (companions, dumps): (Vec<_>, Vec<_>) =
                        dumps.into_iter().partition(Dump::is_companion);
                    dumps.iter().try_for_each(|dump| array.push(dump))?;
                    all_companions.extend(companions);
                    all_observations.extend(observations);
                }
            }
            Ok(!contents.dumps.is_empty())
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
            let (dumps, sighted) = (entry.read(true)?.dumps, &entry.sightings[0]);
            let heading = match &sighted.hosts[..] {
                [] => sighted.source.clone(),
                hosts => format!("{} (host {})", sighted.source, hostlist::mention(hosts)),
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
        ingest::gather(
            &self.paths,
            Some(&session.database),
            &naming,
            None,
            read,
            &mut |batch, _| {
                written = batch.into_iter().try_for_each(&mut take);
                if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        );
        written?;
        let exit = if has_dumps { Exit::Done } else { Exit::Trouble };
        Ok(exit.max(report_problems(&problems, self.strict)))
    }
}

/// A text's records, each with its source, its host and its physical lines.
fn records(
    contents: &Contents,
    sighted: &Sighted,
    host: Option<&String>,
) -> (Vec<Dump>, Vec<Event>) {
    let physical = |line| sighted.lines.as_ref().map_or(line, |map| map.physical(line));
    let source = || Some(sighted.source.clone());
    let host_of = |machine: Option<u32>| match sighted.share {
        Share::Unknown => Some(name_in_thread(host?, machine?)),
        _ => host.cloned(),
    };
    let is_own = |machine: Option<u32>| match sighted.share {
        Share::Machine(own) => machine == Some(own),
        _ => true,
    };
    let dumps = contents.dumps.iter().zip(contents.machines.iter().copied().map(Some));
    let dumps = dumps.filter(|(_, machine)| is_own(*machine)).map(|(dump, machine)| {
        let mut dump = Dump { source: source(), host: host_of(machine), ..dump.clone() };
        dump.renumber(physical);
        dump
    });
    let observations = contents.events.iter().zip(contents.event_machines.iter().copied());
    let observations =
        observations.filter(|(_, machine)| is_own(*machine)).map(|(found, machine)| {
            found.located(&sighted.source, host_of(machine).as_deref(), physical)
        });
    (dumps.collect(), observations.collect())
}
