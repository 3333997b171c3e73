//! When each host is swept, and with which others.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rusqlite::params;

use super::{HostId, Store, time_column};

#[derive(Debug, Clone)]
pub struct Schedule {
    pub first_seen: Timestamp,
    /// The time of its newest dump or failed run.
    pub last_swept: Timestamp,
    /// Where that one came from.
    pub source: String,
    /// `None` until it has been swept twice.
    pub interval: Option<SignedDuration>,
}

pub struct ScheduledHost {
    pub id: HostId,
    pub name: String,
    pub is_ticket: bool,
    pub schedule: Schedule,
}

impl Store {
    pub fn put_schedule(&self, host: HostId, schedule: &Schedule) -> Result<()> {
        let Schedule { first_seen, last_swept, source, interval } = schedule;
        let (first_seen, last_swept) = (first_seen.as_second(), last_swept.as_second());
        self.connection
            .prepare_cached("INSERT OR REPLACE INTO schedule VALUES (?, ?, ?, ?, ?)")?
            .execute(params![
            host.0,
            first_seen,
            last_swept,
            source,
            interval.map(|it| it.as_secs())
        ])?;
        Ok(())
    }

    /// The hosts that are not retired. A ticket with no dump has only the time of its text.
    pub fn scheduled_hosts(&self) -> Result<Vec<ScheduledHost>> {
        let mut select = self.connection.prepare(
            "SELECT id, name, is_ticket, coalesce(first_seen, last_seen),
                    coalesce(last_swept, last_seen), coalesce(source, ''), usual_interval
             FROM machine LEFT JOIN schedule USING (host) JOIN host ON host.id = machine.host
             WHERE retired_after IS NULL OR last_good > retired_after",
        )?;
        let hosts = select.query_map([], |row| {
            let schedule = Schedule {
                first_seen: time_column(row, 3)?,
                last_swept: time_column(row, 4)?,
                source: row.get(5)?,
                interval: row.get::<_, Option<_>>(6)?.map(SignedDuration::from_secs),
            };
            let (id, name, is_ticket) = (HostId(row.get(0)?), row.get(1)?, row.get(2)?);
            Ok(ScheduledHost { id, name, is_ticket, schedule })
        })?;
        Ok(hosts.collect::<Result<_, _>>()?)
    }

    /// The time and source of the host's newest sightings that are not logs, the newest first.
    pub fn recent_dumps(
        &self,
        host: HostId,
        until: Timestamp,
        most: usize,
    ) -> Result<Vec<(Timestamp, String)>> {
        let mut select = self.connection.prepare_cached(
            "SELECT at, before || iif(has_host, host.name, '') || after
             FROM sighting JOIN host ON host.id = sighting.host JOIN source ON source.id = source
             WHERE sighting.host = ? AND at <= ? AND NOT is_log
             ORDER BY at DESC, modified DESC LIMIT ?",
        )?;
        let values = params![host.0, until.as_second(), most];
        let found = select.query_map(values, |row| Ok((time_column(row, 0)?, row.get(1)?)))?;
        Ok(found.collect::<Result<_, _>>()?)
    }

    /// Each host that has a dump or a failed run within a stretch of time, with the source.
    pub fn swept_within(&self, times: RangeInclusive<Timestamp>) -> Result<Vec<(HostId, String)>> {
        let mut select = self.connection.prepare_cached(
            "SELECT DISTINCT sighting.host, before || iif(has_host, host.name, '') || after
             FROM sighting JOIN host ON host.id = sighting.host JOIN source ON source.id = source
             WHERE at BETWEEN ? AND ? AND NOT is_log",
        )?;
        let times = [times.start().as_second(), times.end().as_second()];
        let found = select.query_map(times, |row| Ok((HostId(row.get(0)?), row.get(1)?)))?;
        Ok(found.collect::<Result<_, _>>()?)
    }

    /// Each host that has a sighting after a time, with its name and the first such time.
    pub fn seen_after(&self, time: Timestamp) -> Result<Vec<(HostId, String, Timestamp)>> {
        let mut select = self.connection.prepare_cached(
            "SELECT id, name, min(at) FROM sighting INDEXED BY sighting_by_time
             JOIN host ON host.id = sighting.host WHERE at > ? GROUP BY id",
        )?;
        let found = select.query_map([time.as_second()], |row| {
            Ok((HostId(row.get(0)?), row.get(1)?, time_column(row, 2)?))
        })?;
        Ok(found.collect::<Result<_, _>>()?)
    }
}
