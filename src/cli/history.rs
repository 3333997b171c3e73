use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::args::{MachineArgs, Output};
use super::session::{Exit, Session};
use crate::fleet::history::{self, Event};
use crate::ingest::{self, Moment, Timeline};
use crate::machine::Machine;
use crate::record::hostlist;
use crate::render::views::EventList;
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

    /// Only changes from this date or time on
    #[arg(long, value_name = "TIME", value_parser = ingest::parse_moment)]
    since: Option<Moment>,

    /// Follow one card between hosts
    #[arg(long)]
    uuid: Option<String>,

    #[command(flatten)]
    output: Output,
}

impl HistoryArgs {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let group = self.machines.select(session)?;
        let events = self.events(session, &group)?;
        self.remarks(&group, &events).into_iter().for_each(|remark| session.selector.note(remark));
        session.show(&EventList(&events), self.output.format)?;
        Ok(Exit::Done)
    }

    fn events(&self, session: &Session, group: &Group) -> Result<Vec<Event>> {
        let since = self.since.map_or(Timestamp::MIN, |moment| moment.start);
        let steps =
            |place, timeline: &Timeline| history::steps(timeline, since, group.until(place));
        // The last state is the machine as it is, so most hosts need no text to be read.
        let past_steps = |place, timeline: &Timeline| {
            let mut steps = steps(place, timeline);
            steps.pop();
            steps
        };
        let changes = |before: Option<&Machine>, after: &Machine| match &self.uuid {
            Some(uuid) => history::card_changes(uuid, before, after),
            None => history::changes(before, after),
        };
        let of_host = |place: usize, timeline: &Timeline| {
            let past = past_steps(place, timeline).into_iter().map(|at| timeline.machine(at));
            let past = past.collect::<Result<Vec<_>>>()?;
            let machines = past.iter().chain([&group.machines[place]]);
            let states: Vec<_> = steps(place, timeline).into_iter().zip(machines).collect();
            Ok(history::events(&states, since, changes))
        };
        let events = session.selector.map_timelines(group, &group.places(), past_steps, of_host)?;
        let mut events: Vec<_> = events.into_iter().flatten().collect();
        events.sort_by_key(|event| event.at);
        Ok(events)
    }

    /// After an upgrade, the hosts that it missed matter as much as those that it changed.
    fn remarks(&self, group: &Group, events: &[Event]) -> Vec<String> {
        let Some(since) = self.since.filter(|_| self.uuid.is_none()) else {
            let subject = if self.uuid.is_some() { "that card come or go" } else { "such a host" };
            return Vec::from_iter(events.is_empty().then(|| format!("no dump shows {subject}")));
        };
        let changed: FxHashSet<_> = events.iter().map(|event| &event.host).collect();
        let (seen, unseen): (Vec<_>, Vec<_>) = (group.machines.iter())
            .filter(|machine| !changed.contains(&machine.host))
            .partition(|machine| machine.last_seen >= since.start);
        let remark = |(words, machines): (&str, Vec<&Machine>)| {
            let hosts = hostlist::fold(machines.iter().map(|machine| &machine.host));
            (!hosts.is_empty()).then(|| format!("{words}: {hosts}"))
        };
        [("no change", seen), ("not seen since then", unseen)]
            .into_iter()
            .filter_map(remark)
            .collect()
    }
}
