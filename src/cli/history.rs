use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::args::{MachineArgs, Output};
use super::incidents;
use super::session::{Exit, Session};
use crate::fleet::history::ChangeSet;
use crate::machine::Machine;
use crate::record::hostlist;
use crate::render::Format;
use crate::render::views::{ChangeList, incident_table};
use crate::replay::{self, Since};
use crate::select::Group;

/// Show what changed, and when
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpudb history n23
  gpudb history --since 2026-03-01
  gpudb history --uuid GPU-8f2c1b0a77d4e3f1")]
pub struct HistoryArgs {
    #[command(flatten)]
    machines: MachineArgs,

    /// Only changes from this date or time on, or in the last 24h or 7d
    #[arg(long, value_name = "TIME", value_parser = replay::parse_since)]
    since: Option<Since>,

    /// Follow one card between hosts, by its UUID or serial number
    #[arg(long, visible_alias = "serial")]
    uuid: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl HistoryArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let since = self.since.map_or(Timestamp::MIN, |since| since.time(session.now()));
        let group = match &self.uuid {
            Some(id) if self.machines.is_fleet() => session.selector.holders_of(id)?,
            _ => self.machines.select(session)?,
        };
        let mut events = match &self.uuid {
            Some(id) => session.selector.follow_card(&group, id)?,
            None => session.selector.changes(&group, since)?,
        };
        events.retain(|event| event.at >= since);
        self.remarks(&group, &events, since)
            .into_iter()
            .for_each(|remark| session.selector.note(remark));
        session.show(&ChangeList(&events), self.output.format)?;
        if let (Some(id), Format::Table | Format::Md) = (&self.uuid, self.output.format) {
            let verdicts = session.selector.verdicts(&group, &session.check_options()?)?;
            let mut incidents = incidents::all_of(&verdicts);
            incidents
                .retain(|it| it.card.is_called(id) && it.until.is_none_or(|until| until >= since));
            if !incidents.is_empty() {
                session.out.push(b'\n');
                session.show_document(&vec![incident_table(&incidents)], self.output.format)?;
            }
        }
        Ok(Exit::Done)
    }

    /// After an upgrade, the hosts that it missed matter as much as those that it changed.
    fn remarks(&self, group: &Group, events: &[ChangeSet], since: Timestamp) -> Vec<String> {
        if self.since.is_none() || self.uuid.is_some() {
            let subject = if self.uuid.is_some() { "that card come or go" } else { "such a host" };
            return Vec::from_iter(events.is_empty().then(|| format!("no dump shows {subject}")));
        }
        let changed: FxHashSet<_> = events.iter().map(|event| &event.host).collect();
        let (seen, unseen): (Vec<_>, Vec<_>) = (group.machines.iter())
            .filter(|machine| !changed.contains(&machine.host))
            .partition(|machine| machine.last_seen >= since);
        let remark = |(words, machines): (&str, Vec<&Machine>)| {
            let hosts = hostlist::mention(machines.iter().map(|machine| &machine.host));
            (!hosts.is_empty()).then(|| format!("{words}: {hosts}"))
        };
        [("no change", seen), ("not seen since then", unseen)]
            .into_iter()
            .filter_map(remark)
            .collect()
    }
}
