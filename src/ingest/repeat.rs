//! Judges a text that its host has had before, when only a modification time dates it.
//!
//! A collector may have written it again, which is a sighting. Or an old file was touched or
//! copied, and must not become current.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;

use crate::store::{HostId, Sighting, Store};

/// A text that lags further behind the host's newest sighting is no longer being collected.
const LONGEST_LAG: SignedDuration = SignedDuration::from_hours(24);

/// `is_from_before` picks the host's sightings that were there before this run.
pub fn is_sighting(
    store: &Store,
    host: HostId,
    repeat: &Sighting,
    is_from_before: impl Fn(&Sighting) -> bool,
) -> Result<bool> {
    let (original, when) = (repeat.original, |seen: &Sighting| (seen.at, seen.modified));
    // The text is usually last night's, and then the rest of the history need not be read.
    let mut history = Vec::new();
    for since in [repeat.at.checked_sub(LONGEST_LAG * 2).unwrap_or(Timestamp::MIN), Timestamp::MIN]
    {
        history = store.sightings(host, since)?;
        history.retain(&is_from_before);
        if history.iter().any(|seen| seen.original == original) {
            break;
        }
    }
    let of_this_text = history.iter().filter(|seen| seen.original == original);
    let Some(last) = of_this_text.map(when).max() else { return Ok(true) };
    // Touching and copying move a time forward only.
    if repeat.at < last.0 {
        return Ok(true);
    }
    let since: Vec<_> = history.iter().filter(|seen| when(seen) > last).collect();
    // The file has held another text meanwhile, so it was rewritten: the host is back as it was.
    if since.iter().any(|seen| seen.source == repeat.source && seen.at <= repeat.at) {
        return Ok(true);
    }
    if since.iter().any(|seen| seen.at.duration_since(last.0) > LONGEST_LAG) {
        return Ok(false);
    }
    let tools = |original| {
        anyhow::Ok(store.dumps(original)?.iter().map(|dump| dump.tool).collect::<FxHashSet<_>>())
    };
    for newer in since {
        if !tools(newer.original)?.is_disjoint(&tools(original)?) {
            return Ok(false);
        }
    }
    Ok(true)
}
