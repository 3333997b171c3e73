//! Brings hosts' machines and transitions up to date with their sightings.
//!
//! A transition depends only on the machine at one time and at the time before. So a new night
//! costs one step, and a late dump costs the steps in which it is in use.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::record::{HostHistory, write_records};
use super::schedule::schedule_at;
use super::seen::LONGEST_PAUSE;
use super::texts::Texts;
use super::timeline::Timeline;
use super::window::{LOG_LIFE, Window};
use crate::fleet::history::{self, Transition};
use crate::machine::{Configurations, Machine};
use crate::read::Contents;
use crate::store::{self, ConfigurationRows, HostId, OriginalId, Store};

/// How many hosts, and about how many packed texts, are in memory at once.
const MOST_HOSTS: usize = 256;
const MOST_TEXTS: usize = 4096;

/// The hosts whose sightings have changed.
#[derive(Default)]
pub struct Backlog {
    /// Each with its name, and the times of the first and last of those sightings.
    hosts: BTreeMap<HostId, (String, RangeInclusive<Timestamp>)>,
    pub texts: Texts,
}

impl Backlog {
    pub fn touch(&mut self, host: HostId, name: &str, times: RangeInclusive<Timestamp>) {
        let (_, known) = self.hosts.entry(host).or_insert_with(|| (name.to_owned(), times.clone()));
        *known = *known.start().min(times.start())..=*known.end().max(times.end());
    }

    pub fn touch_all(&mut self, host: HostId, name: &str) {
        self.touch(host, name, Timestamp::MIN..=Timestamp::MAX);
    }

    pub fn replay(self, store: &Store) -> Result<()> {
        let (mut texts, mut rows) = (self.texts, ConfigurationRows::default());
        let mut hosts = self.hosts.into_iter().peekable();
        while hosts.peek().is_some() {
            store::check_interrupt()?;
            let mut plans = Vec::new();
            while plans.len() < MOST_HOSTS
                && texts.fetched_count() < MOST_TEXTS
                && let Some((host, (name, times))) = hosts.next()
            {
                let plan = Plan::new(store, host, name, times, &mut rows)?;
                plan.fetch(store, &mut texts)?;
                plans.push(plan);
            }
            let configurations = Configurations::default();
            let run = |plan: Plan| plan.run(&texts, &configurations);
            let mut changed = Vec::new();
            for replayed in plans.into_par_iter().map(run).collect::<Result<Vec<_>>>()? {
                changed.extend(replayed.write(store, &mut rows)?);
            }
            write_records(store, &changed)?;
            texts.drop_fetched();
        }
        Ok(())
    }
}

/// The steps to go through for one host.
struct Plan {
    host: HostId,
    name: String,
    since: Timestamp,
    /// The window before the first step, if the host had been seen by then.
    start: Option<Window>,
    /// The machine of `start`, if that is the stored one.
    stored: Option<Machine>,
    steps: Vec<Window>,
    /// Whether the last step is the host's newest.
    reaches_end: bool,
}

struct Replayed {
    host: HostId,
    name: String,
    times: RangeInclusive<Timestamp>,
    transitions: Vec<Transition>,
    current: Option<(Machine, Window)>,
    /// The new sightings are the newest, and changed nothing.
    is_only_seen_again: bool,
}

impl Plan {
    fn new(
        store: &Store,
        host: HostId,
        name: String,
        touched: RangeInclusive<Timestamp>,
        rows: &mut ConfigurationRows,
    ) -> Result<Self> {
        let mut since = *touched.start();
        let in_use = store.in_use(host)?;
        let is_later = !in_use.is_empty() && in_use.iter().all(|key| key.is_before(since));
        let resumed = is_later.then(|| Timeline::resume(store, (host, &name), &in_use, since));
        // The new texts may be the rest of a sweep whose first files are stored already.
        let begins_sweep =
            |timeline: &Timeline| timeline.windows().all(|it| it.at < since || it.began >= since);
        let (timeline, stored) = match resumed.transpose()?.filter(begins_sweep) {
            Some(timeline) => (timeline, Some(store.machine(host, rows)?)),
            None => {
                since = since.checked_sub(LONGEST_PAUSE).unwrap_or(Timestamp::MIN);
                (Timeline::load(store, (host, &name))?, None)
            }
        };
        let mut windows = timeline.windows().peekable();
        let start = std::iter::from_fn(|| windows.next_if(|window| window.at < since)).last();
        since = windows.peek().map_or(since, |window| window.began.min(since));

        // A backdated dump can move the host's first-seen time, which changes when logs expire. So
        // treat sightings up to `LOG_LIFE` after the first window past the changed range as
        // affected too.
        let (mut steps, mut settled) = (Vec::<Window>::new(), None);
        for window in windows.by_ref() {
            if window.at > *touched.end() {
                settled.get_or_insert(window.at.checked_add(LOG_LIFE).unwrap_or(Timestamp::MAX));
            }
            let affected = since..=settled.unwrap_or(Timestamp::MAX);
            let is_affected = window.sightings().any(|sighting| affected.contains(&sighting.at));
            steps.push(window);
            if !is_affected {
                break;
            }
        }
        let reaches_end = windows.peek().is_none();
        Ok(Self { host, name, since, start, stored, steps, reaches_end })
    }

