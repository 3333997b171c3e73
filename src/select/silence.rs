//! Which hosts have dropped out of the sweeps. This goes by the sightings, and not by the clock.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use crate::check::Absence;
use crate::store::{HostId, SeenRange, Store, SweepId};

/// How far back to look for a sweep with other hosts, past runs on the one host alone.
const MOST_SWEEPS: usize = 16;

/// The sweeps have gone on if two of the others, and a fifth of them, were seen again. Fewer may
/// be runs by hand.
const LEAST_HOSTS: usize = 2;
const LEAST_SHARE: usize = 5;

/// When each host of a database was first and last seen.
pub struct HostActivity<'a> {
    store: &'a Store,
    hosts: FxHashMap<HostId, SeenRange>,
    ids: FxHashMap<String, HostId>,
    newest: Timestamp,
    /// The hosts of each sweep that was looked at, the most recently seen first.
    sweeps: RefCell<FxHashMap<SweepId, Vec<(Timestamp, HostId)>>>,
}

impl<'a> HostActivity<'a> {
    pub fn load(store: &'a Store) -> Result<Self> {
        let all = store.seen_ranges()?;
        Ok(Self {
            store,
            ids: all.iter().map(|host| (host.name.clone(), host.id)).collect(),
            newest: all.iter().map(|host| host.last_seen).max().unwrap_or_default(),
            hosts: all.into_iter().map(|host| (host.id, host)).collect(),
            sweeps: RefCell::default(),
        })
    }

    /// Those that are not retired.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ids.keys().map(String::as_str)
    }

    pub fn first_seen(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        self.hosts.values().map(|host| (host.name.as_str(), host.first_seen))
    }

    /// Of a stored host.
    pub fn absence(&self, name: &str, silent_after: SignedDuration) -> Result<Option<Absence>> {
        let Some(id) = self.ids.get(name) else { return Ok(Some(Absence::Retired)) };
        let host = &self.hosts[id];
        // A nightly job does not reach a host at the same minute each night.
        let due = host.last_seen.checked_add(silent_after - silent_after / 50);
        let Some(due) = due.ok().filter(|due| *due <= self.newest && !host.is_ticket) else {
            return Ok(None);
        };
        let mut sweeps = self.sweeps.borrow_mut();
        for sweep in self.store.last_sweeps(*id, MOST_SWEEPS)? {
            let members = match sweeps.entry(sweep) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.members(sweep)?),
            };
            if let others @ 1.. = members.len().saturating_sub(1) {
                let seen_since = &members[..members.partition_point(|(seen, _)| *seen >= due)];
                let needed = LEAST_HOSTS.min(others).max(others.div_ceil(LEAST_SHARE));
                if seen_since.len() < needed {
                    return Ok(None);
                }
                let noticed = self.store.next_seen(seen_since[0].1, due)?;
                return Ok(Some(Absence::Silent(noticed.unwrap_or(due))));
            }
        }
        Ok(None)
    }

    fn members(&self, sweep: SweepId) -> Result<Vec<(Timestamp, HostId)>> {
        let ids = self.store.hosts_in_sweep(sweep)?;
        let hosts = ids.iter().filter_map(|id| self.hosts.get(id)).filter(|host| !host.is_ticket);
        let mut members: Vec<_> = hosts.map(|host| (host.last_seen, host.id)).collect();
        members.sort_unstable_by(|a, b| b.cmp(a));
        Ok(members)
    }
}
