//! The database. This is the only code that speaks SQL.
//!
//! It uses SQLite's rollback journal and not WAL, so that the one file is the whole database and
//! can be read in a read-only folder. Writers keep their transactions short instead.

mod derived;
mod file;
mod forget;
mod interrupt;
mod kept;
mod query;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

pub use interrupt::check_interrupt;
pub use kept::{HostId, NewSighting, OriginalId, Packed, Sighting};

/// `gpud` in the file's header.
const APPLICATION_ID: i32 = 0x6770_7564;

/// Applied in order; the file's `user_version` counts those that it has had. A released one is
/// never edited: add the next.
const MIGRATIONS: &[&str] = &[include_str!("../../migrations/01-fleet.sql")];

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
}

impl Store {
    /// A file that is not a gpudb database, or is from a newer gpudb, is refused untouched.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        file::screen(path, access)?;
        // Readers too open it for writing where they may, to roll back what a killed writer left.
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, access == Access::Create);
        // An absolute path cannot be taken for `:memory:` or a URI.
        let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)
            .map_err(|error| explain(path, error))?;
        let mut store = Self { connection, path: path.to_owned() };
        store.prepare(access).map_err(|error| store.blame(error))?;
        Ok(store)
    }

    fn prepare(&mut self, access: Access) -> Result<()> {
        self.connection.busy_handler(Some(keep_waiting))?;
        // Otherwise SQLite plans a statement again whenever a value is bound to it.
        self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        self.connection.set_prepared_statement_cache_capacity(64);
        // Pages hold several originals each. Without spilling, readers wait only for a commit.
        self.connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA cache_spill = OFF;
             PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        let version = self.read(|store| {
            let version = store.version()?;
            if version > 0 {
                store.check_length()?;
            }
            Ok(version)
        })?;
        if version == 0 && access == Access::Read {
            // An ingest that has only just begun, or was killed then, leaves an empty file.
            self.connection = Connection::open_in_memory()?;
        }
        if version < MIGRATIONS.len() {
            self.write(Self::migrate)?;
        }
        if access == Access::Read {
            self.connection.execute_batch("PRAGMA query_only = ON; BEGIN;")?;
        }
        Ok(())
    }

    fn version(&self) -> Result<usize> {
        let (application, version, objects): (i32, i64, i64) = self.connection.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )?;
        match usize::try_from(version) {
            Ok(0) if application == 0 && objects == 0 => Ok(0),
            _ if application != APPLICATION_ID => {
                bail!("{}: not a gpudb database", self.path.display())
            }
            Ok(version @ 1..) if version <= MIGRATIONS.len() => Ok(version),
            _ => {
                let (path, known) = (self.path.display(), MIGRATIONS.len());
                bail!(
                    "{path}: written by a newer gpudb (format {version}; this one reads up to \
                     {known}); upgrade gpudb"
                )
            }
        }
    }

    /// The version is read again under the write lock, since another process may have been first.
    fn migrate(&self) -> Result<()> {
        for migration in &MIGRATIONS[self.version()?..] {
            self.connection.execute_batch(migration)?;
        }
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(self.connection.pragma_update(None, "user_version", MIGRATIONS.len())?)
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
