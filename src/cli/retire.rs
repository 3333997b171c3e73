use std::io::Write;

use anyhow::Result;

use super::args;
use super::session::{Exit, Session};
use crate::record::{hostlist, units};
use crate::render::printable;
use crate::store::{Access, ConfigurationRows};

/// Take hosts out of the fleet, and keep their history
#[derive(clap::Args)]
#[command(after_help = "\
A good dump that is newer than the host's last brings it back, as --undo does.

Examples:
  gpudb retire n23 'n[41-48]'
  gpudb hosts --retired
  gpudb retire n23 --undo")]
pub struct RetireArgs {
    /// Host names, ranges or globs
    #[arg(value_name = "HOST", required = true)]
    hosts: Vec<String>,
    /// Bring them back
    #[arg(long)]
    undo: bool,
}

impl RetireArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let hosts = session.selector.open_store(Access::Write)?.write(|store| {
            let hosts = args::stored_hosts(store, &self.hosts)?;
            let mut rows = ConfigurationRows::default();
            for (host, _) in &hosts {
                let last_seen = store.machine(*host, &mut rows)?.last_seen;
                store.set_retired_after(
                    *host,
                    (!self.undo).then_some(last_seen),
                    jiff::Timestamp::now(),
                )?;
            }
            Ok(hosts)
        })?;
        let verb = if self.undo { "Brought back" } else { "Retired" };
        let names = hostlist::fold(hosts.iter().map(|(_, name)| name));
        let count = units::counted(hosts.len(), "host");
        writeln!(session.out, "{verb} {count} ({})", printable(&names))?;
        Ok(Exit::Done)
    }
}
