//! Works out how often a host is swept.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::series::Series;
use crate::record::group_by;
use crate::store::{HostId, Schedule, Store};

/// Enough for a week of nights with a file for each tool.
const RECENT_SIGHTINGS: usize = 32;

/// Sightings that are closer than this are one sweep, or someone trying again.
const SHORTEST_INTERVAL: SignedDuration = SignedDuration::from_mins(50);

const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The host's schedule as it was at a time. `None` if it had no dump by then.
pub fn schedule_at(
    store: &Store,
    (host, name): (HostId, &str),
    until: Timestamp,
) -> Result<Option<Schedule>> {
    let recent = store.recent_dumps(host, until, RECENT_SIGHTINGS)?;
    let Some((last_swept, source)) = recent.first().cloned() else { return Ok(None) };
    let first_seen = store.next_seen(host, Timestamp::MIN)?.unwrap_or(last_swept);
    // The scheduled job's file is the commonest, and the others were ingested by hand.
    let by_file = group_by(&recent, |(_, source)| Series::of(source, name).file);
    let of_job = by_file.iter().map(|alike| gaps(alike.iter().map(|(at, _)| *at)));
    let of_job = of_job.max_by_key(Vec::len).filter(|gaps| !gaps.is_empty());
    // Two files of different names are likelier a before and an after than a schedule.
    let of_all = || Some(gaps(recent.iter().map(|(at, _)| *at))).filter(|gaps| gaps.len() > 1);
    let interval = of_job.or_else(of_all).map(usual);
    Ok(Some(Schedule { first_seen, last_swept, source, interval }))
}

/// The times between sweeps. `times` are the newest first.
fn gaps(times: impl Iterator<Item = Timestamp>) -> Vec<SignedDuration> {
    const MOST_GAPS: usize = 9;
    let mut sweeps: Vec<_> = times.collect();
    sweeps.dedup_by(|older, newer| newer.duration_since(*older) < SHORTEST_INTERVAL);
    sweeps.windows(2).take(MOST_GAPS).map(|pair| pair[0].duration_since(pair[1])).collect()
}

/// The median, which a weekend or an outage does not move. A host that someone looked at twice in
/// an afternoon is not due every hour, so it takes three gaps to show an interval under a day.
fn usual(mut gaps: Vec<SignedDuration>) -> SignedDuration {
    gaps.sort_unstable();
    let median = gaps[(gaps.len() - 1) / 2];
    if gaps.len() < 3 { median.max(DAY) } else { median }
}
