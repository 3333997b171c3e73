//! A host's texts in order of time.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::seen::{LONGEST_PAUSE, SeenText, own_dumps};
use super::series::Series;
use super::window::Window;
use crate::store::{HostId, Sighting, SightingKey, Store};

pub struct Timeline {
    /// The time of the host's first dump. Only a log that is looked at alone has none.
    first_seen: Option<Timestamp>,
    texts: Vec<Arc<SeenText>>,
}

impl Timeline {
    pub fn load(store: &Store, host: (HostId, &str)) -> Result<Self> {
        Self::of(store, host, store.sightings(host.0, Timestamp::MIN)?)
    }

    /// Only the sightings from `since` on, and those in use just before. It gives the same windows
    /// from then on, and takes no longer for a host with years of history.
    pub fn resume(
        store: &Store,
        host: (HostId, &str),
        in_use: &[SightingKey],
        since: Timestamp,
    ) -> Result<Self> {
        let earlier = in_use.iter().map(|key| store.sighting(host.0, *key));
        let mut sightings = earlier.collect::<Result<Vec<_>>>()?;
        sightings.extend(store.sightings(host.0, since)?);
        Self::of(store, host, sightings)
    }

    fn of(store: &Store, (host, name): (HostId, &str), sightings: Vec<Sighting>) -> Result<Self> {
        let mut texts = Vec::new();
        for sighting in sightings {
            let all = store.dumps(sighting.original)?;
            let dumps = own_dumps(&sighting, &all).map(|(index, dump)| (index, dump.clone()));
            let (dumps, hash) = (dumps.collect(), store.hash_of(sighting.original)?.into());
            let series = Series::of(&sighting.source, name);
            texts.push(Arc::new(SeenText { sighting, series, dumps, hash }));
        }
        texts.sort_by_key(|text| (text.sighting.at, text.sighting.modified, text.hash));
        Ok(Self { first_seen: store.next_seen(host, Timestamp::MIN)?, texts })
    }

    /// The texts in use after each sweep of the host, from its first dump on.
    pub fn windows(&self) -> impl Iterator<Item = Window> {
        let mut rest = &self.texts[..];
        let sweeps = std::iter::from_fn(move || rest.split_off(..sweep_length(rest)?));
        let windows = sweeps.scan(Window::default(), |window, texts| {
            *window = window.with(texts, self.first_seen);
            Some(window.clone())
        });
        windows.filter(|window| self.first_seen.is_none_or(|first| window.at >= first))
    }

    /// `None` if the host was not seen until later.
    pub fn window_at(mut self, time: Timestamp) -> Option<Window> {
        self.texts.retain(|text| text.sighting.at <= time);
        self.windows().last()
    }
}

/// How many of the texts make up the first sweep. A sweep may write a file for each tool, minutes
/// apart, and the host was never in the state that tonight's rocminfo and last night's amd-smi give.
fn sweep_length(texts: &[Arc<SeenText>]) -> Option<usize> {
    let begins_next = |index: &usize| {
        let (earlier, text) = (&texts[..*index], &texts[*index]);
        let pause = text.sighting.at.duration_since(earlier[*index - 1].sighting.at);
        let at_once = texts[*index..].iter().take_while(|it| it.sighting.at == text.sighting.at);
        let supersedes = |new: &Arc<SeenText>| earlier.iter().any(|old| new.supersedes(old));
        pause > LONGEST_PAUSE || pause.is_positive() && at_once.into_iter().any(supersedes)
    };
    (!texts.is_empty()).then(|| (1..texts.len()).find(begins_next).unwrap_or(texts.len()))
}
