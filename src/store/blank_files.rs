//! Short files with no dump, which wait to see whether a dump ever comes under their name.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;

use super::{Store, corrupt, time_column};

pub struct BlankFile {
    pub host: String,
    pub at: Timestamp,
    pub source: String,
    pub modified: Timestamp,
    pub text: Vec<u8>,
}

impl Store {
    pub fn add_blank_file(&self, file: &BlankFile) -> Result<()> {
        let BlankFile { host, at, source, modified, text } = file;
        self.connection
            .prepare_cached("INSERT OR IGNORE INTO blank_file VALUES (?, ?, ?, ?, ?)")?
            .execute(params![host, at.as_second(), source, modified.as_microsecond(), text])?;
        Ok(())
    }

    /// Those whose host is stored.
    pub fn blank_files(&self) -> Result<Vec<BlankFile>> {
        let mut select = self
            .connection
            .prepare("SELECT * FROM blank_file WHERE host IN (SELECT name FROM host)")?;
        let files = select.query_map([], |row| {
            Ok(BlankFile {
                host: row.get(0)?,
                at: time_column(row, 1)?,
                source: row.get(2)?,
                modified: Timestamp::from_microsecond(row.get(3)?).map_err(corrupt)?,
                text: row.get(4)?,
            })
        })?;
        Ok(files.collect::<Result<_, _>>()?)
    }

    pub fn delete_blank_file(&self, file: &BlankFile) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM blank_file WHERE host = ? AND at = ? AND source = ?")?
            .execute(params![file.host, file.at.as_second(), file.source])?;
        Ok(())
    }
}
