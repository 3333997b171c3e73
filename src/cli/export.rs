use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::args::TagFilter;
use super::session::{Exit, Session, report_problems};
use crate::backup;
use crate::fleet::query::HostPattern;
use crate::record::units;
use crate::render::printable;

/// Write the stored originals back, with a manifest from which `ingest` restores them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb export backup/
  gpudb export for-vendor/ --host 'n[23,41]'
  gpudb --db colleague.db ingest backup/")]
pub struct ExportArgs {
    /// A folder; no file in it is ever overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Only these hosts: a name, range or glob
    #[arg(long, value_name = "HOSTS")]
    host: Option<String>,

    #[command(flatten)]
    tags: TagFilter,
}

impl ExportArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let pattern = self.host.as_deref().map(HostPattern::new).transpose()?;
        let store = session.selector.store()?;
        let mut hosts = Vec::new();
        for (id, name) in store.hosts()? {
            if pattern.as_ref().is_none_or(|pattern| pattern.matches(&name))
                && self.tags.admits(&store.tags(id)?)
            {
                hosts.push((id, name));
            }
        }
        anyhow::ensure!(!hosts.is_empty(), "no host matches, so there is nothing to export");
        let (files, damaged) = backup::export(store, &hosts, &self.folder)?;
        let (files, hosts) =
            (units::counted(files, "original"), units::counted(hosts.len(), "host"));
        writeln!(
            session.out,
            "Wrote {files} of {hosts} to {}",
            printable(&self.folder.to_string_lossy())
        )?;
        Ok(report_problems(&damaged, false))
    }
}
