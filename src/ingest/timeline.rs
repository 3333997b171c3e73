//! A host's texts in order of time, and the machine that they give at any point.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use anyhow::Result;
use blake3::Hash;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::grammar::{self, ReadOptions};
use crate::machine::{self, DumpSummary, Sources};
use crate::record::{Dump, Observation};
use crate::store::{HostId, OriginalId, Packed, Sighting, Store};
use crate::transcript::{self, LineMap};

/// One sighting of a text, from a file or from the database.
#[derive(Debug, Clone)]
pub struct Original {
    pub hash: Hash,
    pub at: Timestamp,
    pub modified: Timestamp,
    pub source: String,
    /// A [`LineMap`], which stays packed until evidence needs it.
    pub lines: Option<Packed>,
    pub dumps: Arc<[DumpSummary]>,
    pub text: Text,
}

impl Original {
    fn line_map(&self) -> Result<Option<LineMap>> {
        let lines = self.lines.as_ref().map(Packed::unpack).transpose()?;
        Ok(lines.and_then(|lines| LineMap::parse(str::from_utf8(&lines).ok()?)))
    }
}

#[derive(Debug, Clone)]
pub enum Text {
    Stored(OriginalId),
    /// Fetched from the database, so that any thread can read it.
    Packed(Arc<Packed>),
    Plain(Arc<[u8]>),
    /// Parsed already, with line numbers that are the text's own.
    Parsed(Arc<[Dump]>),
}

/// A dump's place: which original, and which dump within it.
#[derive(Debug, Clone, Copy)]
struct Place {
    original: usize,
    position: usize,
}

/// A dump as its original, all the dumps of that, and its position among them.
type Read<'a> = (&'a Original, Arc<[Dump]>, usize);

#[derive(Debug, Clone)]
pub struct Timeline {
    pub host: String,
    originals: Vec<Original>,
    /// Every dump, oldest first.
    order: Vec<Place>,
}

/// Only a text that gave a dump, or was a swept host's answer, is ever stored.
pub fn read_stored(bytes: &[u8], keep_lines: bool) -> Result<Vec<Dump>> {
    Ok(grammar::read(&transcript::decode(bytes), ReadOptions { keep_lines, expects_dump: true })?)
}

impl Timeline {
    /// Ties in time go by modification time, then position in the text, then hash.
    pub fn new(host: String, originals: Vec<Original>) -> Self {
        let places = originals.iter().enumerate().flat_map(|(original, text)| {
            (0..text.dumps.len()).map(move |position| Place { original, position })
        });
        let mut order: Vec<_> = places.collect();
        order.sort_by_key(|place| {
            let Original { at, modified, hash, .. } = &originals[place.original];
            (*at, modified.as_microsecond(), place.position, hash.as_bytes())
        });
        Self { host, originals, order }
    }

