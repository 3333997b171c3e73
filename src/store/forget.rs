//! Deletes hosts and sightings so that nothing of them stays in the file.

use anyhow::{Context, Result};

use super::{HostId, Store, check_interrupt, interrupt};

const TABLES_BY_ID: [&str; 9] = [
    "transition",
    "former_name",
    "machine",
    "schedule",
    "incident",
    "card_list",
    "acceptance",
    "tag",
    "sighting",
];
const TABLES_BY_NAME: [&str; 2] = ["announcement", "blank_file"];

impl Store {
    /// Deletes the hosts and all that only they refer to.
    pub fn forget(&self, names: &[String]) -> Result<()> {
        self.erase(|store| {
            for name in names {
                check_interrupt()?;
                if let Some(host) = store.find_host(name)? {
                    store.delete_host(host)?;
                }
            }
            Ok(())
        })
    }

    /// Runs `delete` as one transaction, and then wipes the texts that nothing refers to any more.
    pub fn erase(&self, delete: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        // Checking each deleted original against every sighting would take quadratic time.
        self.connection.pragma_update(None, "foreign_keys", false)?;
        let deleted = self.write(|store| {
            store.check_integrity()?;
            delete(store)?;
            store.connection.execute_batch(
                "DELETE FROM dump WHERE original NOT IN (SELECT original FROM sighting);
                 DELETE FROM original WHERE id NOT IN (SELECT original FROM sighting);
                 DELETE FROM source WHERE id NOT IN (SELECT source FROM sighting);",
            )?;
            store.drop_unused_configurations()
        });
        self.connection.pragma_update(None, "foreign_keys", true)?;
        deleted?;
        // `secure_delete` zeroes what is deleted, but not copies that moving rows left in a page.
        let _deferred = interrupt::defer()?;
        self.connection
            .execute_batch("VACUUM")
            .map_err(|error| self.blame(error.into()))
            .context("it is forgotten, but traces may stay until `sqlite3 FILE vacuum`")
    }

    /// Leaves its texts, which may be another host's too.
    pub fn delete_host(&self, host: HostId) -> Result<()> {
        let by_id = TABLES_BY_ID.map(|table| format!("DELETE FROM {table} WHERE host = ?"));
        let by_name = TABLES_BY_NAME.map(|table| {
            format!("DELETE FROM {table} WHERE host = (SELECT name FROM host WHERE id = ?)")
        });
        for delete in by_id.iter().chain(&by_name) {
            self.connection.prepare_cached(delete)?.execute([host.0])?;
        }
        self.connection.prepare_cached("DELETE FROM host WHERE id = ?")?.execute([host.0])?;
        Ok(())
    }
}