    /// Gets the texts of the windows that [`Self::run`] will build.
    fn fetch(&self, store: &Store, texts: &mut Texts) -> Result<()> {
        let mut last =
            self.start.as_ref().filter(|_| self.stored.is_some()).map(Window::fingerprint);
        for window in self.start.iter().chain(&self.steps) {
            let fingerprint = Some(window.fingerprint());
            if std::mem::replace(&mut last, fingerprint) != fingerprint {
                window.fetch(store, texts)?;
            }
        }
        Ok(())
    }

    fn run(self, texts: &Texts, configurations: &Configurations) -> Result<Replayed> {
        // Most of a window's texts were in the one before.
        let mut parsed: Vec<(OriginalId, Arc<Contents>)> = Vec::new();
        let mut build = |window: &Window| {
            let contents = window.read(|sighting| {
                let known = parsed.iter().find(|(id, _)| *id == sighting.original);
                known.map_or_else(|| texts.read(sighting, false), |(_, known)| Ok(known.clone()))
            })?;
            let machine = configurations.share(window.build(&self.name, &contents));
            parsed = window.sightings().map(|sighting| sighting.original).zip(contents).collect();
            anyhow::Ok(machine)
        };
        let is_resumed = self.stored.is_some();
        let mut state = match (self.stored, self.start) {
            (Some(machine), Some(window)) => Some((machine, window)),
            (None, Some(window)) => Some((build(&window)?, window)),
            (_, None) => None,
        };
        let mut transitions = Vec::new();
        for window in self.steps {
            let machine = match state {
                Some((machine, last)) if last.fingerprint() == window.fingerprint() => {
                    seen_again(machine, &last, &window)
                }
                before => {
                    let (before, after) = (before.map(|(machine, _)| machine), build(&window)?);
                    transitions.extend(Transition::between(before, &after, window.began));
                    after
                }
            };
            state = Some((machine, window));
        }
        let until = state.as_ref().filter(|_| !self.reaches_end).map(|(_, window)| window.at);
        Ok(Replayed {
            host: self.host,
            name: self.name,
            times: self.since..=until.unwrap_or(Timestamp::MAX),
            is_only_seen_again: is_resumed && transitions.is_empty(),
            transitions,
            current: state.filter(|_| self.reaches_end),
        })
    }
}

/// The machine of `last`, at the times of a window that has the same dumps.
fn seen_again(machine: Machine, last: &Window, window: &Window) -> Machine {
    let moved = |time| last.dump_times().zip(window.dump_times()).find(|(old, _)| *old == time);
    Machine {
        last_seen: window.last_seen(&machine),
        last_good: machine.last_good.and_then(moved).map(|(_, new)| new),
        ..machine
    }
}

impl Replayed {
    /// Returns the host's history, if its incidents or its cards may have changed.
    fn write(self, store: &Store, rows: &mut ConfigurationRows) -> Result<Option<HostHistory>> {
        let Self { host, name, times, transitions, current, is_only_seen_again } = self;
        store.put_transitions(host, times, &transitions, rows)?;
        if let Some(schedule) = schedule_at(store, (host, &name), Timestamp::MAX)? {
            store.put_schedule(host, &schedule)?;
        }
        if let Some((machine, window)) = &current {
            let in_use: Vec<_> = window.sightings().map(store::Sighting::key).collect();
            store.put_machine(host, machine, &in_use, rows)?;
        }
        if store.is_in_memory()
            || is_only_seen_again && !needs_judging(store, host, current.as_ref())?
        {
            return Ok(None);
        }
        let is_whole_history =
            current.is_some() && transitions.first().is_some_and(|it| it.before.is_none());
        let past = if is_whole_history { transitions } else { store.transitions(&name, rows)? };
        let machine =
            current.map_or_else(|| store.machine(host, rows), |(machine, _)| Ok(machine))?;
        Ok(Some(HostHistory { host, machine, past }))
    }
}

/// Whether a host's incidents can change although it has no new state, as they do while a count climbs.
fn needs_judging(store: &Store, host: HostId, current: Option<&(Machine, Window)>) -> Result<bool> {
    Ok(current.is_some_and(|(machine, _)| history::has_high_counts(machine))
        || store.has_open_incident(host)?)
}
