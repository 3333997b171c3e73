//! The stored texts that are needed to rebuild a host's machine at one time.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::sweep::is_title;
use super::texts::Texts;
use super::timeline::SeenText;
use crate::input::STDIN;
use crate::machine::{self, Machine, Sources};
use crate::read::Contents;
use crate::record::{Dump, Observation};
use crate::store::{Sighting, Store};
use crate::transcript::LineMap;

/// A log expires once the host has a dump this much newer. It is less than a day, so that a nightly
/// sweep does not inherit yesterday's errors.
pub const LOG_LIFE: SignedDuration = SignedDuration::from_hours(12);

/// Per host. A support bundle can hold hundreds of logs, which repeat each other.
const MOST_LOGS: usize = 64;

#[derive(Clone, Default)]
pub struct Window {
    pub at: Timestamp,
    /// Oldest first.
    texts: Vec<Arc<SeenText>>,
    /// The dumps that still count, oldest first: each as an index into `texts`, and its index among
    /// that text's dumps.
    dumps: Vec<(usize, usize)>,
}

/// Dumps or observations, each with the sighting of the text that it is from.
type WithSighting<'a, T> = Vec<(&'a Sighting, &'a T)>;

impl Window {
    /// Adds the texts of the next timestamp, and drops those that they supersede.
    pub(super) fn with(&self, new: &[Arc<SeenText>], first_seen: Option<Timestamp>) -> Self {
        let all: Vec<_> = self.texts.iter().chain(new).collect();
        let mut dumps: Vec<_> = (all.iter().enumerate())
            .flat_map(|(place, text)| text.dumps.iter().map(move |dump| (place, dump)))
            .collect();
        dumps.sort_by_key(|(place, (position, _))| {
            let SeenText { sighting, hash, .. } = &**all[*place];
            (sighting.at, sighting.modified, *position, hash)
        });
        let dated = dumps.iter().map(|(place, (_, summary))| (all[*place].sighting.at, summary));
        let summaries: Vec<_> = dated.collect();
        let relevant = machine::relevant(&summaries).into_iter().map(|index| dumps[index]);
        let relevant: Vec<_> = relevant.map(|(place, (position, _))| (place, *position)).collect();

        let newest_dump = relevant.last().map(|(place, _)| all[*place].sighting.at);
        let mut kept = current_logs(&all, newest_dump, first_seen);
        kept.extend(relevant.iter().map(|(place, _)| *place));
        kept.sort_unstable();
        kept.dedup();
        let renumber = |(place, position)| (kept.partition_point(|other| *other < place), position);
        Self {
            at: all.last().map_or(self.at, |text| text.sighting.at),
            texts: kept.iter().map(|place| all[*place].clone()).collect(),
            dumps: relevant.into_iter().map(renumber).collect(),
        }
    }

    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.texts.iter().map(|text| &text.sighting)
    }

    /// The time of each relevant dump, oldest first.
    pub(super) fn dump_times(&self) -> impl DoubleEndedIterator<Item = Timestamp> {
        self.dumps.iter().map(|(place, _)| self.texts[*place].sighting.at)
    }

    /// The indices of the texts whose observations count: logs, and texts none of whose dumps a
    /// later run has replaced. So a kernel error ends with the first sweep that lacks it.
    fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.texts.len()).filter(|place| {
            let later = self.texts[place + 1..].iter().flat_map(|text| &text.dumps);
            let is_replaced =
                |tool| later.clone().any(|(_, dump)| dump.tool == tool || Option::is_none(&tool));
            !self.texts[*place].dumps.iter().any(|(_, dump)| is_replaced(dump.tool))
        })
    }

    /// Equal for two windows that give the same machine.
    pub(super) fn fingerprint(&self) -> u64 {
        let dumps = self.dumps.iter().map(|(place, position)| (*place, Some(*position)));
        let identify = |(place, position): (usize, _)| {
            let Sighting { at, original, machine, .. } = self.texts[place].sighting;
            (at, (original, machine, position))
        };
        let all = dumps.chain(self.observed().map(|place| (place, None)));
        machine::fingerprint(&all.map(identify).collect::<Vec<_>>())
    }

    pub fn fetch(&self, store: &Store, texts: &mut Texts) -> Result<()> {
        self.sightings().try_for_each(|sighting| texts.fetch(store, sighting.original))
    }

    /// The contents of each text. `read` gives them for a sighting.
    pub(super) fn read(
        &self,
        read: impl FnMut(&Sighting) -> Result<Arc<Contents>>,
    ) -> Result<Vec<Arc<Contents>>> {
        self.sightings().map(read).collect()
    }

    fn found<'a>(
        &'a self,
        contents: &'a [Arc<Contents>],
    ) -> (WithSighting<'a, Dump>, WithSighting<'a, Observation>) {
        // A stored text that is corrupt reads as one failed dump, so the index may be past the end.
        let dumps = self.dumps.iter().filter_map(|(place, position)| {
            let all = &contents[*place].dumps;
            Some((&self.texts[*place].sighting, all.get(*position).or(all.last())?))
        });
        let observations = self.observed().flat_map(|place| {
            let sighting = &self.texts[place].sighting;
            contents[place].observations_of(sighting.machine).map(move |found| (sighting, found))
        });
        (dumps.collect(), observations.collect())
    }

    pub(super) fn build(&self, host: &str, contents: &[Arc<Contents>]) -> Machine {
        fn dated<T>(found: WithSighting<'_, T>) -> Vec<(Timestamp, &T)> {
            found.into_iter().map(|(sighting, item)| (sighting.at, item)).collect()
        }
        let (dumps, observations) = self.found(contents);
        let mut machine = machine::build(host, &dated(dumps), &dated(observations)).machine;
        machine.is_ticket |= is_title(host) || contents.iter().any(|text| text.is_ticket);
        machine
    }

    pub fn machine(&self, host: &str, texts: &Texts) -> Result<Machine> {
        Ok(self.build(host, &self.read(|sighting| texts.read(sighting, false))?))
    }

    /// Line numbers are not stored, so evidence comes from parsing the originals again.
    pub fn sources(&self, host: &str, texts: &Texts) -> Result<Sources> {
        let contents = self.read(|sighting| texts.read(sighting, true))?;
        let (dumps, observations) = self.found(&contents);
        let maps: Vec<_> = self.sightings().map(|seen| (seen.key(), line_map(seen))).collect();
        let physical = |sighting: &Sighting| {
            let map = maps.iter().find(|(key, _)| *key == sighting.key());
            let map = map.and_then(|(_, map)| map.as_ref());
            move |line| map.map_or(line, |map| map.physical(line))
        };
        let origin = |sighting: &Sighting| (Some(sighting.source.clone()), Some(host.to_owned()));
        let dumps = dumps.into_iter().map(|(sighting, dump)| {
            let (source, host) = origin(sighting);
            let mut dump = Dump { source, host, ..dump.clone() };
            dump.renumber(physical(sighting));
            (sighting.at, dump)
        });
        let observations = observations.into_iter().map(|(sighting, found)| {
            let ((source, host), line) = (origin(sighting), physical(sighting)(found.line));
            (sighting.at, Observation { source, host, line, ..found.clone() })
        });
        Ok(Sources::new(host, dumps.collect(), observations.collect()))
    }
}

/// The indices of the logs that still count. A log older than the host's first dump is dated at
/// that dump, since a ticket's files are often written days apart.
fn current_logs(
    all: &[&Arc<SeenText>],
    newest_dump: Option<Timestamp>,
    first_seen: Option<Timestamp>,
) -> Vec<usize> {
    let is_current = |place: &usize| {
        let Sighting { at, source, is_log, .. } = &all[*place].sighting;
        let written = first_seen.map_or(*at, |first| first.max(*at));
        let is_same_file = |later: &&Arc<SeenText>| {
            source != STDIN && later.sighting.is_log && later.sighting.source == *source
        };
        *is_log
            && newest_dump.is_none_or(|newest| newest.duration_since(written) <= LOG_LIFE)
            && !all[place + 1..].iter().any(is_same_file)
    };
    (0..all.len()).rev().filter(is_current).take(MOST_LOGS).collect()
}

fn line_map(sighting: &Sighting) -> Option<LineMap> {
    LineMap::parse(str::from_utf8(&sighting.lines.as_ref()?.unpack()?).ok()?)
}
