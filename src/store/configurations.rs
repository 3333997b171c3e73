//! What machines share: configurations, and the descriptions that they are made of.

use std::sync::Arc;

use anyhow::Result;
use rusqlite::{OptionalExtension, params};
use rustc_hash::FxHashMap;
use serde_json::{Map, json};

use super::{Store, corrupt, json_column};
use crate::machine::{Configuration, ConfigurationId, Description};
use crate::record::catalog;

/// The rows that have been read or written so far, so that each is handled once and machines
/// share them in memory too.
#[derive(Default)]
pub struct ConfigurationRows {
    configurations: FxHashMap<i64, Arc<Configuration>>,
    descriptions: FxHashMap<i64, Arc<Description>>,
    ids: FxHashMap<ConfigurationId, i64>,
}

impl Store {
    pub fn drop_unused_configurations(&self) -> Result<()> {
        Ok(self.connection.execute_batch(
            "DELETE FROM part
             WHERE NOT EXISTS (SELECT 1 FROM machine WHERE configuration = part.configuration)
             AND NOT EXISTS (SELECT 1 FROM transition WHERE configuration = part.configuration);
             DELETE FROM configuration WHERE id NOT IN (SELECT configuration FROM part);
             DELETE FROM description WHERE id NOT IN (SELECT description FROM part);",
        )?)
    }

    /// The configuration's row, which is added if there is none.
    pub(super) fn configuration_row(
        &self,
        configuration: &Configuration,
        rows: &mut ConfigurationRows,
    ) -> Result<i64> {
        if let Some(id) = rows.ids.get(&configuration.id()) {
            return Ok(*id);
        }
        let id = self.add_configuration(configuration)?;
        rows.ids.insert(configuration.id(), id);
        Ok(id)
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

    /// Every configuration that some machine has.
    pub fn configurations(&self) -> Result<Vec<Arc<Configuration>>> {
        let mut loaded = ConfigurationRows::default();
        let mut select = self.connection.prepare("SELECT DISTINCT configuration FROM machine")?;
        select
            .query_map([], |row| row.get(0))?
            .map(|id| self.configuration(id?, &mut loaded))
            .collect()
    }

    pub(super) fn configuration(
        &self,
        id: i64,
        loaded: &mut ConfigurationRows,
    ) -> Result<Arc<Configuration>> {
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
        loaded.ids.insert(configuration.id(), id);
        loaded.configurations.insert(id, configuration.clone());
        Ok(configuration)
    }

    fn description(&self, id: i64, loaded: &mut ConfigurationRows) -> Result<Arc<Description>> {
        if let Some(description) = loaded.descriptions.get(&id) {
            return Ok(description.clone());
        }
        let mut select =
            self.connection.prepare_cached("SELECT slots, shared FROM description WHERE id = ?")?;
        let (slots, shared): (Map<_, _>, Map<_, _>) =
            select.query_row([id], |row| Ok((json_column(row, 0)?, json_column(row, 1)?)))?;
        let field = |(name, value): (String, _)| {
            Ok((catalog::shared_name(name), serde_json::from_value(value).map_err(corrupt)?))
        };
        let description = Description::new(
            shared.into_iter().map(field).collect::<Result<_>>()?,
            slots.into_iter().map(|(name, _)| catalog::shared_name(name)).collect(),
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
