//! Hosts, and what users have said of them: tags, former names and retirement.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{Store, optional_time_column, time_column};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub(super) i64);

/// When a host was first and last seen.
pub struct SeenRange {
    pub id: HostId,
    pub name: String,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub is_ticket: bool,
}

impl Store {
    /// Of the hosts that are not retired.
    pub fn seen_ranges(&self) -> Result<Vec<SeenRange>> {
        let mut select = self.connection.prepare(
            "SELECT id, name, (SELECT min(at) FROM transition WHERE transition.host = id),
                    last_seen, is_ticket
             FROM machine JOIN host ON host.id = machine.host
             WHERE retired_after IS NULL OR last_good > retired_after",
        )?;
        let hosts = select.query_map([], |row| {
            Ok(SeenRange {
                id: HostId(row.get(0)?),
                name: row.get(1)?,
                first_seen: time_column(row, 2)?,
                last_seen: time_column(row, 3)?,
                is_ticket: row.get(4)?,
            })
        })?;
        Ok(hosts.collect::<Result<_, _>>()?)
    }

    /// Retired ones too.
    pub fn hosts(&self) -> Result<Vec<(HostId, String)>> {
        self.select_hosts("SELECT id, name FROM host ORDER BY id")
    }

    pub fn retired_hosts(&self) -> Result<Vec<(HostId, String)>> {
        self.select_hosts(
            "SELECT id, name FROM host WHERE retired_after IS NOT NULL
             AND NOT EXISTS (SELECT 1 FROM machine WHERE host = host.id AND last_good > retired_after)",
        )
    }

    fn select_hosts(&self, sql: &str) -> Result<Vec<(HostId, String)>> {
        let mut select = self.connection.prepare_cached(sql)?;
        let hosts = select.query_map([], |row| Ok((HostId(row.get(0)?), row.get(1)?)))?;
        Ok(hosts.collect::<Result<_, _>>()?)
    }

    pub fn find_host(&self, name: &str) -> Result<Option<HostId>> {
        let mut select = self.connection.prepare_cached("SELECT id FROM host WHERE name = ?")?;
        Ok(select.query_row([name], |row| row.get(0).map(HostId)).optional()?)
    }

    /// A host that must be there.
    pub fn host(&self, name: &str) -> Result<HostId> {
        self.find_host(name)?.with_context(|| format!("no stored host is `{name}`"))
    }

    pub fn add_host(&self, name: &str) -> Result<HostId> {
        if let Some(host) = self.find_host(name)? {
            return Ok(host);
        }
        let mut insert = self.connection.prepare_cached("INSERT INTO host (name) VALUES (?)")?;
        Ok(HostId(insert.insert([name])?))
    }

    pub fn set_tag(&self, host: HostId, key: &str, value: &str) -> Result<()> {
        self.connection
            .prepare_cached("INSERT OR REPLACE INTO tag (host, key, value) VALUES (?, ?, ?)")?
            .execute(params![host.0, key, value])?;
        Ok(())
    }

    pub fn tags(&self, host: HostId) -> Result<BTreeMap<String, String>> {
        let mut select =
            self.connection.prepare_cached("SELECT key, value FROM tag WHERE host = ?")?;
        Ok(select.query_map([host.0], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    /// The time after which a good dump brings the host back, if it was ever retired.
    pub fn retired_after(&self, host: HostId) -> Result<Option<Timestamp>> {
        let mut select =
            self.connection.prepare_cached("SELECT retired_after FROM host WHERE id = ?")?;
        Ok(select.query_row([host.0], |row| optional_time_column(row, 0))?)
    }

    pub fn set_retired_after(&self, host: HostId, time: Option<Timestamp>) -> Result<()> {
        self.connection
            .prepare_cached("UPDATE host SET retired_after = ? WHERE id = ?")?
            .execute(params![time.map(Timestamp::as_second), host.0])?;
        Ok(())
    }

    /// Today's name of the host that had this name at that time and was renamed since.
    pub fn renamed(&self, name: &str, at: Timestamp) -> Result<Option<String>> {
        let mut select = self.connection.prepare_cached(
            "SELECT host.name FROM former_name JOIN host ON host.id = former_name.host
             WHERE former_name.name = ? AND until >= ? ORDER BY until",
        )?;
        Ok(select.query_row(params![name, at.as_second()], |row| row.get(0)).optional()?)
    }

    /// Each with the last time at which the host was seen under it.
    pub fn former_names(&self, host: HostId) -> Result<Vec<(String, Timestamp)>> {
        let mut select =
            self.connection.prepare_cached("SELECT name, until FROM former_name WHERE host = ?")?;
        let names = select.query_map([host.0], |row| Ok((row.get(0)?, time_column(row, 1)?)))?;
        Ok(names.collect::<Result<_, _>>()?)
    }

    pub fn add_former_name(&self, host: HostId, name: &str, until: Timestamp) -> Result<()> {
        self.connection
            .prepare_cached(
                "INSERT OR REPLACE INTO former_name (name, until, host) VALUES (?, ?, ?)",
            )?
            .execute(params![name, until.as_second(), host.0])?;
        Ok(())
    }

    /// Gives one host's tags and former names to another, whose own tags stand.
    pub fn hand_over(&self, from: HostId, to: HostId) -> Result<()> {
        for table in ["tag", "former_name"] {
            let update = format!("UPDATE OR IGNORE {table} SET host = ? WHERE host = ?");
            self.connection.execute(&update, [to.0, from.0])?;
        }
        Ok(())
    }
}