    /// Reads no text yet: see [`Self::fetch`].
    pub fn load(store: &Store, host: HostId, name: String) -> Result<Self> {
        let mut summaries: FxHashMap<_, Arc<[DumpSummary]>> = FxHashMap::default();
        let mut originals = Vec::new();
        for sighting in store.sightings(host)? {
            let Sighting { original, hash, at, modified, source, lines } = sighting;
            let dumps = match summaries.entry(original) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(new) => new.insert(store.dumps(original)?.into()).clone(),
            };
            let text = Text::Stored(original);
            originals.push(Original { hash, at, modified, source, lines, dumps, text });
        }
        Ok(Self::new(name, originals))
    }

    /// The times at which the host was seen, oldest first.
    pub fn times(&self) -> Vec<Timestamp> {
        let mut times: Vec<_> =
            self.order.iter().map(|place| self.originals[place.original].at).collect();
        times.dedup();
        times
    }

    /// The dumps that bear on what the host was at `until`.
    fn relevant(&self, until: Timestamp) -> Vec<Place> {
        let is_known = |place: &Place| self.originals[place.original].at <= until;
        let known = &self.order[..self.order.partition_point(is_known)];
        let summary = |place: &Place| {
            let original = &self.originals[place.original];
            (original.at, &original.dumps[place.position])
        };
        let summaries: Vec<_> = known.iter().map(summary).collect();
        machine::relevant(&summaries).into_iter().map(|index| known[index]).collect()
    }

    /// Equal at two times between which nothing changed.
    pub fn fingerprint(&self, until: Timestamp) -> i64 {
        let identify = |place: Place| {
            let original = &self.originals[place.original];
            (original.at, (original.hash, place.position))
        };
        machine::fingerprint(&self.relevant(until).into_iter().map(identify).collect::<Vec<_>>())
    }

    /// Gets the stored texts that the machine at `until` needs, from `at_hand` or the database.
    pub fn fetch(
        &mut self,
        store: &Store,
        until: Timestamp,
        at_hand: impl Fn(&Hash) -> Option<Text>,
    ) -> Result<()> {
        for place in self.relevant(until) {
            let original = &mut self.originals[place.original];
            if let Text::Stored(id) = original.text {
                original.text = match at_hand(&original.hash) {
                    Some(text) => text,
                    None => Text::Packed(store.original(id)?.into()),
                };
            }
        }
        Ok(())
    }

    /// The dumps that are relevant at `until`.
    fn read(&self, until: Timestamp, keep_lines: bool) -> Result<Vec<Read<'_>>> {
        let mut parsed: FxHashMap<Hash, Arc<[Dump]>> = FxHashMap::default();
        let mut dumps = Vec::new();
        for place in self.relevant(until) {
            let original = &self.originals[place.original];
            let all = match (parsed.get(&original.hash), &original.text) {
                (Some(all), _) | (_, Text::Parsed(all)) => all.clone(),
                (_, Text::Plain(bytes)) => read_stored(bytes, keep_lines)?.into(),
                (_, Text::Packed(packed)) => read_stored(&packed.unpack()?, keep_lines)?.into(),
                (_, Text::Stored(_)) => {
                    anyhow::bail!("the text of {} was not fetched", original.source)
                }
            };
            parsed.insert(original.hash, all.clone());
            // On an outdated database, today's parsers may find fewer dumps than were counted.
            if place.position < all.len() {
                dumps.push((original, all, place.position));
            }
        }
        Ok(dumps)
    }

    /// The observations in the texts of the dumps that are relevant at `until`.
    fn observe(&self, until: Timestamp) -> Result<Vec<(Timestamp, Observation)>> {
        let mut places: Vec<_> = self.relevant(until).iter().map(|place| place.original).collect();
        places.dedup();
        let mut all = Vec::new();
        for original in places.into_iter().map(|place| &self.originals[place]) {
            let found = match &original.text {
                Text::Plain(bytes) => grammar::observe(&transcript::decode(bytes)),
                Text::Packed(packed) => grammar::observe(&transcript::decode(&packed.unpack()?)),
                Text::Stored(_) | Text::Parsed(_) => continue,
            };
            let map = original.line_map()?;
            all.extend(found.into_iter().map(|found| {
                let line = map.as_ref().map_or(found.line, |map| map.physical(found.line));
                let (source, host) = (Some(original.source.clone()), Some(self.host.clone()));
                (original.at, Observation { source, host, line, ..found })
            }));
        }
        Ok(all)
    }

    pub fn machine(&self, until: Timestamp) -> Result<machine::Machine> {
        let read = self.read(until, false)?;
        let dumps: Vec<_> =
            read.iter().map(|(original, all, position)| (original.at, &all[*position])).collect();
        let observations = self.observe(until)?;
        let observations: Vec<_> = observations.iter().map(|(at, found)| (*at, found)).collect();
        Ok(machine::build(&self.host, &dumps, &observations).machine)
    }

    /// Line numbers are not stored, so evidence comes from parsing the originals again.
    pub fn sources(&self, until: Timestamp) -> Result<Sources> {
        let place = |(original, all, position): Read| {
            let mut dump = Dump {
                source: Some(original.source.clone()),
                host: Some(self.host.clone()),
                ..all[position].clone()
            };
            if let Some(map) = original.line_map()? {
                dump.renumber(|line| map.physical(line));
            }
            Ok((original.at, dump))
        };
        let dumps = self.read(until, true)?.into_iter().map(place).collect::<Result<Vec<_>>>()?;
        Ok(Sources::new(&self.host, dumps, self.observe(until)?))
    }
}
