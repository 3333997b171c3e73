use anyhow::Result;

use super::args::{self, MachineArgs, Output};
use super::session::{Exit, Session};
use crate::check;
use crate::fleet::count::{self, Count, FINDING};
use crate::fleet::summary;
use crate::machine::Machine;
use crate::render::views::CountList;

/// Show the fleet by configuration, with host ranges
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb summary
  gpudb summary --by model,runtime_version
  gpudb summary --by isa,finding
  gpudb summary gfx942 --by firmware.packet_processor")]
pub struct SummaryArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// Count hosts by these fields, or by `finding`, instead; `gpudb fields` lists them
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    by: Vec<String>,

    #[command(flatten)]
    output: Output,
}

impl SummaryArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let machines = self.machines.select(session)?.machines;
        if machines.is_empty() {
            session.selector.note("no host matches".to_owned());
        }
        if self.by.is_empty() {
            session.show(&summary::summarise(&machines), self.output.format)?;
        } else {
            let counts = self.count(&machines)?;
            session.show(&CountList { fields: &self.by, counts: &counts }, self.output.format)?;
        }
        Ok(Exit::Done)
    }

    fn count<'a>(&self, machines: &'a [Machine]) -> Result<Vec<Count<'a>>> {
        let known = args::fields_of(machines);
        let resolve = |name: &String| match name.as_str() {
            FINDING => Ok(name.clone()),
            _ => known.resolve(name),
        };
        let fields = self.by.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let mut findings = Vec::new();
        if fields.iter().any(|field| field == FINDING) {
            let verdicts = check::check(machines, &check::Options::default());
            findings.extend(
                verdicts
                    .iter()
                    .map(|verdict| verdict.ids().into_iter().map(check::RuleId::as_str).collect()),
            );
        }
        Ok(count::count_by(machines, &findings, &fields))
    }
}
