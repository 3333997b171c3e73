//! Stores what [`gather`] finds.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use anyhow::Result;
use blake3::Hash;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::REVISION;
use super::gather::{HostText, Outcome, Sighted, gather_with_progress};
use super::naming::{Collisions, Naming, TimeRule};
use super::refresh::{rebuild, refresh};
use super::repeat;
use super::timeline::Text;
use crate::input::Problem;
use crate::machine::DumpSummary;
use crate::record::{Dump, Status};
use crate::store::{Access, HostId, NewSighting, OriginalId, Packed, Store};

/// What a run read. Dumps are counted once for each host that has them.
#[derive(Debug, Default)]
pub struct Tally {
    pub new: usize,
    pub unchanged: usize,
    pub partial: usize,
    pub failed: usize,
    pub hosts: FxHashSet<String>,
    pub problems: Vec<Problem>,
}

struct Prepared {
    sighted: Sighted,
    hash: Hash,
    lines: Option<Packed>,
    /// `None` for a text that is stored before this entry is, and so was not parsed.
    fresh: Option<Fresh>,
}

struct Fresh {
    text: Packed,
    dumps: Arc<[Dump]>,
}

/// Stores the dumps under the paths, and after each batch tells `progress` how many bytes of them
/// are done. The database is created only to store something, and returned if there is one.
pub fn ingest(
    database: &Path,
    paths: &[PathBuf],
    naming: &Naming,
    tags: &BTreeMap<String, String>,
    mut progress: impl FnMut(u64),
) -> Result<(Tally, Option<Store>)> {
    let mut store = database.exists().then(|| Store::open(database, Access::Create)).transpose()?;
    let known = store.as_ref().map(Store::original_hashes).transpose()?.unwrap_or_default();
    let mut writer = BatchWriter { tags: tags.clone(), ..BatchWriter::default() };
    std::thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(0);
        let prepare = |entry: HostText| prepare(entry, &known);
        scope.spawn(move || {
            let mut deliver = |batch, done| match sender.send((batch, done)) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            };
            gather_with_progress(paths, Some(database), naming, prepare, &mut deliver);
        });
        for (batch, done) in batches {
            let mut entries = Vec::new();
            for outcome in batch {
                match outcome {
                    Outcome::Entry(entry) => entries.push(entry),
                    Outcome::Problem(problem) => writer.tally.problems.push(problem),
                }
            }
            if !entries.is_empty() {
                let store = match &store {
                    Some(store) => store,
                    None => store.insert(Store::open(database, Access::Create)?),
                };
                store.write(|store| writer.write(store, &entries))?;
                rayon::spawn(|| drop(entries));
            }
            progress(done);
        }
        anyhow::Ok(())
    })?;
    if let Some(store) = store.as_ref().filter(|_| !writer.added.is_empty()) {
        store.write(Store::drop_unused_configurations)?;
    }
    Ok((writer.tally, store))
}

fn prepare(entry: HostText, known: &FxHashSet<Hash>) -> Result<Option<Prepared>> {
    let hash = blake3::hash(entry.bytes);
    let fresh = if entry.repeats_previous || known.contains(&hash) {
        None
    } else {
        let dumps = entry.dumps(false)?;
        if dumps.is_empty() {
            return Ok(None);
        }
        Some(Fresh { text: Packed::new(entry.bytes)?, dumps: dumps.into() })
    };
    let sighted = entry.sighted;
    sighted.storable_rule()?;
    Ok(Some(Prepared { lines: sighted.packed_lines()?, sighted, hash, fresh }))
}

#[derive(Default)]
struct BatchWriter {
    tags: BTreeMap<String, String>,
    tally: Tally,
    collisions: Collisions,
    /// The sightings that this run has added.
    added: FxHashSet<(HostId, Timestamp, OriginalId)>,
}

impl BatchWriter {
    fn write(&mut self, store: &Store, entries: &[Prepared]) -> Result<()> {
        if store.revision()? != Some(REVISION) {
            rebuild(store)?;
        }
        let mut changed = BTreeMap::new();
        let mut parsed = FxHashMap::default();
        for entry in entries {
            let Some((original, dumps)) = self.admit(store, entry)? else { continue };
            parsed.extend(entry.fresh.as_ref().map(|fresh| (entry.hash, &fresh.dumps)));
            for name in &entry.sighted.hosts {
                let host = store.add_host(name)?;
                for (key, value) in entry.sighted.tags.iter().chain(&self.tags) {
                    store.set_tag(host, key, value)?;
                }
                let is_repeat = store.has_seen(host, original)?;
                self.tally.count(name, &dumps, is_repeat);
                if is_repeat && !self.is_news(store, host, original, &entry.sighted)? {
                    continue;
                }
                let Sighted { at, modified, ref source, .. } = entry.sighted;
                let lines = entry.lines.as_ref();
                let sighting = NewSighting { original, at, modified, source, lines };
                store.add_sighting(host, name, &sighting)?;
                self.added.insert((host, at, original));
                changed.insert(host, name.clone());
            }
        }
        let at_hand = |hash: &Hash| parsed.get(hash).map(|dumps| Text::Parsed(Arc::clone(dumps)));
        refresh(store, &Vec::from_iter(changed), at_hand)
    }

    /// Stores the entry's text unless it is there already, or notes why it is refused.
    fn admit(
        &mut self,
        store: &Store,
        entry: &Prepared,
    ) -> Result<Option<(OriginalId, Vec<DumpSummary>)>> {
        let stored = store.find_original(&entry.hash)?;
        let dumps = match (&entry.fresh, stored) {
            (Some(fresh), _) => fresh.dumps.iter().map(DumpSummary::of).collect(),
            (None, Some(original)) => store.dumps(original)?,
            (None, None) => Vec::new(),
        };
        let tools: Vec<_> = dumps.iter().map(|dump| dump.tool).collect();
        let reason = match (self.collisions.admit(&entry.sighted, &tools), stored, &entry.fresh) {
            (Ok(()), Some(original), _) => return Ok(Some((original, dumps))),
            (Ok(()), None, Some(fresh)) => {
                let original = store.add_original(&entry.hash, &fresh.text)?;
                store.add_dumps(original, &dumps)?;
                return Ok(Some((original, dumps)));
            }
            (Ok(()), None, None) => {
                "`gpudb forget` deleted this text during the run; ingest it again".to_owned()
            }
            (Err(collision), ..) => collision,
        };
        self.tally.problems.push(Problem::refused(&entry.sighted.source, reason));
        Ok(None)
    }

    /// Whether a text that the host has had before is a further sighting.
    fn is_news(
        &self,
        store: &Store,
        host: HostId,
        original: OriginalId,
        sighted: &Sighted,
    ) -> Result<bool> {
        if store.has_sighting(host, sighted.at, original)? {
            return Ok(false);
        }
        if sighted.time_rule != TimeRule::Modified {
            return Ok(true);
        }
        let mut before_run = store.sightings(host)?;
        before_run.retain(|seen| !self.added.contains(&(host, seen.at, seen.original)));
        repeat::is_sighting(store, original, sighted, &before_run)
    }
}

impl Tally {
    fn count(&mut self, host: &str, dumps: &[DumpSummary], is_repeat: bool) {
        let with = |status| dumps.iter().filter(|dump| dump.status == status).count();
        *(if is_repeat { &mut self.unchanged } else { &mut self.new }) += dumps.len();
        self.partial += with(Status::Partial);
        self.failed += with(Status::Failed);
        self.hosts.insert(host.to_owned());
    }
}
