//! Brings a database of an earlier format, or with another version's records, up to date.

use anyhow::{Result, bail};
use rusqlite::Connection;
use rusqlite::backup::Backup;

use super::{APPLICATION_ID, Access, Store};

/// Applied in order; the file's `user_version` counts those that it has had. A released one is
/// never edited: add the next.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/01-fleet.sql"),
    include_str!("../../migrations/02-verdict.sql"),
    include_str!("../../migrations/03-incidents.sql"),
];

/// The code that fills the derived tables.
pub struct Derivation<'a> {
    pub revision: u32,
    /// Runs within a transaction, when the derived rows are another revision's.
    pub rebuild: &'a dyn Fn(&Store) -> Result<()>,
}

impl Store {
    /// Whether this is a temporary copy, made because the file could not be upgraded in place.
    pub fn is_copy(&self) -> bool {
        self.is_copy
    }

    pub(super) fn bring_up_to_date(
        &mut self,
        access: Access,
        derivation: &Derivation,
    ) -> Result<()> {
        let (format, is_current) = self.read(|store| {
            let format = store.format()?;
            if format > 0 {
                store.check_length()?;
            }
            Ok((format, format == MIGRATIONS.len() && store.revision()? == derivation.revision))
        })?;
        if is_current {
            return Ok(());
        }
        if format == 0 && access == Access::Read {
            // An ingest that has only just begun, or was killed then, leaves an empty file.
            self.connection = Connection::open_in_memory()?;
        }
        match self.write(|store| store.upgrade(derivation)) {
            // A reader needs no write permission, nor room on the database's disk.
            Err(_) if access == Access::Read => {
                self.switch_to_copy()?;
                self.write(|store| store.upgrade(derivation))
            }
            outcome => outcome,
        }
    }

    fn switch_to_copy(&mut self) -> Result<()> {
        const ALL_PAGES: i32 = -1;
        // An empty name gives a private file that SQLite deletes when it is closed.
        let mut copy = Connection::open("")?;
        Backup::new(&self.connection, &mut copy)?.step(ALL_PAGES)?;
        (self.connection, self.is_copy) = (copy, true);
        Ok(())
    }

    /// The format is read again under the write lock, since another process may have been first.
    pub(super) fn upgrade(&self, derivation: &Derivation) -> Result<()> {
        for migration in &MIGRATIONS[self.format()?..] {
            self.connection.execute_batch(migration)?;
        }
        self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        self.connection.pragma_update(None, "user_version", MIGRATIONS.len())?;
        if self.revision()? == derivation.revision { Ok(()) } else { (derivation.rebuild)(self) }
    }

    fn format(&self) -> Result<usize> {
        let (application, format, objects): (i32, i64, i64) = self.connection.query_row(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )?;
        let (path, known) = (self.path.display(), MIGRATIONS.len());
        match usize::try_from(format) {
            Ok(0) if application == 0 && objects == 0 => Ok(0),
            _ if application != APPLICATION_ID => bail!("{path}: not a gpudb database"),
            Ok(format @ 1..) if format <= known => Ok(format),
            _ => bail!(
                "{path}: written by a newer gpudb (format {format}; this one reads up to \
                 {known}); upgrade gpudb"
            ),
        }
    }

    /// The revision of the code that made the derived tables.
    pub fn revision(&self) -> Result<u32> {
        Ok(self.connection.query_row("SELECT revision FROM derivation", [], |row| row.get(0))?)
    }

    /// Empties the derived tables, to be filled by code of this revision.
    pub fn reset_derived(&self, revision: u32) -> Result<()> {
        self.connection.execute_batch(
            "DELETE FROM transition; DELETE FROM machine; DELETE FROM dump;
             DELETE FROM schedule; DELETE FROM incident; DELETE FROM card_list;",
        )?;
        self.connection.execute("UPDATE derivation SET revision = ?", [revision])?;
        self.drop_unused_configurations()
    }
}
