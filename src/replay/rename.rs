//! Gives a host another name, and joins its history to any that the name has.

use anyhow::Result;
use jiff::Timestamp;

use super::backlog::Backlog;
use crate::store::Store;

/// All or nothing. Returns whether a host had the new name already.
pub fn rename(store: &Store, old: &str, new: &str) -> Result<bool> {
    store.write(|store| {
        let from = store.host(old)?;
        let is_joined = store.find_host(new)?.is_some();
        let to = store.add_host(new)?;
        if !is_joined {
            store.set_retired_after(to, store.retired_after(from)?, Timestamp::now())?;
        }
        let sightings = store.sightings(from, Timestamp::MIN)?;
        for sighting in &sightings {
            let same_time = store.sightings_at(to, sighting.at)?;
            let twin = same_time.iter().find(|other| other.original == sighting.original);
            if twin.is_none_or(|twin| twin.modified < sighting.modified) {
                store.put_sighting((to, new), sighting)?;
            }
        }
        if let Some(last) = sightings.last() {
            store.add_former_name(to, old, last.at)?;
        }
        store.hand_over(from, to)?;
        store.delete_host(from)?;

        let mut backlog = Backlog::default();
        backlog.touch_all(to, new);
        backlog.replay(store)?;
        store.drop_unused_configurations()?;
        Ok(is_joined)
    })
}
