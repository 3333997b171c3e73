//! Takes sightings out of the history: one sweep's, or the old ones that showed nothing new.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;

use super::backlog::Backlog;
use super::time::Moment;
use super::timeline::Timeline;
use crate::record::group_by;
use crate::store::{HostId, Sighting, Store};

/// Some of one host's sightings.
pub struct Doomed {
    pub host: HostId,
    pub name: String,
    pub sightings: Vec<Sighting>,
}

/// The sightings of a day, or those of the sweep that was under way at a time.
pub fn sightings_of_sweep(
    store: &Store,
    hosts: &[(HostId, String)],
    when: Moment,
) -> Result<Vec<Doomed>> {
    // A sweep's files are written one after another.
    const SPREAD: SignedDuration = SignedDuration::from_mins(10);
    let spread = if when.start == when.end { SPREAD } else { SignedDuration::ZERO };
    let near = when.start.checked_sub(spread)?..=when.end.checked_add(spread)?;
    let mut all = Vec::new();
    for (host, name) in hosts {
        let mut sightings = store.sightings(*host, *near.start())?;
        sightings.retain(|sighting| near.contains(&sighting.at));
        all.push(Doomed { host: *host, name: name.clone(), sightings });
    }
    let is_named = |sighting: &Sighting| (when.start..=when.end).contains(&sighting.at);
    let folder = |sighting: &Sighting| Some(sighting.source.rsplit_once('/')?.0.to_owned());
    let named = all.iter().flat_map(|doomed| &doomed.sightings).filter(|it| is_named(it));
    let folders: FxHashSet<_> = named.filter_map(folder).collect();
    for doomed in &mut all {
        let sightings = std::mem::take(&mut doomed.sightings);
        for mut of_file in group_by(sightings, |sighting| sighting.source.clone()) {
            // A file that was also seen at another time belongs to another sweep then.
            let is_alone = of_file.len() == 1;
            of_file.retain(|sighting| {
                is_named(sighting)
                    || is_alone && folder(sighting).is_some_and(|it| folders.contains(&it))
            });
            doomed.sightings.extend(of_file);
        }
    }
    all.retain(|doomed| !doomed.sightings.is_empty());
    Ok(all)
}

/// The sightings before a time without which each host has the same history and incidents.
pub fn uneventful_sightings(
    store: &Store,
    hosts: &[(HostId, String)],
    before: Timestamp,
) -> Result<Vec<Doomed>> {
    let mut all = Vec::new();
    for (host, name) in hosts {
        let changes = store.transition_times(*host)?;
        let windows: Vec<_> = Timeline::load(store, (*host, name))?.windows().collect();
        // The sweep before a change stays too, since it says when a lost card was last seen. So do
        // the last three, which give the host's usual interval.
        let (mut kept, mut precedes_change) = (FxHashSet::default(), false);
        for (age, window) in windows.iter().rev().enumerate() {
            let is_change = changes.binary_search(&window.began).is_ok();
            let is_needed =
                window.sightings().any(|it| it.at >= window.began && kept.contains(&it.key()));
            if age < 3 || window.at >= before || is_change || precedes_change || is_needed {
                kept.extend(window.sightings().map(Sighting::key));
            }
            precedes_change = is_change;
        }
        let mut sightings = store.sightings(*host, Timestamp::MIN)?;
        sightings.retain(|sighting| sighting.at < before && !kept.contains(&sighting.key()));
        if !sightings.is_empty() {
            all.push(Doomed { host: *host, name: name.clone(), sightings });
        }
    }
    Ok(all)
}

/// Deletes the sightings, and each host that is left with no dump. All or nothing.
pub fn forget_sightings(store: &Store, doomed: &[Doomed]) -> Result<()> {
    store.erase(|store| {
        let mut backlog = Backlog::default();
        for Doomed { host, name, sightings } in doomed {
            sightings
                .iter()
                .try_for_each(|sighting| store.delete_sighting(*host, sighting.key()))?;
            if store.next_seen(*host, Timestamp::MIN)?.is_some() {
                backlog.touch_all(*host, name);
            } else {
                store.delete_host(*host)?;
            }
        }
        backlog.replay(store)
    })
}
