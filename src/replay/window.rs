//! The stored texts that are needed to rebuild a host's machine at one time.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use super::missed::missed_tools;
use super::seen::SeenText;
use super::series::is_title;
use super::texts::Texts;
use crate::machine::{self, Machine, Run, Sources};
use crate::read::Contents;
use crate::record::{Dump, Event, Tool};
use crate::store::{Sighting, Store};
use crate::transcript::LineMap;

/// A log expires once the host has a dump this much newer. It is less than a day, so that a nightly
/// sweep does not inherit yesterday's errors.
pub const LOG_LIFE: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Default)]
pub struct Window {
    /// The times of the first and the last text of the sweep that led to it.
    pub began: Timestamp,
    pub at: Timestamp,
    /// Oldest first.
    texts: Vec<Arc<SeenText>>,
    /// The dumps that still count, oldest first: each as an index into `texts`, and its index among
    /// that text's dumps.
    dumps: Vec<(usize, usize)>,
    /// The tools that the host used to answer with, and that its newest sweep lacks.
    missed: Vec<Tool>,
}

/// Dumps or observations, each with the sighting of the text that it is from.
type WithSighting<'a, T> = Vec<(&'a Sighting, &'a T)>;

impl Window {
    /// Adds the texts of the next sweep, and drops those that they supersede.
    pub(super) fn with(&self, new: &[Arc<SeenText>], first_seen: Option<Timestamp>) -> Self {
        let all: Vec<_> = self.texts.iter().chain(new).collect();
        let mut dumps: Vec<_> = (all.iter().enumerate())
            .flat_map(|(index, text)| text.dumps.iter().map(move |dump| (index, dump)))
            .collect();
        dumps.sort_by_key(|(index, (position, _))| {
            let SeenText { sighting, hash, .. } = &**all[*index];
            (sighting.at, sighting.modified, *position, hash)
        });
        let dated = dumps.iter().map(|(index, (_, summary))| (all[*index].sighting.at, summary));
        let summaries: Vec<_> = dated.collect();
        let relevant = machine::relevant(&summaries).into_iter().map(|index| dumps[index]);
        let relevant: Vec<_> = relevant.map(|(index, (position, _))| (index, *position)).collect();

        let newest_dump = relevant.last().map(|(index, _)| all[*index].sighting.at);
        let mut kept = current_logs(&all, newest_dump, first_seen);
        kept.extend(relevant.iter().map(|(index, _)| *index));
        let missed = missed_tools(&Vec::from_iter(all.iter().map(|text| &***text)));
        kept.extend(missed.grounds);
        kept.sort_unstable();
        kept.dedup();
        let renumber = |(index, position)| (kept.partition_point(|other| *other < index), position);
        Self {
            began: new.first().map_or(self.began, |text| text.sighting.at),
            missed: missed.tools,
            at: all.last().map_or(self.at, |text| text.sighting.at),
            texts: kept.iter().map(|index| all[*index].clone()).collect(),
            dumps: relevant.into_iter().map(renumber).collect(),
        }
    }

    pub fn sightings(&self) -> impl Iterator<Item = &Sighting> {
        self.texts.iter().map(|text| &text.sighting)
    }

    /// The time of each relevant dump, oldest first.
    pub(super) fn dump_times(&self) -> impl DoubleEndedIterator<Item = Timestamp> {
        self.dumps.iter().map(|(index, _)| self.texts[*index].sighting.at)
    }

    /// When the host last answered. For one that never has, when it was last asked.
    pub(super) fn last_seen(&self, machine: &Machine) -> Timestamp {
        let has_answered = machine.configuration.runs.iter().all(Run::is_answer);
        let dumps =
            self.texts.iter().flat_map(|text| text.dumps.iter().map(move |dump| (text, dump)));
        let newest = dumps.max_by_key(|(text, (_, dump))| {
            (has_answered || dump.tool.is_some(), text.sighting.at)
        });
        newest.map_or(self.at, |(text, _)| text.sighting.at)
    }

