use std::path::PathBuf;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::args::{self, HostNaming};
use super::progress;
use super::session::{Exit, Session, report_problems, say};
use crate::fleet::outline;
use crate::ingest::{self, Naming, Purpose, Request, Sighted, Tally};
use crate::input::Problem;
use crate::machine::Machine;
use crate::record::{Status, group_by, hostlist, units};
use crate::render::{Block, Document, Format, HostLists};
use crate::replay::{self, Moment};
use crate::store::{self, Access, Store};

/// Store the dumps in files, folders, archives or standard input
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb ingest dumps/
  gpudb ingest --dry-run --host-pattern 'sosreport-(.+?)-\\d{4}' bundles/
  rocminfo | gpudb ingest - --host $(hostname) --tag site=lab2
  pdsh -w 'n[01-64]' 'rocminfo; clinfo' 2>&1 | gpudb ingest -")]
pub struct IngestArgs {
    /// Files, folders, archives, or `-` for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    naming: HostNaming,

    /// When the dumps were taken [default: a date in the path, else the file's time, else now]
    #[arg(long, value_name = "TIME", value_parser = replay::parse_moment)]
    at: Option<Moment>,

    /// Drop the domain from host names: n1 for n1.example.org
    #[arg(long)]
    short_names: bool,
    /// Give the hosts this tag
    #[arg(long = "tag", value_name = "KEY=VALUE", value_parser = args::tag)]
    tags: Vec<(String, String)>,

    /// Store nothing; print each path with its host, its time and the rules that gave them
    #[arg(long)]
    dry_run: bool,

    /// Exit with 2 if any file is skipped
    #[arg(long)]
    strict: bool,
}

const NO_DUMP: &str =
    "error: no dump found; `gpudb parse --explain FILE` shows what each line became";

/// What to show if there was any dump, and the inputs that were not used.
type Ingested = (Option<Document>, Vec<Problem>);

impl IngestArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let (at, drops_domains) = (self.at.map(|moment| moment.start), self.short_names);
        let now = session.selector.clock.is_set.then(|| session.now());
        let request = Request {
            takes_only_item: None,
            paths: &self.paths,
            database: &session.database,
            naming: &Naming { at, drops_domains, now, ..self.naming.naming() },
            tags: self.tags.iter().cloned().collect(),
            purpose: if self.dry_run { Purpose::DryRun } else { Purpose::Keep },
        };
        let (document, problems) =
            if self.dry_run { dry_run(&request)? } else { store(session, &request)? };
        let exit = report_problems(&problems, self.strict);
        let Some(document) = document else {
            if !problems.iter().any(|problem| problem.is_refusal) {
                say(NO_DUMP);
            }
            return Ok(Exit::Trouble);
        };
        session.show_document(&document, Format::Table)?;
        Ok(exit)
    }
}

fn store(session: &Session, request: &Request) -> Result<Ingested> {
    let open = || session.selector.open_store(Access::Create);
    let store = request.database.exists().then(open).transpose()?;
    // A mistake in the site file must not cost a sweep, and `check` will point it out.
    if let Some(store) =
        store.as_ref().filter(|_| session.site_file().is_some() && session.site().is_ok())
    {
        store.write(|store| session.note_acceptances(store))?;
    }
    let (tally, store) = progress::reading(request.paths, |progress| {
        ingest::ingest(request, store, open, progress)
    })?;
    let Some(store) = store.filter(|_| !tally.hosts.is_empty()) else {
        return Ok((None, tally.problems));
    };
    let mut document = vec![Block::Text(counts(&tally))];
    document.extend(hardware(&store, &tally)?);
    Ok((Some(document), tally.problems))
}

fn dry_run(request: &Request) -> Result<Ingested> {
    let scratch = replay::in_memory()?;
    // A log is kept only for a host that the run or the database has.
    if request.database.exists() {
        for name in store::host_names(request.database)? {
            scratch.add_host(&name)?;
        }
    }
    let (Tally { sightings, problems, .. }, _) = progress::reading(request.paths, |progress| {
        ingest::ingest(request, Some(scratch), replay::in_memory, progress)
    })?;
    let row = |sighted: &Sighted| {
        [
            sighted.source.clone(),
            hostlist::mention(&sighted.hosts),
            sighted.host_rule.map(|rule| rule.to_string()).unwrap_or_default(),
            sighted.at.to_string(),
            sighted.time_rule.to_string(),
        ]
    };
    let head = ["path", "host", "named by", "time", "timed by"];
    let table = Block::table(head, sightings.iter().map(row));
    Ok(((!sightings.is_empty()).then(|| vec![table]), problems))
}

fn counts(tally: &Tally) -> String {
    let refused = tally.problems.iter().filter(|problem| problem.is_refusal).count();
    let Tally { new, unchanged, partial, failed, .. } = tally;
    let logs = match tally.logs {
        0 => String::new(),
        logs => format!(" and {}", units::counted(logs, "log")),
    };
    format!(
        "Read {}{logs} of {}: {new} new, {unchanged} unchanged; \
         {partial} partial, {failed} failed; {} skipped, {refused} refused.",
        units::counted(new + unchanged, "dump"),
        units::counted(tally.hosts.len(), "host"),
        units::counted(tally.problems.len() - refused, "file"),
    )
}

/// What the hosts of this run have, the commonest first, and which of them failed.
fn hardware(store: &Store, tally: &Tally) -> Result<Document> {
    const MOST_ROWS: usize = 20;
    // One machine of each configuration is enough to describe them all.
    let (mut hosts, mut has_example) = (Vec::new(), FxHashSet::default());
    let examples = store.read(|store| {
        store.machines(|host, configuration| {
            if !tally.hosts.contains(host) {
                return false;
            }
            hosts.push((configuration.id(), host.to_owned()));
            has_example.insert(configuration.id())
        })
    })?;
    let described: FxHashMap<_, _> =
        examples.iter().map(|it| (it.configuration.id(), describe(it))).collect();
    hosts.sort_by(|(_, a), (_, b)| hostlist::natural(a, b));
    let mut kinds = group_by(&hosts, |(key, _)| described.get(key));
    kinds.sort_by_key(|hosts| std::cmp::Reverse(hosts.len()));
    let rows = kinds.iter().take(MOST_ROWS).map(|hosts| {
        [
            HostLists::default().cell(hosts.iter().map(|(_, host)| host.as_str())),
            described[&hosts[0].0].clone(),
        ]
    });
    let mut document = vec![Block::table(["hosts", "devices"], rows)];
    if let more @ 1.. = kinds.len().saturating_sub(MOST_ROWS) {
        document.push(Block::Prose(format!("... and {more} more; see `gpudb summary`.")));
    }
    Ok(document)
}

fn describe(machine: &Machine) -> String {
    match machine.status() {
        Status::Failed => "the newest run failed".to_owned(),
        _ => outline::devices(machine).unwrap_or_else(|| "unknown".to_owned()),
    }
}
