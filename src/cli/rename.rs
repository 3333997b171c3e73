use std::io::Write;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::session::{Exit, Session};
use crate::render::printable;
use crate::replay;
use crate::store::Access;

/// Give a host another name, and join its history to any that the name has
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb rename n23 gpu023
  gpudb rename n23.example.org n23")]
pub struct RenameArgs {
    /// The name that it is stored under
    old: String,
    /// The name that it has now
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    new: String,
}

impl RenameArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        ensure!(self.old != self.new, "`{}` is already its name", self.new);
        let store = session.selector.open_store(Access::Write)?;
        let is_joined = replay::rename(&store, &self.old, &self.new)?;
        let (old, new) = (printable(&self.old), printable(&self.new));
        let outcome = if is_joined { ", and joined their histories" } else { "" };
        writeln!(session.out, "Renamed {old} to {new}{outcome}")?;
        Ok(Exit::Done)
    }
}
