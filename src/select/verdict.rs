//! Gathers what the one verdict needs: each host's past, and the rest of its fleet.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::silence::HostActivity;
use super::{Group, Selector, Storage};
use crate::check::{self, Absence, Fleet, HostToCheck, Options, Verdict};
use crate::fleet::history::{self, Transition};
use crate::machine::Machine;
use crate::store::Store;

impl Selector {
    /// One for each machine. It is the same whichever other machines are in the group.
    pub fn verdicts(&self, group: &Group, options: &Options) -> Result<Vec<Arc<Verdict>>> {
        let pasts = self.pasts(group)?;
        let mut verdicts = vec![Arc::default(); group.machines.len()];
        let mut left = group.places();
        while let Some(storage) = left.first().map(|place| &group.storage[*place]) {
            let places: Vec<_> =
                left.extract_if(.., |place| group.storage[*place].is_with(storage)).collect();
            let subjects = places.iter().map(|place| (&group.machines[*place], &pasts[*place][..]));
            let found = self.check_together(storage, subjects.collect(), options)?;
            places.into_iter().zip(found).for_each(|(place, verdict)| verdicts[place] = verdict);
        }
        Ok(verdicts)
    }

    fn check_together(
        &self,
        storage: &Storage,
        hosts: Vec<(&Machine, &[Transition])>,
        options: &Options,
    ) -> Result<Vec<Arc<Verdict>>> {
        let store = self.store_of(storage)?;
        let activity =
            store.map(|store| HostActivity::load(store, self.until(storage))).transpose()?;
        let asked: FxHashSet<_> = hosts.iter().map(|(machine, _)| machine.host.as_str()).collect();
        let mut others = Vec::new();
        if let Some((store, activity)) = store.zip(activity.as_ref())
            && activity.names().any(|name| !asked.contains(name))
        {
            others = self.fleet_at(store, storage, |name| !asked.contains(name))?;
        }
        let mut subjects = Vec::new();
        for (machine, past) in hosts {
            let absence = match &activity {
                None if matches!(storage, Storage::Text(_)) => None,
                None => Some(Absence::NeverSeen),
                Some(_) if !storage.is_with(&Storage::Database(Timestamp::MAX)) => None,
                Some(activity) => activity.absence(&machine.host, fixed_wait(&options.site))?,
            };
            subjects.push(HostToCheck { machine, past, absence });
        }
        let fleet = Fleet {
            subjects,
            others: &others,
            first_seen: activity.iter().flat_map(HostActivity::first_seen).collect(),
            is_stored: matches!(storage, Storage::Database(_)),
        };
        Ok(check::check_fleet(&fleet, options))
    }

    /// The wanted hosts as they were at a time.
    fn fleet_at(
        &self,
        store: &Store,
        storage: &Storage,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Machine>> {
        let Storage::Database(until) = *storage else {
            return store.machines(|name, _| is_wanted(name));
        };
        let machines = self.machines(|name, _| is_wanted(name))?;
        if until == Timestamp::MAX {
            return Ok(machines);
        }
        let now = Group::stored(machines);
        let then = |(machine, past): (&Machine, Vec<Transition>)| {
            let states = history::states(&past, machine);
            states.into_iter().rfind(|(began, _)| *began <= until).map(|(_, state)| state.clone())
        };
        Ok(now.machines.iter().zip(self.pasts(&now)?).filter_map(then).collect())
    }
}

/// The site's `silent_after`, if it has set one.
pub fn fixed_wait(site: &check::Site) -> Option<jiff::SignedDuration> {
    Some(site.silent_after).filter(|wait| *wait != check::Site::default().silent_after)
}
