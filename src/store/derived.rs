//! The tables that `reparse` can rebuild: dumps, configurations and current machines.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, params};
use rustc_hash::FxHashMap;
use serde_json::{Map, json};

use super::{HostId, OriginalId, Store, corrupt};
use crate::machine::{Configuration, Description, DumpSummary, Machine, OwnValues};
use crate::record::{Dialect, Status, Tool, hostlist};

const SELECT_MACHINES: &str = "SELECT host, name, configuration, last_seen, title, own
     FROM machine JOIN host ON host.id = machine.host";

/// Reads each configuration and description once, so that machines share them in memory too.
#[derive(Default)]
struct Loaded {
    configurations: FxHashMap<i64, Arc<Configuration>>,
    descriptions: FxHashMap<i64, Arc<Description>>,
}

impl Store {
    /// The revision of the code that made the derived tables; `None` while they are empty.
    pub fn revision(&self) -> Result<Option<u32>> {
        let select = "SELECT revision FROM derivation WHERE EXISTS (SELECT 1 FROM host)";
        Ok(self.connection.query_row(select, [], |row| row.get(0)).optional()?)
    }

    /// Empties the derived tables, to be filled by code of this revision.
    pub fn reset_derived(&self, revision: u32) -> Result<()> {
        self.connection.execute_batch("DELETE FROM machine; DELETE FROM dump;")?;
        self.connection.execute("UPDATE derivation SET revision = ?", [revision])?;
        self.drop_unused_configurations()
    }

    pub fn drop_unused_configurations(&self) -> Result<()> {
        Ok(self.connection.execute_batch(
            "DELETE FROM part WHERE configuration NOT IN (SELECT configuration FROM machine);
             DELETE FROM configuration WHERE id NOT IN (SELECT configuration FROM part);
             DELETE FROM description WHERE id NOT IN (SELECT description FROM part);",
        )?)
    }

    pub fn add_dumps(&self, original: OriginalId, dumps: &[DumpSummary]) -> Result<()> {
        let mut insert = self.connection.prepare_cached(
            "INSERT INTO dump (original, position, tool, dialect, status, title, runtime_version,
                               device_count, gpu_count)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        for (position, dump) in dumps.iter().enumerate() {
            let (tool, dialect) = (dump.tool.map(Tool::as_str), dump.dialect.map(Dialect::as_str));
            let DumpSummary { status, title, runtime_version, device_count, gpu_count, .. } = dump;
            insert.execute(params![
                original.0,
                position,
                tool,
                dialect,
                status.as_str(),
                title,
                runtime_version,
                device_count,
                gpu_count
            ])?;
        }
        Ok(())
    }