    /// The indices of the texts whose observations count: logs, and texts none of whose dumps a
    /// later run has replaced. So a kernel error ends with the first sweep that lacks it.
    fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.texts.len()).filter(|index| {
            if self.texts[*index].dumps.is_empty() {
                return true;
            }
            let later = self.texts[index + 1..].iter().flat_map(|text| &text.dumps);
            let is_replaced =
                |tool| later.clone().any(|(_, dump)| dump.tool == tool || Option::is_none(&tool));
            !self.texts[*index].dumps.iter().any(|(_, dump)| is_replaced(dump.tool))
        })
    }

    /// Equal for two windows that give the same machine.
    pub(super) fn fingerprint(&self) -> u64 {
        let dumps = self.dumps.iter().map(|(index, position)| (*index, Some(*position)));
        let identify = |(index, position): (usize, _)| {
            let Sighting { at, original, machine, .. } = self.texts[index].sighting;
            (at, (original, machine, position, self.texts[index].is_labelled(), &self.missed))
        };
        let all = dumps.chain(self.observed().map(|index| (index, None)));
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
    ) -> (WithSighting<'a, Dump>, WithSighting<'a, Event>) {
        // A stored text that is corrupt reads as one failed dump, so the index may be past the end.
        let dumps = self.dumps.iter().filter_map(|(index, position)| {
            let all = &contents[*index].dumps;
            Some((&self.texts[*index].sighting, all.get(*position).or(all.last())?))
        });
        let observations = self.observed().flat_map(|index| {
            let sighting = &self.texts[index].sighting;
            contents[index].events_of(sighting.machine).map(move |found| (sighting, found))
        });
        (dumps.collect(), observations.collect())
    }

    pub(super) fn build(&self, host: &str, contents: &[Arc<Contents>]) -> Machine {
        fn dated<T>(found: WithSighting<'_, T>) -> Vec<(Timestamp, &T)> {
            found.into_iter().map(|(sighting, item)| (sighting.at, item)).collect()
        }
        let (dumps, observations) = self.found(contents);
        let mut machine = machine::build(host, &dated(dumps), &dated(observations)).machine;
        let tickets = self.texts.iter().zip(contents).filter(|(_, text)| text.is_ticket);
        let tickets: Vec<_> = tickets.map(|(text, _)| &text.series).collect();
        // A user's ticket about a node does not take the node out of the fleet.
        let is_swept = |text: &Arc<SeenText>| {
            let is_apart =
                || tickets.iter().all(|ticket| !ticket.shares_folders_with(&text.series));
            text.is_labelled() || !tickets.is_empty() && text.series.has_dated_folder && is_apart()
        };
        machine.is_ticket = is_title(host)
            || (machine.is_ticket || !tickets.is_empty()) && !self.texts.iter().any(is_swept);
        machine.last_seen = self.last_seen(&machine);
        machine.with_missed_tools(&self.missed)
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
            (sighting.at, found.located(&sighting.source, Some(host), physical(sighting)))
        });
        let naming_lines = contents.iter().flat_map(|text| text.naming_lines.clone()).collect();
        Ok(Sources { naming_lines, ..Sources::new(host, dumps.collect(), observations.collect()) })
    }
}

/// The indices of the logs that still count. A log older than the host's first dump is dated at
/// that dump, since a ticket's files are often written days apart.
fn current_logs(
    all: &[&Arc<SeenText>],
    newest_dump: Option<Timestamp>,
    first_seen: Option<Timestamp>,
) -> Vec<usize> {
    // A file with the same name in a later night's folder is a newer copy, as is a rewritten one.
    let copy_of = |text: &SeenText| match text.series.has_dated_folder {
        true => {
            Some(format!("{}/{}", text.series.folder, text.sighting.source.rsplit('/').next()?))
        }
        false => (!text.series.is_stdin()).then(|| text.sighting.source.clone()),
    };
    let logs = || (0..all.len()).filter(|index| all[*index].sighting.is_log);
    let newest_copies: FxHashMap<_, _> =
        logs().filter_map(|it| Some((copy_of(all[it])?, it))).collect();
    let is_current = |index: &usize| {
        let at = all[*index].sighting.at;
        let written = first_seen.map_or(at, |first| first.max(at));
        newest_dump.is_none_or(|newest| newest.duration_since(written) <= LOG_LIFE)
            && copy_of(all[*index]).is_none_or(|file| newest_copies[&file] == *index)
    };
    logs().filter(is_current).collect()
}

fn line_map(sighting: &Sighting) -> Option<LineMap> {
    LineMap::parse(str::from_utf8(&sighting.lines.as_ref()?.unpack()?).ok()?)
}
