//! Runs the rules on each host, with its history, its peers and its classes in the site file.

mod accept;
mod cards;
mod common;
pub(super) mod duplicates;
mod host;
mod incident;
mod lasting;
mod news;
mod onset;
pub(super) mod peers;
mod recurrence;
mod states;
mod subject;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use incident::Incident;
pub use news::{Announcement, News};
pub use subject::{Fleet, HostToCheck};

use super::context::FleetContext;
use super::runner::RuleRunner;
use super::{Absence, Options, Verdict};
use crate::fleet::history::Transition;
use crate::fleet::outliers;
use crate::fleet::peers::{PeerBaseline, peer_groups};
use crate::machine::Machine;
use common::Common;
use duplicates::DuplicateHosts;
use host::{Company, HostChecker};
use peers::Peers;
use recurrence::Ledger;
use states::States;

/// Checks machines that have no past, as each other's peers.
pub fn check(machines: &[Machine], options: &Options) -> Vec<Arc<Verdict>> {
    let subjects = machines.iter().map(HostToCheck::without_past).collect();
    check_fleet(&Fleet { subjects, ..Fleet::default() }, options)
}

/// A verdict for each subject.
pub fn check_fleet(fleet: &Fleet, options: &Options) -> Vec<Arc<Verdict>> {
    let is_present = |subject: &&HostToCheck| {
        !matches!(subject.absence, Some(Absence::NeverSeen | Absence::Retired))
    };
    let present = fleet.subjects.iter().filter(is_present).map(|subject| subject.machine);
    let members: Vec<_> = present.chain(fleet.others).filter(|it| !it.is_ticket).collect();
    let indices: FxHashMap<_, _> =
        fleet.subjects.iter().map(|subject| subject.machine.host.as_str()).zip(0..).collect();
    let duplicates = DuplicateHosts::among(&members, fleet.now.is_some());
    let dropped_tools = common::dropped_tools(&members, 2);
    let (runner, ledger) = (RuleRunner::new(options), Ledger::new(fleet.incidents));
    let mut checker = HostChecker { options, runner, ledger, now: fleet.now };

    let mut verdicts = vec![None; fleet.subjects.len()];
    for group in peer_groups(members.iter().copied()) {
        let hosts = group.members.concat();
        if !hosts.iter().any(|machine| indices.contains_key(&*machine.host)) {
            continue;
        }
        let baseline = PeerBaseline::of(&group.voters);
        let (peers, common) =
            (Peers::new(&group.voters, &fleet.first_seen), Common::among(&hosts, &dropped_tools));
        for alike in &group.members {
            let asked: Vec<_> =
                alike.iter().copied().filter(|it| indices.contains_key(&*it.host)).collect();
            let outliers =
                if asked.is_empty() { Vec::new() } else { outliers::of_each(&asked, &baseline) };
            for (machine, outliers) in asked.iter().zip(&outliers) {
                let duplicates = &duplicates.of(machine, &fleet.first_seen);
                let (peers, dropped_tools) = (Some(&peers), &common.dropped_tools);
                let context =
                    FleetContext { peers, duplicates, dropped_tools, ..FleetContext::default() };
                let company = Company {
                    fleet: context,
                    baseline: Some(&baseline),
                    outliers,
                    common: Some(&common),
                };
                let index: usize = indices[&*machine.host];
                let verdict = checker.verdict(&fleet.subjects[index], &company);
                verdicts[index] = Some(Verdict { has_peers: baseline.can_judge(), ..verdict });
            }
        }
    }
    let or_alone = |(subject, verdict): (_, Option<_>)| {
        Arc::new(verdict.unwrap_or_else(|| checker.verdict(subject, &Company::default())))
    };
    fleet.subjects.iter().zip(verdicts).map(or_alone).collect()
}

/// For each host, the incidents that its own texts show, oldest first. They depend on no peer, site
/// file or clock, so they can be stored.
pub fn own_incidents<'a>(
    hosts: impl IntoIterator<Item = (&'a Machine, &'a [Transition])>,
) -> Vec<Vec<Incident>> {
    let options = Options::default();
    let mut runner = RuleRunner::new(&options);
    let of_host = |(machine, past): (&Machine, _)| {
        States::new(past, machine, !machine.is_ticket).incidents(&mut runner)
    };
    hosts.into_iter().map(of_host).collect()
}
