//! Checks that the file is a whole gpudb database before anything is written to it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags};

use super::{APPLICATION_ID, Access, Store, corrupt};

const MAGIC: &[u8] = b"SQLite format 3\0";
const APPLICATION_ID_BYTES: std::ops::Range<usize> = 68..72;

/// Checks the header with plain file I/O and rejects non-gpudb files. Opening it through SQLite
/// could replay another program's journal, or treat a short file as an empty database.
///
/// Closing the file drops this process's locks on it, so no connection may be in use meanwhile.
pub fn check_header(path: &Path, access: Access) -> Result<()> {
    let name = path.display();
    let metadata = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            ensure!(
                access == Access::Create,
                "{name}: no such database; `gpudb ingest PATH` creates it, \
                 and --db or GPUDB_DB names another"
            );
            return Ok(());
        }
        other => other.with_context(|| name.to_string())?,
    };
    ensure!(metadata.is_file(), "{name}: not a gpudb database");
    let mut header = Vec::new();
    File::open(path)
        .and_then(|file| file.take(APPLICATION_ID_BYTES.end as u64).read_to_end(&mut header))
        .with_context(|| name.to_string())?;
    match header.get(APPLICATION_ID_BYTES) {
        None if header.is_empty() => Ok(()),
        Some(id) if header.starts_with(MAGIC) && id == APPLICATION_ID.to_be_bytes() => Ok(()),
        None if header.starts_with(MAGIC) => Err(super::explain(path, corrupt("it has no header"))),
        _ => bail!("{name}: not a gpudb database"),
    }
}

/// The names of the hosts. The file is neither upgraded nor written.
pub fn host_names(path: &Path) -> Result<Vec<String>> {
    let names = |connection: Connection| {
        let mut select = connection.prepare("SELECT name FROM host")?;
        select.query_map([], |row| row.get(0))?.collect()
    };
    peek(path, names)
}

/// Whether a host has this name. The file is neither upgraded nor written.
pub fn has_host(path: &Path, name: &str) -> Result<bool> {
    peek(path, |connection| connection.prepare("SELECT 1 FROM host WHERE name = ?")?.exists([name]))
}

/// Reads the table `host`, which every format has. An empty file has no hosts.
fn peek<T: Default>(path: &Path, read: impl Fn(Connection) -> rusqlite::Result<T>) -> Result<T> {
    check_header(path, Access::Read)?;
    if path.metadata()?.len() == 0 {
        return Ok(T::default());
    }
    Connection::open_with_flags(std::path::absolute(path)?, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(read)
        .map_err(|error| super::explain(path, error))
}

impl Store {
    /// SQLite would fill a cut in the last page with zeros. This needs a transaction around it.
    pub(super) fn check_length(&self) -> Result<()> {
        let select = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let expected: u64 = self.connection.query_row(select, [], |row| row.get(0))?;
        let length = self.path.metadata().with_context(|| self.path.display().to_string())?.len();
        if length < expected {
            return Err(corrupt(format!("it has {length} of its {expected} bytes")).into());
        }
        Ok(())
    }

    /// Reads every page, so it is for commands that go on to rewrite most of them.
    pub fn check_integrity(&self) -> Result<()> {
        let verdict: String =
            self.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        if verdict != "ok" {
            return Err(corrupt(verdict.lines().last().unwrap_or_default()).into());
        }
        Ok(())
    }
}
