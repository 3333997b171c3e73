//! What selected machines were before.

use anyhow::Result;
use jiff::Timestamp;

use super::{Group, Selector};
use crate::fleet::cards::{self, Stay};
use crate::fleet::history::{self, ChangeSet, Transition};
use crate::store::ConfigurationRows;

impl Selector {
    /// The changes to the machines from a time on, oldest first.
    pub fn changes(&self, group: &Group, since: Timestamp) -> Result<Vec<ChangeSet>> {
        let mut all = Vec::new();
        for (place, machine) in group.machines.iter().enumerate() {
            if let Some(store) = self.store_of(&group.storage[place])? {
                all.extend(
                    store.changes(&machine.host, &(since..=self.until(&group.storage[place])))?,
                );
            }
        }
        all.sort_by_key(|changes| changes.at);
        Ok(all)
    }

    /// Where the card with this UUID or serial number came and went, oldest first.
    pub fn follow_card(&self, group: &Group, id: &str) -> Result<Vec<ChangeSet>> {
        let mut all = Vec::new();
        for (machine, past) in group.machines.iter().zip(self.pasts(group)?) {
            all.extend(history::follow_card(id, &history::states(&past, machine)));
        }
        all.sort_by_key(|changes| changes.at);
        Ok(all)
    }

    /// For each machine, the boards that it has had.
    pub fn stays(&self, group: &Group) -> Result<Vec<Vec<Stay>>> {
        let hosts = group.machines.iter().zip(self.pasts(group)?);
        Ok(hosts.map(|(machine, past)| cards::stays(&history::states(&past, machine))).collect())
    }

    /// The fleet and the retired hosts.
    pub fn every_host(&self) -> Result<Group> {
        let mut group = self.fleet()?;
        group.append(self.by_id(self.store()?.retired_hosts()?.into_iter().map(|(host, _)| host))?);
        Ok(group)
    }

    /// The stored hosts that may have had the card, retired ones too.
    pub fn holders_of(&self, id: &str) -> Result<Group> {
        self.by_id(self.store()?.hosts_that_have_had(&cards::bare_id(id))?)
    }

    /// For each machine, its transitions up to its time.
    pub(super) fn pasts(&self, group: &Group) -> Result<Vec<Vec<Transition>>> {
        let mut pasts = Vec::new();
        let (mut rows, mut last_store) = (ConfigurationRows::default(), None);
        for (place, machine) in group.machines.iter().enumerate() {
            let storage = &group.storage[place];
            // Each database numbers its configurations in its own way.
            if last_store.replace(storage).is_some_and(|last| !last.is_with(storage)) {
                rows = ConfigurationRows::default();
            }
            let store = self.store_of(storage)?;
            let past =
                store.map(|store| store.transitions(&machine.host, &mut rows)).transpose()?;
            let mut past = past.unwrap_or_default();
            past.retain(|transition| transition.at <= self.until(&group.storage[place]));
            pasts.push(past);
        }
        Ok(pasts)
    }
}
