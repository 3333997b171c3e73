//! Selected machines, and the way back to their texts.

use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Selector;
use crate::machine::{Machine, Sources};
use crate::replay::{self, Texts, Timeline, Window};
use crate::store::Store;

#[derive(Default)]
pub struct Group {
    pub machines: Vec<Machine>,
    /// One for each machine.
    pub(super) storage: Vec<Storage>,
}

#[derive(Clone)]
pub(super) enum Storage {
    /// The machines of the one text that was named.
    Text(Rc<[Sources]>),
    /// A database in memory, which holds the files that were named.
    Files(Rc<Store>),
    /// The database, as of a time.
    Database(Timestamp),
    /// A host that was named or is expected, and has never been seen.
    Absent,
}

impl Storage {
    /// Whether the two are of one fleet at one time.
    pub fn is_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(one), Self::Text(other)) => Rc::ptr_eq(one, other),
            (Self::Files(one), Self::Files(other)) => Rc::ptr_eq(one, other),
            (Self::Database(one), Self::Database(other)) => one == other,
            (Self::Absent, Self::Absent) => true,
            _ => false,
        }
    }
}

impl Group {
    pub(super) fn new(machines: Vec<Machine>, storage: &Storage) -> Self {
        Self { storage: vec![storage.clone(); machines.len()], machines }
    }

    pub fn stored(machines: Vec<Machine>) -> Self {
        Self::new(machines, &Storage::Database(Timestamp::MAX))
    }

    /// What a machine was built from, if that is the one text that was named.
    pub(super) fn text_sources(&self, place: usize) -> Option<&Sources> {
        let Storage::Text(all) = &self.storage[place] else { return None };
        let is_it = |sources: &&Sources| sources.built.machine.host == self.machines[place].host;
        all.get(place).filter(is_it).or_else(|| all.iter().find(is_it))
    }

    pub fn places(&self) -> Vec<usize> {
        (0..self.machines.len()).collect()
    }

    pub fn is_stored(&self) -> bool {
        !self.storage.iter().any(|storage| matches!(storage, Storage::Text(_) | Storage::Files(_)))
    }

    /// Whether a machine is given as of an earlier time, as with `n1@2026-03-01`.
    pub fn is_of_the_past(&self, index: usize) -> bool {
        matches!(self.storage[index], Storage::Database(until) if until < Timestamp::MAX)
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&Machine) -> bool) {
        self.retain_by(|machine, _| is_kept(machine));
    }

    /// Keeps the absent hosts too, of which nothing is known to choose by.
    pub fn retain_known(&mut self, mut is_kept: impl FnMut(&Machine) -> bool) {
        self.retain_by(|machine, storage| matches!(storage, Storage::Absent) || is_kept(machine));
    }

    fn retain_by(&mut self, mut is_kept: impl FnMut(&Machine, &Storage) -> bool) {
        let all = std::mem::take(&mut self.machines).into_iter().zip(self.storage.drain(..));
        (self.machines, self.storage) = all.filter(|(machine, at)| is_kept(machine, at)).unzip();
    }

    pub fn append(&mut self, other: Self) {
        self.machines.extend(other.machines);
        self.storage.extend(other.storage);
    }
}

impl Selector {
    /// The database that holds a machine, unless the host is absent.
    pub(super) fn store_of<'a>(&'a self, storage: &'a Storage) -> Result<Option<&'a Store>> {
        Ok(match storage {
            Storage::Files(store) => Some(store),
            Storage::Database(_) => Some(self.store()?),
            Storage::Text(_) | Storage::Absent => None,
        })
    }

    /// The time as of which a machine is given. Files are read whatever their times.
    pub(super) fn until(&self, storage: &Storage) -> Timestamp {
        match storage {
            Storage::Database(until) => self.clock.horizon().min(*until),
            Storage::Text(_) | Storage::Files(_) | Storage::Absent => Timestamp::MAX,
        }
    }

    /// Calls `work` in parallel for the machines at some places in a group. It gets the texts in
    /// use at the machine's time, or `None` if the host had not been seen by then.
    pub(super) fn map_windows<T: Send>(
        &self,
        group: &Group,
        places: &[usize],
        work: impl Fn(usize, Option<(&Window, &Texts)>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        const CHUNK: usize = 256;
        let mut results = Vec::new();
        for chunk in places.chunks(CHUNK) {
            let fetched = chunk.iter().map(|place| Ok((*place, self.fetch(group, *place)?)));
            let run = |(place, fetched): &(usize, Option<(Window, Texts)>)| {
                work(*place, fetched.as_ref().map(|(window, texts)| (window, texts)))
            };
            let fetched = fetched.collect::<Result<Vec<_>>>()?;
            results.extend(fetched.par_iter().map(run).collect::<Result<Vec<_>>>()?);
        }
        Ok(results)
    }

    fn fetch(&self, group: &Group, place: usize) -> Result<Option<(Window, Texts)>> {
        let Some(store) = self.store_of(&group.storage[place])? else { return Ok(None) };
        let (name, until) = (&group.machines[place].host, self.until(&group.storage[place]));
        let host = store.host(name)?;
        let in_use = store.in_use(host)?;
        let timeline = if in_use.iter().all(|key| key.is_before(until)) {
            Timeline::resume(store, (host, name), &in_use, Timestamp::MAX)?
        } else {
            Timeline::load(store, (host, name))?
        };
        let Some(window) = timeline.window_at(until) else { return Ok(None) };
        let mut texts = Texts::default();
        window.fetch(store, &mut texts)?;
        for sighting in window
            .sightings()
            .filter(|seen| !texts.is_long_log(seen) && texts.is_damaged(seen.original))
        {
            let (problem, mut refusals) =
                (replay::damage(name, sighting), self.refusals.borrow_mut());
            if !refusals.contains(&problem) {
                refusals.push(problem);
            }
        }
        Ok(Some((window, texts)))
    }

    /// Calls `work` in parallel on the sources of the machines at some places in a group.
    pub fn map_sources<T: Send>(
        &self,
        group: &Group,
        places: &[usize],
        work: impl Fn(usize, &Sources) -> T + Sync,
    ) -> Result<Vec<T>> {
        let machines = &group.machines;
        let in_memory: Vec<_> =
            (0..machines.len()).map(|place| group.text_sources(place)).collect();
        self.map_windows(group, places, |place, fetched| {
            if let Some(sources) = in_memory[place] {
                return Ok(work(place, sources));
            }
            let host = &machines[place].host;
            let sources = fetched
                .map(|(window, texts)| window.sources(&machines[place], texts))
                .transpose()?;
            Ok(work(place, &sources.unwrap_or_else(|| Sources::new(host, Vec::new(), Vec::new()))))
        })
    }
}