    pub fn dumps(&self, original: OriginalId) -> Result<Vec<DumpSummary>> {
        let mut select = self.connection.prepare_cached(
            "SELECT tool, dialect, status, title, runtime_version, device_count, gpu_count
             FROM dump WHERE original = ? ORDER BY position",
        )?;
        let dumps = select.query_map([original.0], |row| {
            let word = |column| {
                Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_str_or_null()?.unwrap_or_default())
            };
            Ok(DumpSummary {
                tool: Tool::from_spelling(word(0)?),
                dialect: Dialect::from_spelling(word(1)?),
                status: Status::from_spelling(word(2)?)
                    .ok_or_else(|| corrupt("a dump has no status"))?,
                title: row.get(3)?,
                runtime_version: row.get(4)?,
                device_count: row.get(5)?,
                gpu_count: row.get(6)?,
            })
        })?;
        Ok(dumps.collect::<Result<_, _>>()?)
    }

    /// Moves `last_seen` if the host's machine has this fingerprint, and says whether it has.
    pub fn confirm_machine(
        &self,
        host: HostId,
        fingerprint: i64,
        last_seen: Timestamp,
    ) -> Result<bool> {
        let mut update = self.connection.prepare_cached(
            "UPDATE machine SET last_seen = ? WHERE host = ? AND fingerprint = ?",
        )?;
        Ok(update.execute([last_seen.as_second(), host.0, fingerprint])? > 0)
    }

    /// Stores each host's machine with its fingerprint.
    pub fn put_machines(&self, machines: &[(HostId, i64, Machine)]) -> Result<()> {
        let mut ids = FxHashMap::default();
        let mut insert = self
            .connection
            .prepare_cached("INSERT OR REPLACE INTO machine (host, configuration, fingerprint, last_seen, title, own)
             VALUES (?, ?, ?, ?, ?, ?)")?;
        for (host, fingerprint, machine) in machines {
            let configuration = match ids.get(&machine.configuration.id()) {
                Some(&id) => id,
                None => self.add_configuration(&machine.configuration)?,
            };
            ids.insert(machine.configuration.id(), configuration);
            let own = serde_json::to_string(machine.own.all())?;
            insert.execute(params![
                host.0,
                configuration,
                fingerprint,
                machine.last_seen.as_second(),
                machine.title,
                own
            ])?;
        }
        Ok(())
    }

    fn add_configuration(&self, configuration: &Configuration) -> Result<i64> {
        let descriptions = configuration
            .components
            .iter()
            .map(|description| self.add_description(description))
            .collect::<Result<Vec<_>>>()?;
        let runs = serde_json::to_string(&configuration.runs)?;
        let hash = blake3::hash(json!([descriptions, runs]).to_string().as_bytes());
        if let Some(id) = self.find_by_hash("configuration", &hash)? {
            return Ok(id);
        }
        let id = self
            .connection
            .prepare_cached("INSERT INTO configuration (hash, runs) VALUES (?, ?)")?
            .insert(params![hash.as_bytes(), runs])?;
        let mut insert = self.connection.prepare_cached(
            "INSERT INTO part (configuration, position, description) VALUES (?, ?, ?)",
        )?;
        for (position, description) in descriptions.iter().enumerate() {
            insert.execute(params![id, position, description])?;
        }
        Ok(id)
    }

    fn add_description(&self, description: &Description) -> Result<i64> {
        let slots = object(description.own.iter().zip(0..))?;
        let shared = object(description.shared.iter().map(|(name, value)| (name, value)))?;
        let hash =
            blake3::Hasher::new().update(slots.as_bytes()).update(shared.as_bytes()).finalize();
        if let Some(id) = self.find_by_hash("description", &hash)? {
            return Ok(id);
        }
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO description (hash, slots, shared) VALUES (?, ?, ?)")?;
        Ok(insert.insert(params![hash.as_bytes(), slots, shared])?)
    }

    fn find_by_hash(&self, table: &str, hash: &blake3::Hash) -> Result<Option<i64>> {
        let mut select =
            self.connection.prepare_cached(&format!("SELECT id FROM {table} WHERE hash = ?"))?;
        Ok(select.query_row([hash.as_bytes()], |row| row.get(0)).optional()?)
    }

    pub fn machine(&self, host: HostId) -> Result<Machine> {
        let mut select =
            self.connection.prepare_cached(&format!("{SELECT_MACHINES} WHERE host = ?"))?;
        let mut rows = select.query([host.0])?;
        let row = rows.next()?.ok_or_else(|| corrupt("a host has no machine"))?;
        let configuration = self.configuration(row.get(2)?, &mut Loaded::default())?;
        self.read_machine(row, configuration)
    }

    /// The machines that are wanted by their name and configuration, in natural order.
    pub fn machines(
        &self,

        mut is_wanted: impl FnMut(&str, &Arc<Configuration>) -> bool,
    ) -> Result<Vec<Machine>> {
        let (mut loaded, mut machines) = (Loaded::default(), Vec::new());
        let mut select = self.connection.prepare(SELECT_MACHINES)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let configuration = self.configuration(row.get(2)?, &mut loaded)?;
            if is_wanted(row.get_ref(1)?.as_str().map_err(corrupt)?, &configuration) {
                machines.push(self.read_machine(row, configuration)?);
            }
        }
        machines.sort_by(|a, b| hostlist::natural(&a.host, &b.host));
        Ok(machines)
    }

    /// Every configuration that some machine has.
    pub fn configurations(&self) -> Result<Vec<Arc<Configuration>>> {
        let mut loaded = Loaded::default();
        let mut select = self.connection.prepare("SELECT DISTINCT configuration FROM machine")?;
        select
            .query_map([], |row| row.get(0))?
            .map(|id| self.configuration(id?, &mut loaded))
            .collect()
    }

    fn read_machine(&self, row: &Row, configuration: Arc<Configuration>) -> Result<Machine> {
        let own: Vec<Vec<_>> = json_column(row, 5)?;
        let slots = configuration.components.iter().map(|description| description.own.len());
        if !own.iter().map(Vec::len).eq(slots) {
            return Err(corrupt("a machine does not fit its configuration").into());
        }
        Ok(Machine {
            host: row.get(1)?,
            title: row.get(4)?,
            last_seen: Timestamp::from_second(row.get(3)?).map_err(corrupt)?,
            tags: self.tags(HostId(row.get(0)?))?,
            configuration,
            own: OwnValues::new(own),
        })
    }

    fn configuration(&self, id: i64, loaded: &mut Loaded) -> Result<Arc<Configuration>> {
        if let Some(configuration) = loaded.configurations.get(&id) {
            return Ok(configuration.clone());
        }
        let runs = self
            .connection
            .prepare_cached("SELECT runs FROM configuration WHERE id = ?")?
            .query_row([id], |row| json_column(row, 0))?;
        let mut select = self.connection.prepare_cached(
            "SELECT description FROM part WHERE configuration = ? ORDER BY position",
        )?;
        let components: Vec<_> = select
            .query_map([id], |row| row.get(0))?
            .map(|id| self.description(id?, loaded))
            .collect::<Result<_>>()?;
        if components.is_empty() {
            return Err(corrupt("a configuration has no host").into());
        }
        let configuration = Arc::new(Configuration::new(components, runs));
        loaded.configurations.insert(id, configuration.clone());
        Ok(configuration)
    }

    fn description(&self, id: i64, loaded: &mut Loaded) -> Result<Arc<Description>> {
        if let Some(description) = loaded.descriptions.get(&id) {
            return Ok(description.clone());
        }
        let mut select =
            self.connection.prepare_cached("SELECT slots, shared FROM description WHERE id = ?")?;
        let (slots, shared): (Map<_, _>, Map<_, _>) =
            select.query_row([id], |row| Ok((json_column(row, 0)?, json_column(row, 1)?)))?;
        let field = |(name, value): (String, _)| {
            Ok((name.into(), serde_json::from_value(value).map_err(corrupt)?))
        };
        let description = Description::new(
            shared.into_iter().map(field).collect::<Result<_>>()?,
            slots.into_iter().map(|(name, _)| name.into()).collect(),
        );
        Ok(loaded.descriptions.entry(id).or_insert(Arc::new(description)).clone())
    }
}

fn object(
    members: impl Iterator<Item = (impl serde::Serialize, impl serde::Serialize)>,
) -> Result<String> {
    let mut json = Vec::new();
    serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut json), members)?;
    Ok(String::from_utf8(json)?)
}

fn json_column<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(corrupt)
}
