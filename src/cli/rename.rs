use std::io::Write;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::session::{Exit, Session, confirm};
use crate::fleet::cards::has_same_cards;
use crate::render::printable;
use crate::replay;
use crate::store::{Access, ConfigurationRows, Store};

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

    /// Do not ask before joining two hosts that have different cards
    #[arg(long, short)]
    yes: bool,
}

impl RenameArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        ensure!(self.old != self.new, "`{}` is already its name", self.new);
        let store = session.selector.open_store(Access::Write)?;
        let (old, new) = (printable(&self.old), printable(&self.new));
        if !self.yes && store.read(|store| self.joins_two_machines(store))? {
            let question = format!(
                "{old} and {new} are both stored, and nothing shows that they have the same cards. Join their histories?"
            );
            ensure!(confirm(&question)?, "nothing was renamed; answer y, or pass --yes");
        }
        let is_joined = replay::rename(&store, &self.old, &self.new)?;
        let outcome = if is_joined { ", and joined their histories" } else { "" };
        writeln!(session.out, "Renamed {old} to {new}{outcome}")?;
        Ok(Exit::Done)
    }

    /// Whether both names are stored, and each has described a machine that may be another one.
    fn joins_two_machines(&self, store: &Store) -> Result<bool> {
        let Some(new) = store.find_host(&self.new)? else { return Ok(false) };
        let mut rows = ConfigurationRows::default();
        let (old, new) =
            (store.machine(store.host(&self.old)?, &mut rows)?, store.machine(new, &mut rows)?);
        let (old_cards, new_cards) = (old.devices().count(), new.devices().count());
        Ok(old_cards > 0 && new_cards > 0 && !has_same_cards(&old, &new))
    }
}
