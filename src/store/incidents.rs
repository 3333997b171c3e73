//! Each host's incidents and cards, and what has been mailed or accepted of them.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;
use rustc_hash::FxHashMap;

use super::{HostId, Store, json_column, time_column};
use crate::check::{Announcement, Incident};
use crate::fleet::cards::Stay;

impl Store {
    /// Replaces the host's incidents and its list of cards.
    pub fn put_record(&self, host: HostId, incidents: &[Incident], cards: &[Stay]) -> Result<()> {
        self.connection.prepare_cached("DELETE FROM incident WHERE host = ?")?.execute([host.0])?;
        let mut insert = self.connection.prepare_cached("INSERT INTO incident VALUES (?, ?, ?)")?;
        for (position, incident) in incidents.iter().enumerate() {
            insert.execute(params![host.0, position, serde_json::to_string(incident)?])?;
        }
        self.connection
            .prepare_cached("INSERT OR REPLACE INTO card_list VALUES (?, ?)")?
            .execute(params![host.0, serde_json::to_string(cards)?])?;
        Ok(())
    }

    pub fn has_open_incident(&self, host: HostId) -> Result<bool> {
        let select = "SELECT 1 FROM incident WHERE host = ? AND details ->> 'until' IS NULL";
        Ok(self.connection.prepare_cached(select)?.exists([host.0])?)
    }

    /// Those of every host, oldest first.
    pub fn incidents(&self) -> Result<Vec<Incident>> {
        let mut select = self.connection.prepare("SELECT details FROM incident")?;
        let mut incidents: Vec<Incident> =
            select.query_map([], |row| json_column(row, 0))?.collect::<Result<_, _>>()?;
        incidents.sort_by_key(|incident| incident.since);
        Ok(incidents)
    }

    /// By the name of the host.
    pub fn announcements(&self) -> Result<FxHashMap<String, Vec<Announcement>>> {
        let mut select = self.connection.prepare("SELECT host, details FROM announcement")?;
        let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for row in select.query_map([], |row| Ok((row.get(0)?, json_column(row, 1)?)))? {
            let (host, announcement) = row?;
            all.entry(host).or_default().push(announcement);
        }
        Ok(all)
    }

    pub fn put_announcements(&self, host: &str, announcements: &[Announcement]) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM announcement WHERE host = ?")?
            .execute([host])?;
        let mut insert =
            self.connection.prepare_cached("INSERT INTO announcement VALUES (?, ?)")?;
        for announcement in announcements {
            insert.execute([host, &serde_json::to_string(announcement)?])?;
        }
        Ok(())
    }

    /// The hashes of the remarks on the whole fleet that have been printed.
    pub fn remarks(&self) -> Result<Vec<String>> {
        let mut select = self.connection.prepare("SELECT hash FROM remark")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn put_remarks(&self, hashes: &[String]) -> Result<()> {
        self.connection.execute("DELETE FROM remark", [])?;
        for hash in hashes {
            self.connection.execute("INSERT OR IGNORE INTO remark VALUES (?)", [hash])?;
        }
        Ok(())
    }

    /// By the name of the host, each acceptance's key with the host's newest sighting at the time.
    pub fn acceptances(&self) -> Result<FxHashMap<String, Vec<(String, Timestamp)>>> {
        let mut select = self
            .connection
            .prepare("SELECT name, entry, as_of FROM acceptance JOIN host ON host.id = host")?;
        let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for row in
            select.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, time_column(row, 2)?))))?
        {
            let (host, acceptance) = row?;
            all.entry(host).or_default().push(acceptance);
        }
        Ok(all)
    }

    /// Notes the host's newest sighting up to `now`, unless the acceptance has been met before.
    pub fn add_acceptance(&self, host: HostId, key: &str, now: Timestamp) -> Result<()> {
        let mut insert = self.connection.prepare_cached(
            "INSERT OR IGNORE INTO acceptance
             SELECT host, ?2, at FROM sighting WHERE host = ?1 AND at <= ?3 ORDER BY at DESC LIMIT 1",
        )?;
        insert.execute(params![host.0, key, now.as_second()])?;
        Ok(())
    }

    pub fn retain_acceptances(&self, keys: &[&str]) -> Result<()> {
        let delete = "DELETE FROM acceptance WHERE entry NOT IN (SELECT value FROM json_each(?))";
        self.connection.execute(delete, [serde_json::to_string(keys)?])?;
        Ok(())
    }
}
