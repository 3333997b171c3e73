use anyhow::Result;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::render::views::HostTable;

/// List machines, with their status and when they were last seen
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb hosts
  gpudb hosts 'n[01-08]' --format json
  gpudb hosts --tag site=lab2 --format hostlist")]
pub struct HostsArgs {
    #[command(flatten)]
    machines: MachineArgs,

    #[command(flatten)]
    output: Output,
}

impl HostsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group = self.machines.select(session)?;
        if group.machines.is_empty() {
            session.selector.note("no host matches".to_owned());
        }
        session.show(&HostTable(&group.machines), self.output.format)?;
        Ok(Exit::Done)
    }
}
