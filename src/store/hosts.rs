//! Hosts, and what users have said of them: tags, former names and retirement.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::{Store, corrupt, optional_time_column, time_column};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub(super) i64);

/// When a user changed a tag or a retirement. Of two changes, the later stands.
pub type Changed = Timestamp;

impl Store {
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

    /// Does nothing if the tag has this value, or was changed later.
    pub fn set_tag(&self, host: HostId, key: &str, value: &str, changed: Changed) -> Result<()> {
        let mut upsert = self.connection.prepare_cached(
            "INSERT INTO tag (host, key, value, changed) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET value = ?3, changed = ?4 WHERE value <> ?3 AND changed < ?4",
        )?;
        upsert.execute(params![host.0, key, value, changed.as_microsecond()])?;
        Ok(())
    }

    /// When each of the host's tags was changed, and when its retirement was.
    pub fn times_of_changes(
        &self,
        host: HostId,
    ) -> Result<(BTreeMap<String, Changed>, Option<Changed>)> {
        let time = |micros| Timestamp::from_microsecond(micros).map_err(corrupt);
        let mut select =
            self.connection.prepare_cached("SELECT key, changed FROM tag WHERE host = ?")?;
        let tags = select.query_map([host.0], |row| Ok((row.get(0)?, time(row.get(1)?)?)))?;
        let retirement: Option<i64> = (self.connection)
            .prepare_cached("SELECT nullif(retirement_changed, 0) FROM host WHERE id = ?")?
            .query_row([host.0], |row| row.get(0))?;
        Ok((tags.collect::<Result<_, _>>()?, retirement.map(time).transpose()?))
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

    /// Does nothing if the host was retired or brought back later.
    pub fn set_retired_after(
        &self,
        host: HostId,
        time: Option<Timestamp>,
        changed: Changed,
    ) -> Result<()> {
        let mut update = self.connection.prepare_cached(
            "UPDATE host SET retired_after = ?1, retirement_changed = ?2
             WHERE id = ?3 AND coalesce(retirement_changed, -1) < ?2",
        )?;
        update.execute(params![
            time.map(Timestamp::as_second),
            changed.as_microsecond(),
            host.0
        ])?;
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

    /// Gives what users have said of one host, and have been told of it, to another. Where both have
    /// a tag, the second's stands.
    pub fn hand_over(&self, from: HostId, to: HostId) -> Result<()> {
        for table in ["tag", "former_name", "acceptance"] {
            let update = format!("UPDATE OR IGNORE {table} SET host = ? WHERE host = ?");
            self.connection.execute(&update, [to.0, from.0])?;
        }
        self.connection.execute(
            "UPDATE announcement SET host = (SELECT name FROM host WHERE id = ?)
             WHERE host = (SELECT name FROM host WHERE id = ?)",
            [to.0, from.0],
        )?;
        Ok(())
    }
}
