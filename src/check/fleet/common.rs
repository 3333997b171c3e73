//! What holds for most of a host's peers, and so is no fault of the one host.

use jiff::SignedDuration;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::fleet::peers::LEAST_PEERS;
use crate::machine::Machine;
use crate::record::{Event, EventKind, Status, Tool};

#[derive(Default)]
pub struct Common<'a> {
    /// The shapes of the unknown lines that most of them print, each with how many do.
    lines: FxHashMap<&'a str, usize>,
    /// The tools that the sweep has stopped running.
    pub dropped_tools: Vec<Tool>,
}

impl<'a> Common<'a> {
    /// `dropped_everywhere` are the tools that the whole fleet has stopped answering with.
    pub fn among(peers: &[&'a Machine], dropped_everywhere: &[Tool]) -> Self {
        let mut lines = FxHashMap::default();
        for machine in peers {
            for shape in FxHashSet::from_iter(machine.events().iter().filter_map(shape)) {
                *lines.entry(shape).or_default() += 1;
            }
        }
        lines.retain(|_, hosts| *hosts >= LEAST_PEERS && *hosts * 2 > peers.len());
        // One database may hold several clusters, each with a sweep of its own. It takes more hosts
        // to tell such a cluster from a few nodes that hang.
        let mut dropped_tools = dropped_tools(peers, 5);
        dropped_tools.extend(dropped_everywhere);
        Self { lines, dropped_tools }
    }

    /// How many of the peers print the line, if most do.
    pub fn hosts_with(&self, event: &Event) -> Option<usize> {
        self.lines.get(shape(event)?).copied()
    }
}

fn shape(event: &Event) -> Option<&str> {
    (event.kind == EventKind::Alarm
        || event.kind == EventKind::UnknownDriverError && !event.is_kernels_own())
    .then(|| event.shape())
}

/// The tools that at least so many of the hosts have missed, and that none has answered with since.
pub fn dropped_tools(machines: &[&Machine], least_hosts: usize) -> Vec<Tool> {
    const SAME_NIGHT: SignedDuration = SignedDuration::from_hours(12);
    let is_dropped = |tool: &Tool| {
        let runs =
            machines.iter().filter_map(|machine| Some((machine.last_seen, machine.run(*tool)?)));
        let missed = runs.clone().filter(|(_, run)| run.is_missed).map(|(at, _)| at);
        let mut answers = runs.filter(|(_, run)| !run.is_missed && run.status != Status::Failed);
        missed.clone().count() >= least_hosts
            && missed
                .max()
                .is_some_and(|newest| answers.all(|(at, _)| newest.duration_since(at) > SAME_NIGHT))
    };
    Tool::all().filter(is_dropped).collect()
}
