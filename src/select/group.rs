//! Selected machines, and the way back to their dumps.

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::Selector;
use crate::ingest::Timeline;
use crate::machine::Machine;
use crate::machine::Sources;

pub struct Group {
    pub machines: Vec<Machine>,
    /// One for each machine.
    pub(super) storage: Vec<Storage>,
}

pub(super) enum Storage {
    Files(Timeline),
    /// The database, as of a time.
    Store(Timestamp),
}

impl Group {
    pub(super) fn stored(machines: Vec<Machine>) -> Self {
        Self {
            storage: machines.iter().map(|_| Storage::Store(Timestamp::MAX)).collect(),
            machines,
        }
    }

    pub fn places(&self) -> Vec<usize> {
        (0..self.machines.len()).collect()
    }

    pub fn is_stored(&self) -> bool {
        self.storage.iter().all(|origin| matches!(origin, Storage::Store(_)))
    }

    /// The time as of which a machine is given.
    pub fn until(&self, place: usize) -> Timestamp {
        if let Storage::Store(until) = self.storage[place] { until } else { Timestamp::MAX }
    }

    pub fn retain(&mut self, mut is_kept: impl FnMut(&Machine) -> bool) {
        let all =
            std::mem::take(&mut self.machines).into_iter().zip(std::mem::take(&mut self.storage));
        (self.machines, self.storage) = all.filter(|(machine, _)| is_kept(machine)).unzip();
    }
}

impl Selector {
    /// Calls `work` in parallel on the timelines of the machines at some places in a group, each
    /// with the texts at hand that it needs for the given times.
    pub fn map_timelines<T: Send>(
        &self,
        group: &Group,
        places: &[usize],
        times: impl Fn(usize, &Timeline) -> Vec<Timestamp>,
        work: impl Fn(usize, &Timeline) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        const CHUNK: usize = 256;
        let timeline = |&place: &usize| {
            if let Storage::Files(timeline) = &group.storage[place] {
                return Ok((place, timeline.clone()));
            }
            let (store, name) = (self.store()?, &group.machines[place].host);
            let host =
                store.find_host(name)?.ok_or_else(|| anyhow::anyhow!("{name} is not stored"))?;
            let mut timeline = Timeline::load(store, host, name.clone())?;
            times(place, &timeline)
                .into_iter()
                .try_for_each(|until| timeline.fetch(store, until, |_| None))?;
            Ok((place, timeline))
        };
        let mut results = Vec::new();
        for chunk in places.chunks(CHUNK) {
            results.extend(match &chunk.iter().map(timeline).collect::<Result<Vec<_>>>()?[..] {
                // Starting the threads would take longer than one machine does.
                [(place, only)] => vec![work(*place, only)?],
                timelines => timelines
                    .par_iter()
                    .map(|(place, timeline)| work(*place, timeline))
                    .collect::<Result<_>>()?,
            });
        }
        Ok(results)
    }

    /// Calls `work` in parallel on the dossiers of the machines at some places in a group.
    pub fn map_sources<T: Send>(
        &self,
        group: &Group,
        places: &[usize],
        work: impl Fn(usize, Sources) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.map_timelines(
            group,
            places,
            |place, _| vec![group.until(place)],
            |place, timeline| Ok(work(place, timeline.sources(group.until(place))?)),
        )
    }
}
