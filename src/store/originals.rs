//! The stored texts, and the dumps that each holds.

use std::cell::Cell;

use anyhow::{Result, ensure};
use blake3::Hash;
use rusqlite::{OptionalExtension, params};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use super::{Store, corrupt};
use crate::machine::DumpSummary;
use crate::record::{Dialect, Status, Tool};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OriginalId(pub(super) i64);

/// Compressed bytes. Packing and unpacking need no connection, so any thread can do them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packed(pub(super) Vec<u8>);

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

    /// Of the text itself, as the head of the compressed bytes states it.
    pub fn size(&self) -> u64 {
        zstd::zstd_safe::get_frame_content_size(&self.0).ok().flatten().unwrap_or(0)
    }

    /// `None` if the bytes were damaged, which their checksum shows.
    pub fn unpack(&self) -> Option<Vec<u8>> {
        zstd::decode_all(&self.0[..]).ok().filter(|_| !self.0.is_empty())
    }
}

impl Store {
    /// Those of the texts in which some tool's dump was found.
    pub fn hashes_with_dumps(&self) -> Result<FxHashSet<Hash>> {
        let mut select = self.connection.prepare(
            "SELECT hash FROM original
             WHERE EXISTS (SELECT 1 FROM dump WHERE dump.original = id AND tool IS NOT NULL)",
        )?;
        let hashes = select.query_map([], |row| row.get(0).map(Hash::from_bytes))?;
        Ok(hashes.collect::<Result<_, _>>()?)
    }

    /// Those that are only logs.
    pub fn log_ids(&self) -> Result<FxHashSet<OriginalId>> {
        let mut select = self
            .connection
            .prepare("SELECT original FROM sighting GROUP BY original HAVING min(is_log)")?;
        Ok(select.query_map([], |row| row.get(0).map(OriginalId))?.collect::<Result<_, _>>()?)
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

    /// Puts a good copy in place of a damaged text, and returns the hosts that have it.
    pub fn repair_original(&self, id: OriginalId, text: &Packed) -> Result<Vec<String>> {
        self.connection
            .execute("UPDATE original SET text = ? WHERE id = ?", params![text.0, id.0])?;
        let mut select = self.connection.prepare(
            "SELECT name FROM host WHERE id IN (SELECT host FROM sighting WHERE original = ?)",
        )?;
        Ok(select.query_map([id.0], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn original(&self, id: OriginalId) -> Result<Packed> {
        let mut select =
            self.connection.prepare_cached("SELECT text FROM original WHERE id = ?")?;
        Ok(select.query_row([id.0], |row| row.get(0).map(Packed))?)
    }

    pub fn hash_of(&self, id: OriginalId) -> Result<Hash> {
        let mut select =
            self.connection.prepare_cached("SELECT hash FROM original WHERE id = ?")?;
        Ok(select.query_row([id.0], |row| row.get(0).map(Hash::from_bytes))?)
    }

    pub fn put_dumps(&self, original: OriginalId, dumps: &[DumpSummary]) -> Result<()> {
        let mut insert = self.connection.prepare_cached(
            "INSERT OR REPLACE INTO dump (original, position, tool, dialect, status, title,
                                          runtime_version, device_count, gpu_count, machine)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        for (position, dump) in dumps.iter().enumerate() {
            insert.execute(params![
                original.0,
                position,
                dump.tool.map(Tool::as_str),
                dump.dialect.map(Dialect::as_str),
                dump.status.as_str(),
                dump.title,
                dump.runtime_version,
                dump.device_count,
                dump.gpu_count,
                dump.machine
            ])?;
        }
        Ok(())
    }

    pub fn dumps(&self, original: OriginalId) -> Result<Vec<DumpSummary>> {
        let mut select = self.connection.prepare_cached(
            "SELECT tool, dialect, status, title, runtime_version, device_count, gpu_count, machine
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
                machine: row.get(7)?,
            })
        })?;
        Ok(dumps.collect::<Result<_, _>>()?)
    }
}
