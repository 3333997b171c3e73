use anyhow::Result;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::render::views::MachineList;
use crate::select::Subjects;

const MACHINE: &str = "A file, `-`, a host, or a range, glob, ISA or model";

/// Show a machine in full
#[derive(clap::Args)]
#[command(mut_arg("machines", |arg| arg.required(true).help(MACHINE)))]
#[command(after_help = "Examples:
  gpudb show n01
  gpudb show n01@2026-03-01 --format json
  rocminfo | gpudb show -")]
pub struct ShowArgs {
    #[command(flatten)]
    machines: MachineArgs,

    #[command(flatten)]
    output: Output,
}

impl ShowArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group = self.machines.select_some(session, Subjects::Described)?;
        let outcomes = session.outcomes(&group)?;
        session.show(&MachineList(&group.machines, &outcomes), self.output.format)?;
        Ok(Exit::Done)
    }
}
