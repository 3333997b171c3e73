//! When and from where each host was seen with each text.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::{HostId, OriginalId, Packed, Store, corrupt, optional_time_column, time_column};

/// A host seen with a text at a time.
#[derive(Debug, Clone)]
pub struct Sighting {
    pub original: OriginalId,
    pub at: Timestamp,
    /// Orders the texts of one time, such as those of one dated folder.
    pub modified: Timestamp,
    pub source: String,
    /// For one host's lines of a sweep, where they stood.
    pub lines: Option<Packed>,
    /// It was kept for its observations, so its lack of a dump is no failed run.
    pub is_log: bool,
    /// Which machine of a thread the host is. `None` if the whole text is the host's.
    pub machine: Option<u32>,
}

/// Tells a sighting from the host's others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SightingKey(i64, OriginalId);

impl Sighting {
    pub fn key(&self) -> SightingKey {
        SightingKey(self.at.as_second(), self.original)
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            original: OriginalId(row.get(0)?),
            at: time_column(row, 1)?,
            modified: Timestamp::from_microsecond(row.get(2)?).map_err(corrupt)?,
            source: row.get(3)?,
            lines: row.get::<_, Option<_>>(4)?.map(Packed),
            is_log: row.get(5)?,
            machine: row.get(6)?,
        })
    }
}

impl SightingKey {
    pub fn is_before(self, time: Timestamp) -> bool {
        self.0 < time.as_second()
    }
}

/// The statement that selects those of a host's sightings that meet a condition.
macro_rules! select_sightings {
    ($condition:literal) => {
        concat!(
            "SELECT original, at, modified, before || iif(has_host, host.name, '') || after,
                    lines, is_log, machine
             FROM sighting
             JOIN host ON host.id = sighting.host
             JOIN source ON source.id = sighting.source
             WHERE sighting.host = ? AND ",
            $condition,
            " ORDER BY at"
        )
    };
}

impl Store {
    /// In order of time.
    pub fn sightings(&self, host: HostId, since: Timestamp) -> Result<Vec<Sighting>> {
        self.select_sightings(select_sightings!("at >= ?"), [host.0, since.as_second()])
    }

    /// Those of one time.
    pub fn sightings_at(&self, host: HostId, at: Timestamp) -> Result<Vec<Sighting>> {
        self.select_sightings(select_sightings!("at = ?"), [host.0, at.as_second()])
    }

    pub fn sighting(&self, host: HostId, SightingKey(at, text): SightingKey) -> Result<Sighting> {
        let select = select_sightings!("at = ? AND original = ?");
        let found = self.select_sightings(select, [host.0, at, text.0])?.pop();
        Ok(found.ok_or_else(|| corrupt("a machine rests on a sighting that is not there"))?)
    }

    fn select_sightings(&self, sql: &str, values: impl Params) -> Result<Vec<Sighting>> {
        let mut select = self.connection.prepare_cached(sql)?;
        Ok(select.query_map(values, Sighting::read)?.collect::<Result<_, _>>()?)
    }

    /// Whether the host has ever been seen with this text.
    pub fn has_seen(&self, host: HostId, original: OriginalId) -> Result<bool> {
        let mut select = self
            .connection
            .prepare_cached("SELECT 1 FROM sighting WHERE host = ? AND original = ?")?;
        Ok(select.exists([host.0, original.0])?)
    }

    /// The time of the host's first dump at or after `since`.
    pub fn next_seen(&self, host: HostId, since: Timestamp) -> Result<Option<Timestamp>> {
        let mut select = self.connection.prepare_cached(
            "SELECT min(at) FROM sighting WHERE host = ? AND at >= ? AND NOT is_log",
        )?;
        Ok(select.query_row([host.0, since.as_second()], |row| optional_time_column(row, 0))?)
    }

    /// Replaces a sighting of the same time and text.
    pub fn put_sighting(&self, (host, name): (HostId, &str), sighting: &Sighting) -> Result<()> {
        let Sighting { original, at, modified, source, lines, is_log, machine } = sighting;
        let mut insert = self.connection.prepare_cached(
            "INSERT OR REPLACE INTO sighting
                 (host, at, original, modified, source, lines, is_log, machine)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![
            host.0,
            at.as_second(),
            original.0,
            modified.as_microsecond(),
            self.add_source(source, name)?,
            lines.as_ref().map(|lines| &lines.0),
            is_log,
            machine
        ])?;
        Ok(())
    }

    fn add_source(&self, path: &str, host: &str) -> Result<i64> {
        let around = path.rsplit_once(host);
        let (before, after) = around.unwrap_or((path, ""));
        let values = params![before, around.is_some(), after];
        let mut select = self.connection.prepare_cached(
            "SELECT id FROM source WHERE before = ? AND has_host = ? AND after = ?",
        )?;
        if let Some(source) = select.query_row(values, |row| row.get(0)).optional()? {
            return Ok(source);
        }
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO source (before, has_host, after) VALUES (?, ?, ?)")?;
        Ok(insert.insert(values)?)
    }

    pub fn delete_sighting(&self, host: HostId, SightingKey(at, text): SightingKey) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM sighting WHERE host = ? AND at = ? AND original = ?")?
            .execute([host.0, at, text.0])?;
        Ok(())
    }

    /// The hosts that are other machines of the host's threads. Each comes with whether it is a
    /// reply to a thread that this host opened.
    pub fn hosts_of_same_thread(&self, host: HostId) -> Result<Vec<(String, bool)>> {
        let mut select = self.connection.prepare_cached(
            "SELECT DISTINCT name, own.machine = 0 FROM sighting AS own
             CROSS JOIN sighting AS other ON other.at = own.at AND other.original = own.original
                  AND other.modified = own.modified AND other.machine <> own.machine
             JOIN host ON host.id = other.host
             WHERE own.host = ? AND own.machine IS NOT NULL",
        )?;
        Ok(select.query_map([host.0], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}
