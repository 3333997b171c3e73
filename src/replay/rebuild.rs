//! Opens databases, and rebuilds their derived tables from the kept ones.

use std::cell::Cell;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::backlog::Backlog;
use super::{REVISION, texts};
use crate::input::Problem;
use crate::read::name_in_thread;
use crate::store::{self, Access, Derivation, HostId, OriginalId, Packed, Sighting, Store};

/// How many originals are in memory at once.
const CHUNK: usize = 256;

/// Opens a database. If another version of gpudb made its records, they are rebuilt first, which
/// can take a while, so `announce` is called.
pub fn open(path: &Path, access: Access, announce: impl Fn()) -> Result<Store> {
    let rebuild = |store: &Store| {
        if !store.hosts()?.is_empty() {
            announce();
        }
        rebuild(store).map(drop)
    };
    Store::open(path, access, &Derivation { revision: REVISION, rebuild: &rebuild })
}

pub fn in_memory() -> Result<Store> {
    let rebuild = |store: &Store| store.reset_derived(REVISION);
    Store::in_memory(&Derivation { revision: REVISION, rebuild: &rebuild })
}

/// Rebuilds every derived table with today's parsers, all or nothing. Returns the number of
/// hosts, and those that have a damaged text.
pub fn reparse(path: &Path) -> Result<(usize, Vec<Problem>)> {
    let damaged = Cell::new(None);
    let rebuild = |store: &Store| {
        store.check_integrity()?;
        damaged.set(Some(rebuild(store)?));
        Ok(())
    };
    let store =
        Store::open(path, Access::Write, &Derivation { revision: REVISION, rebuild: &rebuild })?;
    let mut done = damaged.take();
    if done.is_none() {
        store.write(rebuild)?;
        done = damaged.take();
    }
    Ok((store.hosts()?.len(), done.unwrap_or_default()))
}

/// Returns the hosts that have a damaged text.
fn rebuild(store: &Store) -> Result<Vec<Problem>> {
    store.reset_derived(REVISION)?;
    let Summarised { damaged, threads } = summarise(store)?;
    for (host, name) in store.hosts()?.into_iter().filter(|_| !threads.is_empty()) {
        split_threads(store, host, &name, &threads)?;
    }
    let (mut backlog, mut problems) = (Backlog::default(), Vec::new());
    for (host, name) in store.hosts()? {
        backlog.touch_all(host, &name);
        if !damaged.is_empty() {
            let mut left = damaged.clone();
            let sightings = store.sightings(host, Timestamp::MIN)?;
            let of_damaged = sightings.iter().rev().filter(|seen| left.remove(&seen.original));
            problems.extend(of_damaged.map(|sighting| texts::damage(&name, sighting)));
        }
    }
    backlog.replay(store)?;
    Ok(problems)
}

#[derive(Default)]
struct Summarised {
    damaged: FxHashSet<OriginalId>,
    /// The texts that hold several machines, each with the number of its last.
    threads: FxHashMap<OriginalId, u32>,
}

/// Stores a row for each dump of each text.
fn summarise(store: &Store) -> Result<Summarised> {
    let (logs, mut found) = (store.log_ids()?, Summarised::default());
    let read = |(id, text): &(OriginalId, Packed)| {
        let bytes = text.unpack();
        let contents = texts::read_stored(bytes.as_deref(), logs.contains(id), false)?;
        Ok((*id, contents.summaries(), bytes.is_none()))
    };
    for ids in store.original_ids()?.chunks(CHUNK) {
        store::check_interrupt()?;
        let texts = ids.iter().map(|id| Ok((*id, store.original(*id)?)));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        for (id, dumps, is_damaged) in texts.par_iter().map(read).collect::<Result<Vec<_>>>()? {
            store.put_dumps(id, &dumps)?;
            found.damaged.extend(is_damaged.then_some(id));
            let last = dumps.iter().map(|dump| dump.machine).max().filter(|last| *last > 0);
            found.threads.extend(last.map(|last| (id, last)));
        }
    }
    Ok(found)
}

/// Makes a host of each machine of a text that an earlier version did not take for a thread.
fn split_threads(
    store: &Store,
    host: HostId,
    name: &str,
    threads: &FxHashMap<OriginalId, u32>,
) -> Result<()> {
    for sighting in store.sightings(host, Timestamp::MIN)? {
        let is_whole = sighting.lines.is_none() && sighting.machine.is_none();
        let Some(last) = threads.get(&sighting.original).filter(|_| is_whole) else { continue };
        for machine in 0..=*last {
            let name = name_in_thread(name, machine);
            let sighting = Sighting { machine: Some(machine), ..sighting.clone() };
            store.put_sighting((store.add_host(&name)?, &name), &sighting)?;
        }
    }
    Ok(())
}
