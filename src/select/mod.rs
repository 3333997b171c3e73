//! From a MACHINE argument to machines, from files or from the database alike.

mod clock;
mod files;
mod group;
mod past;
mod runs;
mod silence;
mod stored;
mod verdict;
mod word;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use clock::Clock;
pub use group::Group;
use group::Storage;
use silence::HostActivity;

use crate::ingest::Naming;
use crate::store::{self, Access, Store};
use crate::{input, replay};

/// What a command takes for a machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subjects {
    /// Hosts that have a dump.
    Described,
    /// Also a log that gives a finding, and a host that is named or expected and was never seen.
    Judged,
}

/// What a prefix forces an argument to mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ArgumentKind {
    Any,
    File,
    Host,
    Isa,
    Model,
}

impl ArgumentKind {
    fn split(argument: &str) -> (Self, &str) {
        match argument.split_once(':') {
            Some(("file", text)) => (Self::File, text),
            Some(("host", text)) => (Self::Host, text),
            Some(("isa", text)) => (Self::Isa, text),
            Some(("model", text)) => (Self::Model, text),
            _ => (Self::Any, argument),
        }
    }
}

/// Opens the database only when an argument needs it, and collects what the user should be told.
pub struct Selector {
    database: PathBuf,
    pub clock: Clock,
    /// Set if the texts of files will be searched, so that even a single one must be kept.
    pub keeps_texts: Cell<bool>,
    postdated: OnceCell<BTreeMap<String, clock::Postdated>>,
    /// Tells the user at once that the database is being upgraded.
    announce_upgrade: fn(&Path),
    store: OnceCell<Store>,
    notes: RefCell<Vec<String>>,
    /// Files that could not be read, among others that could.
    refusals: RefCell<Vec<input::Problem>>,
}

impl Selector {
    pub fn new(database: PathBuf, clock: Clock, announce_upgrade: fn(&Path)) -> Self {
        Self {
            announce_upgrade,
            database,
            clock,
            keeps_texts: Cell::new(false),
            postdated: OnceCell::new(),
            store: OnceCell::new(),
            notes: RefCell::default(),
            refusals: RefCell::default(),
        }
    }

    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = self.open_store(Access::Read)?;
        Ok(self.store.get_or_init(|| store))
    }

    /// A connection of the caller's own.
    pub fn open_store(&self, access: Access) -> Result<Store> {
        if let Some(reader) = self.store.get().filter(|_| access != Access::Read) {
            reader.end_reading()?;
        }
        let store =
            replay::open(&self.database, access, || (self.announce_upgrade)(&self.database))?;
        if store.is_copy() {
            self.note(format!(
                "{} cannot be written, so a temporary copy was upgraded; `gpudb reparse` by its \
                 owner saves that work each time",
                self.database.display()
            ));
        }
        Ok(store)
    }

    /// Names the file and the remedy, if the error came from the database.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        store::blame(&self.database, error)
    }

    pub fn note(&self, note: String) {
        self.notes.borrow_mut().push(note);
    }

    /// Lets go of the database, and gives the notes and the refused files.
    pub fn finish(self) -> (Vec<String>, Vec<input::Problem>) {
        (self.notes.into_inner(), self.refusals.into_inner())
    }

    /// When each stored host is swept.
    pub fn activity(&self) -> Result<HostActivity<'_>> {
        HostActivity::load(self.store()?, self.clock.horizon())
    }

    pub fn fleet(&self) -> Result<Group> {
        Ok(Group::stored(self.machines(|_, _| true)?))
    }

    /// The machines of all the arguments, or the fleet if there are none. Files that give the
    /// same host, such as its rocminfo and its clinfo, make one machine.
    pub fn all(&self, arguments: &[String], naming: &Naming, subjects: Subjects) -> Result<Group> {
        if arguments.is_empty() {
            return self.fleet();
        }
        let (mut paths, mut groups) = (Vec::new(), Vec::new());
        for argument in arguments {
            match self.as_path(argument)? {
                Some(path) => paths.push(path),
                None => groups.push(self.stored(argument, subjects)?),
            }
        }
        let mut all =
            if paths.is_empty() { Group::default() } else { self.files(&paths, naming, subjects)? };
        // A stored host that two arguments name is still one machine.
        let mut seen = rustc_hash::FxHashSet::default();
        for mut group in groups {
            group.retain(|machine| seen.insert((machine.host.clone(), machine.last_seen)));
            all.append(group);
        }
        Ok(all)
    }

    pub fn one(&self, argument: &str) -> Result<Group> {
        match self.as_path(argument)? {
            Some(path) => self.files(&[path], &Naming::default(), Subjects::Described),
            None => self.stored(argument, Subjects::Described),
        }
    }

    fn as_path(&self, argument: &str) -> Result<Option<PathBuf>> {
        // A file needs no database, so one that cannot be read is no obstacle, and one of an older
        // format is not upgraded for it.
        let is_host = |name| match self.store.get() {
            Some(store) => matches!(store.find_host(name), Ok(Some(_))),
            None => store::has_host(&self.database, name).unwrap_or(false),
        };
        Ok(match ArgumentKind::split(argument) {
            (ArgumentKind::File, path) | (ArgumentKind::Any, path @ input::STDIN) => {
                Some(path.into())
            }
            (ArgumentKind::Any, path) if Path::new(path).exists() => {
                ensure!(
                    !is_host(path),
                    "`{path}` is both a path and a stored host; write `file:{path}` or \
                     `host:{path}`"
                );
                Some(path.into())
            }
            _ => None,
        })
    }
}
