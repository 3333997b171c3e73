//! What every command has: machines, a place for output, and a way to end.

use std::cell::OnceCell;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::check::{self, Site};
use crate::input::Problem;
use crate::render::{self, Document, Format, Terminal, View, printable};
use crate::select::{Clock, Group, Selector};
use crate::store::{self, Store};
use crate::transcript;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// `check` or `outliers` found something.
    Found = 1,
    Trouble = 2,
}

pub struct Session {
    pub database: PathBuf,
    pub selector: Selector,
    /// The site file, where the user has named one.
    site_path: Option<PathBuf>,
    site: OnceCell<Arc<Site>>,
    /// Written once the database is closed, so that a pager does not hold up an ingest.
    pub out: Vec<u8>,
}

/// Writes a message to standard error. If that is closed, there is nobody to tell.
pub fn say(message: &str) {
    const HANG: &str = "       ";
    let width = terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0);
    let terminal = Terminal { width, has_colour: false };
    let leads = std::iter::once("gpudb: ").chain(std::iter::repeat(HANG));
    let lines = leads.zip(message.lines()).map(|(lead, line)| terminal.hanging(lead, HANG, line));
    let _ = writeln!(io::stderr(), "{}", Vec::from_iter(lines).join("\n"));
}

/// Asks on the terminal before a step that cannot be undone. No answer is no.
pub fn confirm(question: &str) -> Result<bool> {
    write!(io::stderr(), "{question} This cannot be undone. [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if !io::stdin().is_terminal() || !answer.ends_with('\n') {
        // No echo of the answer has ended the prompt's line.
        writeln!(io::stderr())?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn announce_upgrade(database: &Path) {
    say(&format!("{}: rebuilding the records that another version made", database.display()));
}

/// Says which inputs were not used. Trouble if any was refused, or with `is_strict` skipped.
pub fn report_problems(problems: &[Problem], is_strict: bool) -> Exit {
    /// A support bundle holds thousands of files that are no dumps.
    const MOST_SKIPPED: usize = 50;
    let (refused, skipped): (Vec<_>, Vec<_>) =
        problems.iter().partition(|problem| problem.is_refusal);
    let (listed, counted) =
        skipped.split_at(if is_strict { skipped.len() } else { skipped.len().min(MOST_SKIPPED) });
    listed.iter().for_each(|problem| {
        say(&format!("skipped {}: {}", printable(&problem.source), problem.reason))
    });
    for equal in crate::record::group_by(counted, |problem| &problem.reason) {
        say(&format!("skipped {} more: {} (--strict lists them)", equal.len(), equal[0].reason));
    }
    refused.iter().for_each(|problem| {
        say(&format!("error: {}: {}", printable(&problem.source), problem.reason))
    });
    if !refused.is_empty() || is_strict && !skipped.is_empty() { Exit::Trouble } else { Exit::Done }
}

pub fn terminal() -> Terminal {
    let stdout = io::stdout();
    if !stdout.is_terminal() {
        return Terminal::default();
    }
    Terminal {
        width: terminal_size::terminal_size().map(|(width, _)| width.0.min(1000)),
        has_colour: anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never,
    }
}

impl Session {
    pub fn new(database: PathBuf, site_path: Option<PathBuf>, clock: Clock) -> Self {
        let selector = Selector::new(database.clone(), clock, announce_upgrade);
        Self { selector, database, site_path, site: OnceCell::new(), out: Vec::new() }
    }

    pub fn now(&self) -> Timestamp {
        self.selector.clock.now
    }

    /// The site file that was named, or else the one beside the database if it exists.
    pub fn site_file(&self) -> Option<PathBuf> {
        let beside = || Some(self.database.with_file_name("gpudb.toml")).filter(|it| it.exists());
        self.site_path.clone().or_else(beside)
    }

    /// Only the commands that judge read it.
    pub fn site(&self) -> Result<&Arc<Site>> {
        if let Some(site) = self.site.get() {
            return Ok(site);
        }
        let read = |path: &PathBuf| {
            let parse = || Site::parse(&transcript::decode(&fs::read(path)?));
            let mut site = parse().with_context(|| path.display().to_string())?;
            let modified = path.metadata().and_then(|file| file.modified()).ok();
            site.written =
                modified.filter(|_| !self.selector.clock.is_set).and_then(|it| it.try_into().ok());
            anyhow::Ok(site)
        };
        let site = self.site_file().as_ref().map(read).transpose()?;
        Ok(self.site.get_or_init(|| Arc::new(site.unwrap_or_default())))
    }

    /// Has the database note how each host stands when it first meets an acceptance, since that is
    /// what the acceptance covers. It needs a transaction.
    pub fn note_acceptances(&self, store: &Store) -> Result<()> {
        if self.site_file().is_none() {
            return Ok(());
        }
        let site = self.site()?;
        store.retain_acceptances(&Vec::from_iter(
            site.acceptances.iter().map(|it| it.key.as_str()),
        ))?;
        for (host, name) in store.hosts()?.iter().filter(|_| !site.acceptances.is_empty()) {
            for acceptance in site.acceptances_of(name) {
                store.add_acceptance(*host, &acceptance.key, self.selector.clock.horizon())?;
            }
        }
        Ok(())
    }

    /// Writes the output so far, for a command that must know that it got out.
    pub fn flush(&mut self) -> Result<()> {
        self.selector.store()?.end_reading()?;
        let out = std::mem::take(&mut self.out);
        io::stdout()
            .write_all(&out)
            .and_then(|()| io::stdout().flush())
            .context("cannot write the output")
    }

    pub fn check_options(&self) -> Result<check::Options> {
        let (site, now) = (self.site()?.clone(), self.now());
        Ok(check::Options { site, now, ..check::Options::default() })
    }

    pub fn outcomes(&self, group: &Group) -> Result<Vec<check::Outcome>> {
        let verdicts = self.selector.verdicts(group, &self.check_options()?)?;
        Ok(verdicts.iter().zip(&group.machines).map(|(it, machine)| it.outcome(machine)).collect())
    }

    pub fn show(&mut self, view: &impl View, format: Format) -> Result<()> {
        render::write(view, format, terminal(), &mut self.out)
    }

    pub fn show_document(&mut self, document: &Document, format: Format) -> Result<()> {
        render::write_document(document, format, terminal(), &mut self.out)
    }

    pub fn finish(self, outcome: Result<Exit>) -> ExitCode {
        let (notes, refusals) = self.selector.finish();
        notes.iter().for_each(|note| say(note));
        let refused = report_problems(&refusals, false);
        let written = io::stdout().write_all(&self.out).and_then(|()| io::stdout().flush());
        let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        let exit = match (outcome, written) {
            (Err(error), _) if error.downcast_ref().is_some_and(is_closed_pipe) => Exit::Done,
            (Err(error), _) => {
                say(&format!("error: {:#}", store::blame(&self.database, error)));
                Exit::Trouble
            }
            (Ok(_), Err(error)) if !is_closed_pipe(&error) => {
                say(&format!("error: cannot write the output: {error}"));
                Exit::Trouble
            }
            (Ok(exit), _) => exit,
        };
        ExitCode::from(exit.max(refused) as u8)
    }
}
