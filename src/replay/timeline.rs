//! A host's texts in order of time.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::window::Window;
use crate::machine::DumpSummary;
use crate::store::{HostId, Sighting, SightingKey, Store};

/// A sighting, with what the database knows of its text without parsing it.
pub struct SeenText {
    pub sighting: Sighting,
    /// The host's own dumps, each with its position among those of the text.
    pub dumps: Vec<(usize, DumpSummary)>,
    /// Orders texts that nothing else does, whichever was ingested first.
    pub hash: [u8; blake3::OUT_LEN],
}

pub struct Timeline {
    /// The time of the host's first dump. Only a log that is looked at alone has none.
    first_seen: Option<Timestamp>,
    texts: Vec<Arc<SeenText>>,
}

impl Timeline {
    pub fn load(store: &Store, host: HostId) -> Result<Self> {
        Self::of(store, host, store.sightings(host, Timestamp::MIN)?)
    }

    /// Only the sightings from `since` on, and those in use just before. It gives the same windows
    /// from then on, and takes no longer for a host with years of history.
    pub fn resume(
        store: &Store,
        host: HostId,
        in_use: &[SightingKey],
        since: Timestamp,
    ) -> Result<Self> {
        let earlier = in_use.iter().map(|key| store.sighting(host, *key));
        let mut sightings = earlier.collect::<Result<Vec<_>>>()?;
        sightings.extend(store.sightings(host, since)?);
        Self::of(store, host, sightings)
    }

    fn of(store: &Store, host: HostId, sightings: Vec<Sighting>) -> Result<Self> {
        let mut texts = Vec::new();
        for sighting in sightings {
            let all = store.dumps(sighting.original)?;
            let dumps = own_dumps(&sighting, &all).map(|(place, dump)| (place, dump.clone()));
            let (dumps, hash) = (dumps.collect(), store.hash_of(sighting.original)?.into());
            texts.push(Arc::new(SeenText { sighting, dumps, hash }));
        }
        texts.sort_by_key(|text| (text.sighting.at, text.sighting.modified, text.hash));
        Ok(Self { first_seen: store.next_seen(host, Timestamp::MIN)?, texts })
    }

    /// The texts in use at each time at which the host was seen, from its first dump on.
    pub fn windows(&self) -> impl Iterator<Item = Window> {
        let by_time = self.texts.chunk_by(|a, b| a.sighting.at == b.sighting.at);
        let windows = by_time.scan(Window::default(), |window, texts| {
            *window = window.with(texts, self.first_seen);
            Some(window.clone())
        });
        windows.filter(|window| self.first_seen.is_none_or(|first| window.at >= first))
    }

    /// `None` if the host was not seen until later.
    pub fn window_at(&self, time: Timestamp) -> Option<Window> {
        self.windows().take_while(|window| window.at <= time).last()
    }
}

/// Those of a text's dumps that are the sighted host's, each with its position.
pub fn own_dumps<'a>(
    sighting: &Sighting,
    all: &'a [DumpSummary],
) -> impl Iterator<Item = (usize, &'a DumpSummary)> {
    // Later parsers may find fewer machines in a thread, and a host must keep some dump.
    let machine = sighting.machine.filter(|own| all.iter().any(|dump| dump.machine == *own));
    let is_log = sighting.is_log;
    all.iter().enumerate().filter(move |(_, dump)| {
        machine.is_none_or(|own| dump.machine == own) && !(is_log && dump.tool.is_none())
    })
}
