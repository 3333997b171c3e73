//! The stored texts that are needed to rebuild a host's machine at one time.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use rustc_hash::FxHashMap;

use super::missed::missed_tools;
use super::seen::SeenText;
use super::series::is_title;
use super::texts::{self, Texts};
use crate::machine::{self, Machine, Run, Sources};
use crate::read::Contents;
use crate::record::{Basis, Dump, Event, EventKind, Tool};
use crate::store::{Packed, Sighting, Store};
use crate::transcript::{self, LineMap};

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
    /// The host has come back in a later night's folder, so prose in its text is a login banner.
    is_nightly: bool,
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
        let is_later_night = |index: &usize| {
            let SeenText { series, sighting, .. } = &**all[*index];
            let age = first_seen.map(|first| sighting.at.duration_since(first));
            series.has_dated_folder && !sighting.is_log && age > Some(LOG_LIFE)
        };
        Self {
            is_nightly: kept.iter().any(is_later_night),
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
            let Sighting { at, original, machine, is_log, ref source, .. } =
                self.texts[index].sighting;
            let log = is_log.then_some(source);
            let is_swept = self.is_nightly || self.texts[index].is_labelled();
            (at, (original, machine, position, is_swept, &self.missed, log))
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
        let events = located_failures(host, observations);
        let events: Vec<_> = events.iter().map(|(at, event)| (*at, &**event)).collect();
        let mut machine = machine::build(host, &dated(dumps), &events).machine;
        let tickets = self.texts.iter().zip(contents).filter(|(_, text)| text.is_ticket);
        let tickets: Vec<_> = tickets.map(|(text, _)| &text.series).collect();
        // A user's ticket about a node does not take the node out of the fleet.
        let is_swept = |text: &Arc<SeenText>| {
            let is_apart =
                || tickets.iter().all(|ticket| !ticket.shares_folders_with(&text.series));
            text.is_labelled() || !tickets.is_empty() && text.series.has_dated_folder && is_apart()
        };
        machine.is_ticket = is_title(host)
            || (machine.is_ticket || !tickets.is_empty())
                && !self.is_nightly
                && !self.texts.iter().any(is_swept);
        machine.last_seen = self.last_seen(&machine);
        machine.with_missed_tools(&self.missed)
    }

    pub fn machine(&self, host: &str, texts: &Texts) -> Result<Machine> {
        Ok(self.build(host, &self.read(|sighting| texts.read(sighting, false))?))
    }

    /// The first line of the current texts that each pattern matches, with the pattern's number.
    pub fn search(&self, texts: &Texts, patterns: &[(usize, &Regex)]) -> Vec<(usize, Event)> {
        let mut found: Vec<(usize, Event)> = Vec::new();
        for sighting in self.observed().map(|index| &self.texts[index].sighting) {
            let Some(bytes) = texts.bytes(sighting.original) else { continue };
            let text = transcript::decode(&bytes);
            for (number, pattern) in patterns {
                let is_found = found.iter().any(|(known, _)| known == number);
                let Some(start) = pattern.find(&text).filter(|_| !is_found).map(|it| it.start())
                else {
                    continue;
                };
                let line = text[..start].matches('\n').count();
                let mut event = Event::new(EventKind::Sign, "", Basis::Printed);
                event.text = text.lines().nth(line).unwrap_or_default().trim().to_owned();
                event.line = u32::try_from(line + 1).unwrap_or(u32::MAX);
                found.push((
                    *number,
                    event.located(&sighting.source, None, physical_lines(sighting)),
                ));
            }
        }
        found
    }

    /// Line numbers are not stored, so evidence comes from parsing the originals again. A long log
    /// is the exception, and gives the events that the stored machine has from it.
    pub fn sources(&self, machine: &Machine, texts: &Texts) -> Result<Sources> {
        let host = machine.host.as_str();
        let contents = self.read(|sighting| match texts.is_long_log(sighting) {
            true => Ok(Arc::new(texts::read(b"", true, false)?)),
            false => texts.read(sighting, true),
        })?;
        let (dumps, observations) = self.found(&contents);
        let maps: FxHashMap<_, _> =
            self.sightings().map(|it| (it.key(), physical_lines(it))).collect();
        let physical = |sighting: &Sighting| &maps[&sighting.key()];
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
        let mut events: Vec<_> = observations.collect();
        for log in self.sightings().filter(|sighting| texts.is_long_log(sighting)) {
            let own =
                machine.events().iter().filter(|event| event.source.as_ref() == Some(&log.source));
            events.extend(own.map(|event| (log.at, event.clone())));
        }
        events.sort_by_key(|(at, _)| *at);
        Ok(Sources { naming_lines, ..Sources::new(host, dumps.collect(), events) })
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

/// A failure keeps its file and its line there, since it may outlast its text as evidence. So does a
/// boot, since what matters is which of them came first, and all that a log has.
fn located_failures<'a>(
    host: &str,
    events: WithSighting<'a, Event>,
) -> Vec<(Timestamp, Cow<'a, Event>)> {
    let mut maps = FxHashMap::default();
    let locate = |(sighting, event): (&'a Sighting, &'a Event)| {
        let is_fact = event.kind.symptom().is_none() && event.action.is_none();
        if is_fact && event.kind != EventKind::Boot && !sighting.is_log {
            return (sighting.at, Cow::Borrowed(event));
        }
        let physical = maps.entry(sighting.key()).or_insert_with(|| physical_lines(sighting));
        (sighting.at, Cow::Owned(event.located(&sighting.source, Some(host), &*physical)))
    };
    events.into_iter().map(locate).collect()
}

/// From a line of the host's own text to the line of the sweep that it was taken from.
fn physical_lines(sighting: &Sighting) -> impl Fn(u32) -> u32 + use<> {
    let text = sighting.lines.as_ref().and_then(Packed::unpack);
    let map = text.and_then(|text| LineMap::parse(str::from_utf8(&text).ok()?));
    move |line| map.as_ref().map_or(line, |map| map.physical(line))
}
