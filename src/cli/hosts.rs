use anyhow::Result;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::render::views::HostTable;
use crate::select::Group;

/// List machines, with their status and when they were last seen
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb hosts
  gpudb hosts 'n[01-08]' --format json
  gpudb hosts --tag site=lab2 --format hostlist")]
pub struct HostsArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// List the retired hosts instead
    #[arg(long, conflicts_with = "machines")]
    retired: bool,
    #[command(flatten)]
    output: Output,
}

impl HostsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group =
            if self.retired { self.retired(session)? } else { self.machines.select(session)? };
        if group.machines.is_empty() {
            session.selector.note("no host matches".to_owned());
        }
        let outcomes = session.outcomes(&group)?;
        session.show(&HostTable(&group.machines, &outcomes), self.output.format)?;
        Ok(Exit::Done)
    }

    fn retired(&self, session: &Session) -> Result<Group> {
        let hosts = session.selector.store()?.retired_hosts()?;
        let mut group = session.selector.by_id(hosts.into_iter().map(|(host, _)| host))?;
        group.retain(|machine| self.machines.tags.admits(&machine.tags));
        Ok(group)
    }
}
