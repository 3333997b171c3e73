//! Gathers what the one verdict needs: each host's past, and the rest of its fleet.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::silence::HostActivity;
use super::{Group, Selector, Storage};
use crate::check::{self, Absence, Fleet, HostToCheck, Incident, Options, Site, Verdict};
use crate::fleet::cards::CardId;
use crate::fleet::history::{self, Transition};
use crate::machine::Machine;
use crate::record::Event;
use crate::store::Store;

impl Selector {
    /// One for each machine. It is the same whichever other machines are in the group.
    pub fn verdicts(&self, group: &Group, options: &Options) -> Result<Vec<Arc<Verdict>>> {
        let (pasts, site_lines) = (self.pasts(group)?, self.site_lines(group, &options.site)?);
        let subject = |index: &usize| HostToCheck {
            past: &pasts[*index],
            site_lines: site_lines.get(*index).map_or(&[], Vec::as_slice),
            ..HostToCheck::without_past(&group.machines[*index])
        };
        let mut verdicts = vec![Arc::default(); group.machines.len()];
        let mut left = group.places();
        while let Some(storage) = left.first().map(|index| &group.storage[*index]) {
            let indices: Vec<_> =
                left.extract_if(.., |index| group.storage[*index].is_with(storage)).collect();
            let found =
                self.check_together(storage, indices.iter().map(subject).collect(), options)?;
            indices.into_iter().zip(found).for_each(|(index, verdict)| verdicts[index] = verdict);
        }
        Ok(verdicts)
    }

    /// The incidents that the cards of a stored machine had while they were in other hosts.
    pub fn incidents_elsewhere(&self, group: &Group) -> Result<Vec<Incident>> {
        let ([machine], [storage @ Storage::Database(_)]) =
            (&group.machines[..], &group.storage[..])
        else {
            return Ok(Vec::new());
        };
        let Some(store) = self.store_of(storage)? else { return Ok(Vec::new()) };
        let all = store.incidents()?.into_iter().filter_map(|it| it.at(self.until(storage)));
        // An address names a card only within its own host.
        let is_of_card = |it: &Incident| {
            CardId { pci_address: None, product: None, ..it.card.clone() }.is_in(machine)
        };
        Ok(all.filter(|it| it.host != machine.host && !it.is_excused && is_of_card(it)).collect())
    }

    fn check_together(
        &self,
        storage: &Storage,
        subjects: Vec<HostToCheck>,
        options: &Options,
    ) -> Result<Vec<Arc<Verdict>>> {
        let (store, until) = (self.store_of(storage)?, self.until(storage));
        let activity = store.map(|store| HostActivity::load(store, until)).transpose()?;
        let asked: FxHashSet<_> = subjects.iter().map(|it| it.machine.host.as_str()).collect();
        let mut others = Vec::new();
        if let Some((store, activity)) = store.zip(activity.as_ref())
            && activity.names().any(|name| !asked.contains(name))
        {
            others = self.fleet_at(store, storage, |name| !asked.contains(name))?;
        }
        let stored = store.filter(|_| matches!(storage, Storage::Database(_)));
        let (incidents, acceptances) = match stored {
            Some(store) => {
                let incidents = store.incidents()?.into_iter().filter_map(|it| it.at(until));
                (incidents.collect(), store.acceptances()?)
            }
            None => (incidents_of_files(&subjects), FxHashMap::default()),
        };
        let is_current = storage.is_with(&Storage::Database(Timestamp::MAX));
        let mut subjects = subjects;
        for subject in &mut subjects {
            let host = &subject.machine.host;
            subject.acceptances = acceptances.get(host).map_or(&[], Vec::as_slice);
            subject.absence = match &activity {
                Some(activity) if is_current => {
                    activity.absence(host, options.site.silent_after)?
                }
                _ => matches!(storage, Storage::Absent).then_some(Absence::NeverSeen),
            };
        }
        let fleet = Fleet {
            subjects,
            others: &others,
            first_seen: activity.iter().flat_map(HostActivity::first_seen).collect(),
            incidents: &incidents,
            now: stored.map(|_| until),
        };
        Ok(check::check_fleet(&fleet, options))
    }

    /// For each machine, the first line of its current texts that each of the site's warnings and
    /// errors matches. The texts are searched each time, so a new pattern needs no `reparse`.
    fn site_lines(&self, group: &Group, site: &Site) -> Result<Vec<Vec<(usize, Event)>>> {
        let patterns =
            site.messages.iter().enumerate().filter(|(_, message)| message.severity.is_some());
        let patterns: Vec<_> = patterns.map(|(index, message)| (index, &message.pattern)).collect();
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        self.map_windows(group, &group.places(), |_, fetched| {
            Ok(fetched.map(|(window, texts)| window.search(texts, &patterns)).unwrap_or_default())
        })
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

/// Files have no stored incidents, and only a host with several states can have ended one.
fn incidents_of_files(subjects: &[HostToCheck]) -> Vec<Incident> {
    let changed = subjects.iter().filter(|subject| subject.past.len() > 1);
    let mut incidents = check::own_incidents(changed.map(|it| (it.machine, it.past))).concat();
    incidents.sort_by_key(|incident| incident.since);
    incidents
}
