//! From a MACHINE argument to machines, from files or from the database alike.

mod files;
mod group;
mod hosts;
mod past;
mod word;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

pub use group::Group;
use group::Storage;
pub use hosts::HostPattern;

use crate::ingest::{self, Naming};
use crate::input;
use crate::machine::{self, Machine};
use crate::record::{Lookup, hostlist, key, units};
use crate::store::{Access, ConfigurationRows, Store};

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
enum Reading {
    Any,
    File,
    Host,
    Isa,
    Model,
}

impl Reading {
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
    /// Tells the user at once that the database is being upgraded.
    announce_upgrade: fn(&Path),
    store: OnceCell<Store>,
    notes: RefCell<Vec<String>>,
    /// Files that could not be read, among others that could.
    refusals: RefCell<Vec<input::Problem>>,
}

impl Selector {
    pub fn new(database: PathBuf, announce_upgrade: fn(&Path)) -> Self {
        Self {
            announce_upgrade,
            database,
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
        let store =
            ingest::open(&self.database, access, || (self.announce_upgrade)(&self.database))?;
        if store.is_copy() {
            self.note(format!(
                "{} cannot be written, so a temporary copy was upgraded; `gpudb reparse` by its \
                 owner saves that work each time",
                self.database.display()
            ));
        }
        Ok(store)
    }

    pub fn note(&self, note: String) {
        self.notes.borrow_mut().push(note);
    }

    /// Lets go of the database, and gives the notes and the refused files.
    pub fn finish(self) -> (Vec<String>, Vec<input::Problem>) {
        (self.notes.into_inner(), self.refusals.into_inner())
    }

    pub fn fleet(&self) -> Result<Group> {
        Ok(Group::stored(self.store()?.machines(|_, _| true)?))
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
                None => groups.push(self.stored(argument)?),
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
            None => self.stored(argument),
        }
    }

    fn as_path(&self, argument: &str) -> Result<Option<PathBuf>> {
        // A file needs no database, so one that cannot be opened is no obstacle.
        let is_host =
            |name| matches!(self.store().map(|store| store.find_host(name)), Ok(Ok(Some(_))));
        Ok(match Reading::split(argument) {
            (Reading::File, path) | (Reading::Any, path @ input::STDIN) => Some(path.into()),
            (Reading::Any, path) if Path::new(path).exists() => {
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

    fn stored(&self, argument: &str) -> Result<Group> {
        if !self.database.exists() {
            bail!(
                "`{argument}` is not a file, and there is no database {} to look it up in; `gpudb \
                 ingest PATH` creates one",
                self.database.display()
            );
        }
        let (reading, text) = Reading::split(argument);
        let machines = self.current(reading, text)?;
        if !machines.is_empty() {
            return Ok(Group::stored(machines));
        }
        if let Some((name, time)) = text.rsplit_once('@') {
            let until = ingest::parse_moment(time)
                .map_err(|expected| anyhow::anyhow!("`{argument}`: {expected}"))?
                .end;
            let current = self.current(reading, name)?;
            if !current.is_empty() {
                return self.as_of(text, current, until);
            }
        }
        let machines = self.store()?.machines(|_, _| true)?;
        let devices = || {
            machine::by_configuration(&machines).into_iter().flat_map(|alike| alike[0].devices())
        };
        let device_words =
            devices().flat_map(|device| device.model().split(' ').chain(device.text(key::ISA)));
        let near = machine::suggest(
            text,
            machines.iter().map(|machine| machine.host.as_str()).chain(device_words),
        );
        bail!(
            "`{argument}` is no file, host, ISA or model{near}; `gpudb hosts` and `gpudb query` \
             list what is stored"
        )
    }

    fn current(&self, reading: Reading, text: &str) -> Result<Vec<Machine>> {
        let store = self.store()?;
        if matches!(reading, Reading::Any | Reading::Host) {
            if let Some(host) = store.find_host(text)? {
                return Ok(vec![store.machine(host, &mut ConfigurationRows::default())?]);
            }
            let pattern = HostPattern::new(text)?;
            let machines = store.machines(|host, _| pattern.matches(host))?;
            let absent = pattern.absent(machines.iter().map(|machine| machine.host.as_str()));
            if !machines.is_empty() && !absent.is_empty() {
                self.note(format!("not in the database: {}", hostlist::fold(absent)));
            }
            if !machines.is_empty() || reading == Reading::Host {
                return Ok(machines);
            }
        }
        let mut machines = store.machines(|_, _| true)?;
        let matched = word::retain(&mut machines, reading, text);
        if !machines.is_empty() {
            let hosts = hostlist::fold(machines.iter().map(|machine| &machine.host));
            self.note(format!(
                "`{text}` matched {} on {}: {hosts}",
                matched.join(", "),
                units::counted(machines.len(), "host")
            ));
        }
        Ok(machines)
    }

    fn as_of(&self, name: &str, current: Vec<Machine>, until: Timestamp) -> Result<Group> {
        let current = Group::new(current, &Storage::Database(until));
        let (now, configurations) = (&current.machines, machine::Configurations::default());
        let past = self.map_windows(&current, &current.places(), |place, fetched| {
            let Some((window, texts)) = fetched else { return Ok(None) };
            let Machine { host, tags, .. } = &now[place];
            let past = Machine { tags: tags.clone(), ..window.machine(host, texts)? };
            Ok(Some(configurations.share(past)))
        })?;
        let machines: Vec<_> = past.into_iter().flatten().collect();
        if machines.is_empty() {
            bail!(
                "`{name}`: not seen until later; `gpudb history {}` shows when",
                current.machines[0].host
            );
        }
        Ok(Group::new(machines, &Storage::Database(until)))
    }
}
