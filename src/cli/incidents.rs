use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::check::{Incident, Verdict};
use crate::render::views::{IncidentCounts, IncidentList};
use crate::replay::{self, Since};

/// List the warnings and errors that hosts have had, from when to when
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb incidents n23
  gpudb incidents --since 90d --by product
  gpudb incidents --serial 692400000104")]
pub struct IncidentsArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// Only those that were open at this date or time or later, or in the last 24h or 90d
    #[arg(long, value_name = "TIME", value_parser = replay::parse_since)]
    since: Option<Since>,

    /// Only those of one card, by its serial number or UUID
    #[arg(long, visible_alias = "uuid")]
    serial: Option<String>,

    /// Count them, and add up the time out of service
    #[arg(long, value_parser = ["finding", "host", "card", "product"])]
    by: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl IncidentsArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group = self.machines.select_with_retired(session)?;
        let verdicts = session.selector.verdicts(&group, &session.check_options()?)?;
        let since = self.since.map_or(Timestamp::MIN, |since| since.time(session.now()));
        let mut incidents = all_of(&verdicts);
        incidents.retain(|incident| {
            incident.until.is_none_or(|until| until >= since)
                && self.serial.as_ref().is_none_or(|name| incident.card.is_called(name))
        });
        if incidents.is_empty() {
            session.selector.note("no incident matches".to_owned());
        }
        let list = IncidentList { incidents: &incidents, period: (since, session.now()) };
        match &self.by {
            Some(by) => session.show(&IncidentCounts { list, by }, self.output.format)?,
            None => session.show(&list, self.output.format)?,
        }
        Ok(Exit::Done)
    }
}

/// Oldest first.
pub fn all_of(verdicts: &[Arc<Verdict>]) -> Vec<&Incident> {
    let mut incidents: Vec<_> = verdicts.iter().flat_map(|verdict| verdict.incidents()).collect();
    incidents.sort_by_key(|incident| incident.since);
    incidents
}
