//! The database. This is the only code that speaks SQL.
//!
//! It uses SQLite's rollback journal and not WAL, so that the one file is the whole database and
//! can be read in a read-only folder. Writers keep their transactions short instead.

mod blank_files;
mod configurations;
mod file;
mod forget;
mod hosts;
mod incidents;
mod interrupt;
mod machines;
mod originals;
mod query;
mod schedules;
mod sightings;
mod upgrade;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

pub use blank_files::BlankFile;
pub use configurations::ConfigurationRows;
pub use file::{has_host, host_names};
pub use hosts::HostId;
pub use interrupt::check_interrupt;
pub use originals::{OriginalId, Packed};
pub use schedules::{Schedule, ScheduledHost};
pub use sightings::{Sighting, SightingKey};
pub use upgrade::Derivation;

/// `gpud` in the file's header.
const APPLICATION_ID: i32 = 0x6770_7564;

const CACHED_STATEMENTS: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Everything that is read comes from one state of the database.
    Read,
    Write,
    Create,
}

pub struct Store {
    connection: Connection,
    path: PathBuf,
    is_copy: bool,
    is_in_memory: bool,
}

impl Store {
    /// A file that is not a gpudb database, or is from a newer gpudb, is refused untouched. One
    /// from an older gpudb is brought up to date.
    pub fn open(path: &Path, access: Access, derivation: &Derivation) -> Result<Self> {
        file::check_header(path, access)?;
        // Readers too open it for writing where they may, to roll back what a killed writer left.
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, access == Access::Create);
        // An absolute path cannot be taken for `:memory:` or a URI.
        let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)
            .map_err(|error| explain(path, error))?;
        let mut store =
            Self { connection, path: path.to_owned(), is_copy: false, is_in_memory: false };
        store.prepare(access, derivation).map_err(|error| store.blame(error))?;
        Ok(store)
    }

    /// An empty database that lasts as long as the value does.
    pub fn in_memory(derivation: &Derivation) -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        let store = Self { connection, path: "memory".into(), is_copy: false, is_in_memory: true };
        store.write(|store| store.upgrade(derivation))?;
        store.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        store.connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(store)
    }

    fn prepare(&mut self, access: Access, derivation: &Derivation) -> Result<()> {
        self.connection.busy_handler(Some(keep_waiting))?;
        // Otherwise SQLite plans a statement again whenever a value is bound to it.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        self.connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        // Pages hold several originals each. Without spilling, readers wait only for a commit.
        self.connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA cache_spill = OFF;
             PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        self.bring_up_to_date(access, derivation)?;
        if access == Access::Read {
            self.connection.execute_batch("PRAGMA query_only = ON; BEGIN;")?;
        }
        Ok(())
    }

    /// Whether it lasts only as long as one command, and so needs no record of its hosts.
    pub fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    /// Lets go of the state that a reader has seen, so that this process can write.
    pub fn end_reading(&self) -> Result<()> {
        if !self.connection.is_autocommit() {
            self.connection.execute_batch("COMMIT")?;
        }
        Ok(())
    }

    /// Runs `work` as one transaction: all of it is stored, or none.
    pub fn write<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let attempt = || {
            let _deferred = interrupt::defer()?;
            self.connection.execute_batch("BEGIN IMMEDIATE")?;
            let outcome = work(self).and_then(|done| {
                self.connection.execute_batch("COMMIT")?;
                Ok(done)
            });
            if !self.connection.is_autocommit() {
                // The first error is the one to tell. Failing this, the next opener rolls back.
                let _ = self.connection.execute_batch("ROLLBACK");
            }
            outcome
        };
        attempt().map_err(|error| self.blame(error))
    }

    /// Runs `work` on one state of the database, for a store that was opened for writing.
    pub fn read<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _transaction = self.connection.unchecked_transaction()?;
        work(self)
    }

    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        blame(&self.path, error)
    }
}

/// Waits for another process's lock until Ctrl-C, or for an hour: time to rebuild a large fleet.
fn keep_waiting(attempts: i32) -> bool {
    const PAUSES_IN_AN_HOUR: i32 = 360_000;
    std::thread::sleep(Duration::from_millis(10));
    attempts < PAUSES_IN_AN_HOUR && check_interrupt().is_ok()
}

/// Names the file and the remedy in an error that came from the database at `path`.
pub fn blame(path: &Path, error: anyhow::Error) -> anyhow::Error {
    match error.downcast::<rusqlite::Error>() {
        Ok(error) => explain(path, error),
        Err(other) => other,
    }
}

fn explain(path: &Path, error: rusqlite::Error) -> anyhow::Error {
    let cause = match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => "not a gpudb database".to_owned(),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => format!(
            "{error}; is the disk full, or a file size limit reached? What it held before is intact"
        ),
        Some(ErrorCode::CannotOpen) => {
            "cannot be opened; does its folder exist, and may you use it?".to_owned()
        }
        Some(ErrorCode::ReadOnly) => {
            "needs to be written, but it or its folder is read-only".to_owned()
        }
        Some(ErrorCode::DatabaseCorrupt) | None => {
            let detail: &dyn std::fmt::Display = match &error {
                rusqlite::Error::FromSqlConversionFailure(.., cause) => cause,
                other => other,
            };
            format!("the database is corrupt or truncated ({detail}); it was left as it is")
        }
        Some(_) => error.to_string(),
    };
    anyhow!("{}: {cause}", path.display())
}

/// Stored bytes that cannot be what gpudb wrote.
fn corrupt(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Blob, cause.into())
}

fn json_column<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(corrupt)
}

/// Times are stored as seconds since 1970.
fn time_column(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    Timestamp::from_second(row.get(column)?).map_err(corrupt)
}

fn optional_time_column(row: &Row, column: usize) -> rusqlite::Result<Option<Timestamp>> {
    row.get::<_, Option<_>>(column)?.map(Timestamp::from_second).transpose().map_err(corrupt)
}
