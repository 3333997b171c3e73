//! Which hosts have dropped out of the sweeps.
//!
//! A host that has been swept twice has a usual interval. It is silent once the hosts that it was
//! last swept with have been swept again, or once it is two intervals overdue.

use std::cell::RefCell;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::Absence;
use crate::replay::{self, Series};
use crate::store::{HostId, Schedule, ScheduledHost, Store};

/// Hosts that were swept further apart than this are swept by different jobs.
const SAME_JOB: SignedDuration = SignedDuration::from_mins(30);

/// How far back to look for a sweep with other hosts, past runs on the one host alone.
const MOST_SIGHTINGS: usize = 16;

/// Hosts that were swept within one such span get the same answer, which is worked out once.
const SPAN_SECONDS: i64 = 300;

/// The age at which the dump of a host with no usual interval is too old to show health.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(3 * 24);

/// When each host of a database is swept.
pub struct HostActivity<'a> {
    store: &'a Store,
    now: Timestamp,
    hosts: FxHashMap<HostId, ScheduledHost>,
    ids: FxHashMap<String, HostId>,
    newest: Timestamp,
    answers: RefCell<FxHashMap<Question, Option<Answer>>>,
}

/// Have the hosts that a series gave at one time been swept again since another?
#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    series: Series,
    swept: Timestamp,
    last_swept: Timestamp,
    interval: SignedDuration,
}

/// The time of the sweep that they were in, if there was one.
type Answer = Option<Timestamp>;

impl<'a> HostActivity<'a> {
    /// Sightings after `now` do not count.
    pub fn load(store: &'a Store, now: Timestamp) -> Result<Self> {
        let mut hosts = FxHashMap::default();
        for mut host in store.scheduled_hosts()? {
            if host.schedule.last_swept > now {
                let earlier = replay::schedule_at(store, (host.id, &host.name), now)?;
                let Some(schedule) = earlier else { continue };
                host.schedule = schedule;
            }
            hosts.insert(host.id, host);
        }
        Ok(Self {
            store,
            now,
            ids: hosts.values().map(|host| (host.name.clone(), host.id)).collect(),
            newest: hosts.values().map(|host| host.schedule.last_swept).max().unwrap_or_default(),
            hosts,
            answers: RefCell::default(),
        })
    }

    /// Those that are not retired.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ids.keys().map(String::as_str)
    }

    /// How many hosts are neither retired nor tickets.
    pub fn swept_hosts(&self) -> usize {
        self.hosts.values().filter(|host| !host.is_ticket).count()
    }

    pub fn first_seen(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        self.hosts.values().map(|host| (host.name.as_str(), host.schedule.first_seen))
    }

    /// Why a stored host's dumps say nothing of how it is now. `silent_after` is the site's fixed
    /// wait, if it has one.
    pub fn absence(
        &self,
        name: &str,
        silent_after: Option<SignedDuration>,
    ) -> Result<Option<Absence>> {
        let Some(id) = self.ids.get(name) else { return Ok(Some(Absence::Retired)) };
        let host = &self.hosts[id];
        let Schedule { last_swept, interval, .. } = host.schedule;
        let passed = |wait| last_swept.checked_add(wait).ok().filter(|end| *end <= self.now);
        Ok(match (interval, silent_after) {
            _ if host.is_ticket => None,
            (None, _) => passed(SHELF_LIFE).map(|_| Absence::Stale),
            (Some(_), Some(wait)) => passed(wait).map(Absence::Silent),
            (Some(interval), None) => (self.missed_sweep(host, interval)?)
                .or_else(|| passed(interval * 3))
                .map(Absence::Silent)
                .or_else(|| passed(interval * 2).map(|_| Absence::Stale)),
        })
    }

    /// The time of the first sweep of the host's companions that lacks it.
    fn missed_sweep(&self, host: &ScheduledHost, interval: SignedDuration) -> Result<Answer> {
        let last_swept = host.schedule.last_swept;
        if self.newest.duration_since(last_swept) < interval / 4 {
            return Ok(None);
        }
        let span = |time: Timestamp| {
            Timestamp::from_second(time.as_second() / SPAN_SECONDS * SPAN_SECONDS)
        };
        for (swept, source) in self.store.recent_dumps(host.id, self.now, MOST_SIGHTINGS)? {
            let series = Series::of(&source, &host.name);
            let question =
                Question { series, swept: span(swept)?, last_swept: span(last_swept)?, interval };
            let known = self.answers.borrow().get(&question).copied();
            let answer = known.map_or_else(|| self.answer(&question), Ok)?;
            self.answers.borrow_mut().insert(question, answer);
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
        Ok(None)
    }

    /// `None` if the host had no companions at that time.
    fn answer(&self, question: &Question) -> Result<Option<Answer>> {
        let Question { ref series, swept, last_swept, interval } = *question;
        let (mut own, mut other_racks) = (Companions::default(), Companions::default());
        let near = swept.checked_sub(SAME_JOB)?..=swept.checked_add(SAME_JOB)?;
        for (id, source) in self.store.swept_within(near)? {
            let Some(host) = self.hosts.get(&id).filter(|host| !host.is_ticket) else { continue };
            let then = Series::of(&source, &host.name);
            let companions = match then == *series {
                true => &mut own,
                false if then.shares_folders_with(series) => &mut other_racks,
                false => continue,
            };
            let lead = host.schedule.last_swept.duration_since(last_swept);
            companions.all.insert(id);
            companions.returned.extend((lead >= interval / 4).then_some(id));
            let is_same_job = || Series::of(&host.schedule.source, &host.name) == then;
            companions
                .on_schedule
                .extend((lead >= interval * 3 / 4 && is_same_job()).then_some(id));
        }
        let others = own.all.len().saturating_sub(1);
        if others == 0 && other_racks.all.is_empty() {
            return Ok(None);
        }
        // A few hosts that came in another way, or far ahead of time, were ingested by hand. And
        // another rack's job may simply have come first, until this host's own time has passed.
        let is_due = self.now.duration_since(last_swept) >= interval;
        let (witnesses, wait) = if own.returned.len() > (others / 2).max(2) {
            (own.returned, interval / 4)
        } else if own.on_schedule.len() >= if series.is_stdin() { others.clamp(1, 3) } else { 1 } {
            (own.on_schedule, interval * 3 / 4)
        } else if is_due {
            (other_racks.on_schedule, interval * 3 / 4)
        } else {
            return Ok(Some(None));
        };
        let Some(witness) = witnesses.iter().min_by_key(|id| &self.hosts[*id].name) else {
            return Ok(Some(None));
        };
        Ok(Some(self.store.next_seen(*witness, last_swept.checked_add(wait)?)?))
    }
}

#[derive(Default)]
struct Companions {
    all: FxHashSet<HostId>,
    /// Those that have been seen well after the host.
    returned: FxHashSet<HostId>,
    /// Those that the same job has given again, about an interval after the host or later.
    on_schedule: FxHashSet<HostId>,
}
