//! The fleet as it is by the clock. A sighting that is dated later is never current.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::Selector;
use crate::machine::{Configuration, Configurations, Machine};
use crate::record::{group_by, hostlist, units};
use crate::replay::{Texts, Timeline};
use crate::store::{ConfigurationRows, HostId};

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Timestamp,
    /// Whether the user gave the time, so that the times of files say nothing about it.
    pub is_set: bool,
}

impl Clock {
    pub fn new(set: Option<Timestamp>) -> Self {
        Self { now: set.unwrap_or_else(Timestamp::now), is_set: set.is_some() }
    }

    /// The latest time that a current sighting can have. A file server's clock may run a little
    /// ahead of this one.
    pub fn horizon(self) -> Timestamp {
        let skew = SignedDuration::from_mins(if self.is_set { 0 } else { 5 });
        self.now.checked_add(skew).unwrap_or(Timestamp::MAX)
    }
}

/// A host that has a sighting after the clock's time.
pub struct Postdated {
    /// The first such sighting.
    pub at: Timestamp,
    /// The host without those sightings. `None` if it has no other.
    pub machine: Option<Machine>,
}

impl Selector {
    pub(super) fn postdated(&self) -> Result<&BTreeMap<String, Postdated>> {
        if let Some(known) = self.postdated.get() {
            return Ok(known);
        }
        let (store, horizon) = (self.store()?, self.clock.horizon());
        let (mut hosts, configurations) = (BTreeMap::new(), Configurations::default());
        for (id, name, at) in store.seen_after(horizon)? {
            let mut machine = None;
            if let Some(window) = Timeline::load(store, (id, &name))?.window_at(horizon) {
                let mut texts = Texts::default();
                window.fetch(store, &mut texts)?;
                let current = Machine { tags: store.tags(id)?, ..window.machine(&name, &texts)? };
                machine = Some(configurations.share(current));
            }
            hosts.insert(name, Postdated { at, machine });
        }
        Ok(self.postdated.get_or_init(|| hosts))
    }

    /// A sentence for each day that has sightings and is yet to come.
    pub fn postdated_remarks(&self) -> Result<Vec<String>> {
        let by_day = group_by(self.postdated()?, |(_, host)| units::day(host.at));
        let remark = |hosts: &Vec<(&String, &Postdated)>| {
            let (day, names) =
                (units::day(hosts[0].1.at), hostlist::mention(hosts.iter().map(|it| it.0)));
            format!(
                "the dumps of {names} that are dated {day} are in the future by this clock, and \
                 were left out; if the date is wrong, `gpudb forget --at {day}` deletes them"
            )
        };
        Ok(by_day.iter().map(remark).collect())
    }

    /// The hosts that are not retired and are wanted by their name and configuration, in natural
    /// order.
    pub fn machines(
        &self,
        mut is_wanted: impl FnMut(&str, &Arc<Configuration>) -> bool,
    ) -> Result<Vec<Machine>> {
        let (postdated, mut earlier) = (self.postdated()?, Vec::new());
        let mut machines = self.store()?.machines(|name, configuration| {
            let Some(host) = postdated.get(name) else { return is_wanted(name, configuration) };
            earlier.extend(host.machine.clone().filter(|it| is_wanted(name, &it.configuration)));
            false
        })?;
        if !earlier.is_empty() {
            machines.extend(earlier);
            machines.sort_by(|a, b| hostlist::natural(&a.host, &b.host));
        }
        Ok(machines)
    }

    /// One host, retired or not. `None` if all its sightings are after the clock's time.
    pub(super) fn machine(
        &self,
        host: HostId,
        rows: &mut ConfigurationRows,
    ) -> Result<Option<Machine>> {
        let stored = self.store()?.machine(host, rows)?;
        Ok(self.postdated()?.get(&stored.host).map_or(Some(stored), |host| host.machine.clone()))
    }
}
