use std::io::Write;

use anyhow::Result;

use super::progress;
use super::session::{Exit, Session, report_problems};
use crate::record::units;
use crate::replay;

/// Rebuild the records from the stored originals with today's parsers, all or nothing
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb reparse
  gpudb reparse --db fleet.db")]
pub struct ReparseArgs;

impl ReparseArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let (hosts, damaged) =
            progress::working("rebuilding", || replay::reparse(&session.database))?;
        writeln!(session.out, "Rebuilt {}", units::counted(hosts, "host"))?;
        Ok(report_problems(&damaged, false))
    }
}
