use std::sync::Arc;

use anyhow::Result;

use super::args::{self, MachineArgs, Output};
use super::session::{Exit, Session};
use crate::check::{RuleId, Verdict};
use crate::fleet::count::{self, Count, FINDING};
use crate::fleet::summary;
use crate::machine::Machine;
use crate::render::views::CountList;
use crate::select::Subjects;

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
        let is_by_finding = self.by.iter().any(|field| field == FINDING);
        let subjects = if is_by_finding { Subjects::Judged } else { Subjects::Described };
        let group = self.machines.select_as(session, subjects)?;
        let machines = &group.machines;
        if machines.is_empty() {
            session.selector.note("no host matches".to_owned());
        }
        if self.by.is_empty() {
            session.show(&summary::summarise(machines), self.output.format)?;
        } else {
            let mut verdicts = Vec::new();
            if is_by_finding {
                verdicts = session.selector.verdicts(&group, &session.check_options()?)?;
            }
            let counts = self.count(machines, &verdicts)?;
            session.show(&CountList { fields: &self.by, counts: &counts }, self.output.format)?;
        }
        Ok(Exit::Done)
    }

    fn count<'a>(
        &self,
        machines: &'a [Machine],
        verdicts: &[Arc<Verdict>],
    ) -> Result<Vec<Count<'a>>> {
        let known = args::fields_of(machines);
        let resolve = |name: &String| match name.as_str() {
            FINDING => Ok(name.clone()),
            _ => known.resolve(name),
        };
        let fields = self.by.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let ids = |verdict: &Arc<Verdict>| verdict.ids().into_iter().map(RuleId::as_str).collect();
        let findings: Vec<_> = verdicts.iter().map(ids).collect();
        Ok(count::count_by(machines, &findings, &fields))
    }
}
