use anyhow::{Result, ensure};

use super::args::Output;
use super::session::{Exit, Session};
use crate::fleet::compare::{self, Side};
use crate::machine::Machine;
use crate::render::Format;
use crate::render::views::ComparisonView;
use crate::select::Group;

/// More columns than this cannot be read.
const MOST_SIDES: usize = 8;

/// Put machines or groups side by side; of one file, its machines or runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb compare good.txt bad.txt
  gpudb compare thread.txt
  gpudb compare gfx90c K4200
  gpudb compare n23@2026-03-01 n23
  gpudb compare n23 'n[01-22]' --all")]
pub struct CompareArgs {
    /// Files, `-`, hosts, ranges, globs, ISAs or models
    #[arg(value_name = "MACHINE", required = true)]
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
        let within = match &groups[..] {
            [only] => sides_within(session, &self.machines[0], only)?,
            _ => Vec::new(),
        };
        let sides: Vec<_> = if within.is_empty() {
            let named = self.machines.iter().zip(&groups);
            named.map(|(name, group)| Side { name, machines: &group.machines }).collect()
        } else {
            within.chunks(1).map(|machines| Side { name: &machines[0].host, machines }).collect()
        };
        let comparison = compare::compare(&sides, self.all);
        if !matches!(self.output.format, Format::Table | Format::Md) {
            comparison.hints.iter().for_each(|hint| session.selector.note(hint.clone()));
        }
        session.show(&ComparisonView(&comparison), self.output.format)?;
        Ok(Exit::Done)
    }
}

/// The machines of one file, or else the runs of its one machine.
fn sides_within(session: &Session, name: &str, group: &Group) -> Result<Vec<Machine>> {
    ensure!(!group.is_stored(), "name a second machine to compare `{name}` with");
    let sides = match &group.machines[..] {
        [_] => session.selector.repeated_runs(group)?,
        several => several.to_vec(),
    };
    ensure!(sides.len() > 1, "{name} shows one run of one machine; name a second to compare with");
    ensure!(
        sides.len() <= MOST_SIDES,
        "{name} holds {} machines or runs, which is too many for one table; try `gpudb summary` \
         or `gpudb outliers`",
        sides.len()
    );
    Ok(sides)
}
