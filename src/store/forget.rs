//! Deletes hosts so that nothing of them stays in the file.

use anyhow::{Context, Result};

use super::{HostId, Store, check_interrupt, interrupt};

const DELETE_HOST: [&str; 6] = [
    "DELETE FROM transition WHERE host = ?",
    "DELETE FROM former_name WHERE host = ?",
    "DELETE FROM machine WHERE host = ?",
    "DELETE FROM tag WHERE host = ?",
    "DELETE FROM sighting WHERE host = ?",
    "DELETE FROM host WHERE id = ?",
];

impl Store {
    /// Deletes the hosts and all that only they refer to.
    pub fn forget(&self, names: &[String]) -> Result<()> {
        // Checking each deleted original against every sighting would take quadratic time.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let deleted = self.write(|store| store.delete_hosts(names));
        self.connection.pragma_update(None, "foreign_keys", true)?;
        deleted?;
        // `secure_delete` zeroes what is deleted, but not copies that moving rows left in a page.
        let _deferred = interrupt::defer()?;
        self.connection
            .execute_batch("VACUUM")
            .map_err(|error| self.blame(error.into()))
            .context("the hosts are forgotten, but traces may stay until `sqlite3 FILE vacuum`")
    }

    /// Leaves its texts, which may be another host's too.
    pub fn delete_host(&self, host: HostId) -> Result<()> {
        for delete in DELETE_HOST {
            self.connection.prepare_cached(delete)?.execute([host.0])?;
        }
        Ok(())
    }

    fn delete_hosts(&self, names: &[String]) -> Result<()> {
        self.check_integrity()?;
        for name in names {
            check_interrupt()?;
            if let Some(host) = self.find_host(name)? {
                self.delete_host(host)?;
            }
        }
        self.connection.execute_batch(
            "DELETE FROM dump WHERE original NOT IN (SELECT original FROM sighting);
             DELETE FROM original WHERE id NOT IN (SELECT original FROM sighting);
             DELETE FROM source WHERE id NOT IN (SELECT source FROM sighting);",
        )?;
        self.drop_unused_configurations()
    }
}
