use anyhow::Result;

use super::args::Output;
use super::session::{Exit, Session};
use crate::fleet::compare::{self, Side};
use crate::render::Format;
use crate::render::views::ComparisonView;

/// Put machines or groups side by side
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb compare good.txt bad.txt
  gpudb compare gfx90c K4200
  gpudb compare n23@2026-03-01 n23
  gpudb compare n23 'n[01-22]' --all")]
pub struct CompareArgs {
    /// Files, `-`, hosts, ranges, globs, ISAs or models
    #[arg(value_name = "MACHINE", required = true, num_args = 2..)]
    machines: Vec<String>,

    /// Show every field, and not only the differences
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    output: Output,
}

impl CompareArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let groups = self
            .machines
            .iter()
            .map(|machine| session.selector.one(machine))
            .collect::<Result<Vec<_>>>()?;
        let sides: Vec<_> = self
            .machines
            .iter()
            .zip(&groups)
            .map(|(name, group)| Side { name, machines: &group.machines })
            .collect();
        let comparison = compare::compare(&sides, self.all);
        if !matches!(self.output.format, Format::Table | Format::Md) {
            comparison.hints.iter().for_each(|hint| session.selector.note(hint.clone()));
        }
        session.show(&ComparisonView(&comparison), self.output.format)?;
        Ok(Exit::Done)
    }
}
