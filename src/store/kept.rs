//! The tables that hold what was ingested: hosts, originals, sightings and tags.

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use blake3::Hash;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use rustc_hash::FxHashSet;
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::{Store, corrupt};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(pub(super) i64);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OriginalId(pub(super) i64);

/// Compressed bytes. Packing and unpacking need no connection, so any thread can do them.
#[derive(Debug, Clone)]
pub struct Packed(Vec<u8>);

impl Packed {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        /// On dumps, this level is both the quickest and nearly the smallest.
        const LEVEL: i32 = 1;
        /// A row may have 10^9 bytes, and this leaves room for its other columns.
        const LARGEST: usize = 999_000_000;
        thread_local! {
            static COMPRESSOR: Cell<Option<Compressor<'static>>> = const { Cell::new(None) };
        }
        let mut compressor = match COMPRESSOR.take() {
            Some(compressor) => compressor,
            None => {
                let mut compressor = Compressor::new(LEVEL)?;
                compressor.set_parameter(CParameter::ChecksumFlag(true))?;
                compressor
            }
        };
        let mut packed = compressor.compress(bytes)?;
        COMPRESSOR.set(Some(compressor));
        ensure!(packed.len() < LARGEST, "even compressed, it passes SQLite's limit of 1 GB");
        packed.shrink_to_fit();
        Ok(Self(packed))
    }

    pub fn unpack(&self) -> Result<Vec<u8>> {
        Ok(zstd::decode_all(&self.0[..]).map_err(corrupt)?)
    }
}

pub struct NewSighting<'a> {
    pub original: OriginalId,
    pub at: Timestamp,
    pub modified: Timestamp,
    pub source: &'a str,
    pub lines: Option<&'a Packed>,
}

/// A host, a text and a time.
#[derive(Debug, Clone)]
pub struct Sighting {
    pub original: OriginalId,
    pub hash: Hash,
    pub at: Timestamp,
    pub modified: Timestamp,
    pub source: String,
    /// For a part of a sweep, where its lines stood.
    pub lines: Option<Packed>,
}

impl Store {
    pub fn hosts(&self) -> Result<Vec<(HostId, String)>> {
        let mut select = self.connection.prepare_cached("SELECT id, name FROM host")?;
        Ok(select
            .query_map([], |row| Ok((HostId(row.get(0)?), row.get(1)?)))?
            .collect::<Result<_, _>>()?)
    }

    pub fn find_host(&self, name: &str) -> Result<Option<HostId>> {
        let mut select = self.connection.prepare_cached("SELECT id FROM host WHERE name = ?")?;
        Ok(select.query_row([name], |row| row.get(0).map(HostId)).optional()?)
    }

    pub fn add_host(&self, name: &str) -> Result<HostId> {
        if let Some(host) = self.find_host(name)? {
            return Ok(host);
        }
        let mut insert = self.connection.prepare_cached("INSERT INTO host (name) VALUES (?)")?;
        Ok(HostId(insert.insert([name])?))
    }

    pub fn original_hashes(&self) -> Result<FxHashSet<Hash>> {
        let mut select = self.connection.prepare("SELECT hash FROM original")?;
        Ok(select
            .query_map([], |row| row.get(0).map(Hash::from_bytes))?
            .collect::<Result<_, _>>()?)
    }

    pub fn original_ids(&self) -> Result<Vec<OriginalId>> {
        let mut select = self.connection.prepare("SELECT id FROM original ORDER BY id")?;
        Ok(select.query_map([], |row| row.get(0).map(OriginalId))?.collect::<Result<_, _>>()?)
    }

    pub fn find_original(&self, hash: &Hash) -> Result<Option<OriginalId>> {
        let mut select =
            self.connection.prepare_cached("SELECT id FROM original WHERE hash = ?")?;
        Ok(select.query_row([hash.as_bytes()], |row| row.get(0).map(OriginalId)).optional()?)
    }

    pub fn add_original(&self, hash: &Hash, text: &Packed) -> Result<OriginalId> {
        let mut insert =
            self.connection.prepare_cached("INSERT INTO original (hash, text) VALUES (?, ?)")?;
        Ok(OriginalId(insert.insert(params![hash.as_bytes(), text.0])?))
    }

    pub fn original(&self, id: OriginalId) -> Result<Packed> {
        let mut select =
            self.connection.prepare_cached("SELECT text FROM original WHERE id = ?")?;
        Ok(select.query_row([id.0], |row| row.get(0).map(Packed))?)
    }

    /// Whether the host has ever been seen with this text.
    pub fn has_seen(&self, host: HostId, original: OriginalId) -> Result<bool> {
        let mut select = self
            .connection
            .prepare_cached("SELECT 1 FROM sighting WHERE host = ? AND original = ?")?;
        Ok(select.exists([host.0, original.0])?)
    }

    pub fn has_sighting(&self, host: HostId, at: Timestamp, original: OriginalId) -> Result<bool> {
        let mut select = self
            .connection
            .prepare_cached("SELECT 1 FROM sighting WHERE host = ? AND at = ? AND original = ?")?;
        Ok(select.exists([host.0, at.as_second(), original.0])?)
    }

    pub fn add_sighting(&self, host: HostId, name: &str, sighting: &NewSighting) -> Result<()> {
        let (at, modified) = (sighting.at.as_second(), sighting.modified.as_microsecond());
        let source = self.add_source(sighting.source, name)?;
        let lines = sighting.lines.map(|lines| &lines.0);
        let mut insert = self.connection.prepare_cached(
            "INSERT INTO sighting (host, at, original, modified, source, lines)
             VALUES (?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![host.0, at, sighting.original.0, modified, source, lines])?;
        Ok(())
    }

    fn add_source(&self, path: &str, host: &str) -> Result<i64> {
        let around = path.rsplit_once(host);
        let (before, after) = around.unwrap_or((path, ""));
        let parts = params![before, around.is_some(), after];
        let mut select = self.connection.prepare_cached(
            "SELECT id FROM source WHERE before = ? AND has_host = ? AND after = ?",
        )?;
        if let Some(source) = select.query_row(parts, |row| row.get(0)).optional()? {
            return Ok(source);
        }
        let mut insert = self
            .connection
            .prepare_cached("INSERT INTO source (before, has_host, after) VALUES (?, ?, ?)")?;
        Ok(insert.insert(parts)?)
    }

    /// In order of time.
    pub fn sightings(&self, host: HostId) -> Result<Vec<Sighting>> {
        let mut select = self.connection.prepare_cached(
            "SELECT sighting.original, hash, at, modified,
                    before || iif(has_host, host.name, '') || after, lines
             FROM sighting
             JOIN host ON host.id = sighting.host
             JOIN original ON original.id = sighting.original
             JOIN source ON source.id = sighting.source
             WHERE sighting.host = ? ORDER BY at",
        )?;
        let sightings = select.query_map([host.0], |row| {
            Ok(Sighting {
                original: OriginalId(row.get(0)?),
                hash: Hash::from_bytes(row.get(1)?),
                at: Timestamp::from_second(row.get(2)?).map_err(corrupt)?,
                modified: Timestamp::from_microsecond(row.get(3)?).map_err(corrupt)?,
                source: row.get(4)?,
                lines: row.get::<_, Option<_>>(5)?.map(Packed),
            })
        })?;
        Ok(sightings.collect::<Result<_, _>>()?)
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
}
