use std::io::Write;

use anyhow::Result;

use super::progress;
use super::session::{Exit, Session};
use crate::ingest;
use crate::record::units;
use crate::store::{Access, Store};

/// Rebuild the records from the stored originals with today's parsers, all or nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb reparse
  gpudb reparse --db fleet.db")]
pub struct ReparseArgs;

impl ReparseArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let store = Store::open(&session.database, Access::Write)?;
        let hosts = progress::working("rebuilding", || ingest::reparse(&store))?;
        writeln!(session.out, "Rebuilt {}", units::counted(hosts, "host"))?;
        Ok(Exit::Done)
    }
}
