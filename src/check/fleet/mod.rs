//! Runs the rules on each host, with its history, its peers and its classes in the site file.

mod cards;
pub(super) mod duplicates;
pub(super) mod peers;

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::context::FleetContext;
use super::runner::RuleRunner;
use super::{Absence, Finding, Options, RuleId, Severity, Verdict, rank};
use crate::fleet::history::{self, Transition};
use crate::fleet::outliers::{self, Outlier};
use crate::fleet::peers::{PeerBaseline, peer_groups};
use crate::machine::Machine;
use crate::record::{Status, group_by};
use duplicates::DuplicateHosts;
use peers::Peers;

/// What [`check_fleet`] works on: hosts from the database, or from some files.
pub struct Fleet<'a> {
    /// The hosts to give a verdict on.
    pub subjects: Vec<HostToCheck<'a>>,
    /// Hosts that only serve as peers, so that a host's verdict is the same whichever hosts are
    /// asked about.
    pub others: &'a [Machine],
    pub first_seen: FxHashMap<&'a str, Timestamp>,
    /// The hosts come from the database. Otherwise they are files, whose times may mean nothing.
    pub is_stored: bool,
}

pub struct HostToCheck<'a> {
    pub machine: &'a Machine,
    pub past: &'a [Transition],
    pub absence: Option<Absence>,
}

/// Checks machines that have no past, as each other's peers.
pub fn check(machines: &[Machine], options: &Options) -> Vec<Arc<Verdict>> {
    let subjects = machines.iter().map(|machine| HostToCheck { machine, past: &[], absence: None });
    let (subjects, first_seen) = (subjects.collect(), FxHashMap::default());
    check_fleet(&Fleet { subjects, others: &[], first_seen, is_stored: false }, options)
}

/// A verdict for each subject.
pub fn check_fleet(fleet: &Fleet, options: &Options) -> Vec<Arc<Verdict>> {
    let is_present =
        |subject: &&HostToCheck| matches!(subject.absence, None | Some(Absence::Silent(_)));
    let present = fleet.subjects.iter().filter(is_present).map(|subject| subject.machine);
    let members: Vec<_> = present.chain(fleet.others).filter(|it| !it.is_ticket).collect();
    let places: FxHashMap<_, _> =
        fleet.subjects.iter().map(|subject| subject.machine.host.as_str()).zip(0..).collect();
    let duplicates = DuplicateHosts::among(&members, fleet.is_stored);
    let mut checker = FleetChecker { fleet, options, runner: RuleRunner::new(options) };

    let mut verdicts = vec![None; fleet.subjects.len()];
    for group in peer_groups(members.iter().copied()) {
        let hosts = group.members.iter().flatten();
        let asked: Vec<usize> = hosts.filter_map(|it| places.get(&*it.host).copied()).collect();
        if asked.is_empty() {
            continue;
        }
        let states: Vec<_> = asked.iter().map(|place| fleet.subjects[*place].states()).collect();
        let baseline = PeerBaseline::of(&group.voters);
        let outliers = outliers_of(&states, &baseline);
        let peers = Peers::new(&group.voters, &fleet.first_seen);
        for (place, outliers) in asked.into_iter().zip(outliers) {
            let subject = &fleet.subjects[place];
            let duplicates = duplicates.of(subject.machine, &fleet.first_seen);
            let fleet = FleetContext {
                peers: Some(&peers),
                duplicates: &duplicates,
                ..FleetContext::default()
            };
            let verdict = checker.verdict(subject, fleet, &outliers);
            verdicts[place] = Some(Verdict { has_peers: baseline.can_judge(), ..verdict });
        }
    }
    let or_alone = |(subject, verdict): (_, Option<_>)| {
        Arc::new(verdict.unwrap_or_else(|| checker.verdict(subject, FleetContext::default(), &[])))
    };
    fleet.subjects.iter().zip(verdicts).map(or_alone).collect()
}

/// A host's states, oldest first, each with the time at which it began.
type States<'a> = Vec<(Timestamp, &'a Machine)>;

impl<'a> HostToCheck<'a> {
    fn states(&self) -> States<'a> {
        history::states(self.past, self.machine)
    }
}

/// For each state of each host, how it departs from what is usual today.
fn outliers_of<'a>(hosts: &[States<'a>], baseline: &PeerBaseline) -> Vec<Vec<Vec<Outlier<'a>>>> {
    let mut found: Vec<Vec<_>> =
        hosts.iter().map(|states| states.iter().map(|_| Vec::new()).collect()).collect();
    let all = hosts.iter().enumerate().flat_map(|(host, states)| {
        states.iter().enumerate().map(move |(state, (_, machine))| (host, state, *machine))
    });
    for alike in group_by(all, |(_, _, machine)| machine.configuration.id()) {
        let machines = alike.iter().map(|(_, _, machine)| *machine).collect();
        for ((host, state, _), outliers) in alike.iter().zip(outliers::of_each(&machines, baseline))
        {
            found[*host][*state] = outliers;
        }
    }
    found
}

struct FleetChecker<'a> {
    fleet: &'a Fleet<'a>,
    options: &'a Options,
    runner: RuleRunner<'a>,
}

impl<'a> FleetChecker<'a> {
    /// `outliers` has those of each of the subject's states, or is empty.
    fn verdict(
        &mut self,
        subject: &HostToCheck<'a>,
        fleet: FleetContext,
        outliers: &[Vec<Outlier>],
    ) -> Verdict {
        let (machine, states) = (subject.machine, subject.states());
        let machines: Vec<_> = states.iter().map(|(_, machine)| *machine).collect();
        let classes = self.options.site.classes_of(&machine.host);
        let newest = states.len() - 1;
        let mut judge_state = |state: usize| {
            let fleet = FleetContext {
                past: &machines[..state],
                outliers: outliers.get(state).map_or(&[], Vec::as_slice),
                classes: &classes,
                absence: subject.absence.filter(|_| state == newest),
                ..fleet
            };
            self.runner.verdict(machines[state], &fleet)
        };
        let mut verdict = Verdict { absence: subject.absence, ..judge_state(newest) };
        let findings = &mut verdict.findings;
        if subject.absence == Some(Absence::NeverSeen) {
            findings.retain(|finding| finding.id == RuleId::HostSilent);
            verdict.unchecked.clear();
        } else {
            let first_states = first_states(findings, &machines, |it| judge_state(it).findings);
            for (finding, state) in findings.iter_mut().zip(first_states) {
                let began = (self.fleet.is_stored || state > 0).then_some(states[state].0);
                finding.since = began.map(|began| finding.since.map_or(began, |it| it.max(began)));
                cards::name_cards(finding, &machines);
            }
        }
        findings.iter_mut().for_each(|finding| accept(finding, &machine.host, self.options));
        rank::put_accepted_last(findings);
        verdict
    }
}

/// For each finding, the index of the state in which it began. A state in which the run failed is
/// skipped, since it shows nothing either way.
fn first_states(
    findings: &[Finding],
    states: &[&Machine],
    mut findings_in: impl FnMut(usize) -> Vec<Finding>,
) -> Vec<usize> {
    let newest = states.len() - 1;
    let mut firsts = vec![newest; findings.len()];
    let mut open: Vec<_> = (0..findings.len()).collect();
    for state in (0..newest).rev() {
        if open.is_empty() {
            break;
        }
        let (earlier, has_failed) = (findings_in(state), states[state].status() == Status::Failed);
        open.retain(|place| {
            let Finding { id, severity, topic, .. } = &findings[*place];
            let had_it =
                earlier.iter().any(|it| (&it.id, &it.severity, &it.topic) == (id, severity, topic));
            if had_it {
                firsts[*place] = state;
            }
            had_it || has_failed
        });
    }
    firsts
}

/// Lowers an accepted finding to a note. Once the acceptance has expired, the finding counts as
/// beginning then, so that `check --since` reports it again.
fn accept(finding: &mut Finding, host: &str, options: &Options) {
    let Some(acceptance) = options.site.acceptance(host, finding.id) else { return };
    match acceptance.ends.filter(|end| *end <= options.now) {
        Some(end) => finding.since = finding.since.max(Some(end)),
        None => {
            finding.severity = Severity::Note;
            finding.accepted = Some(acceptance.reason.clone());
        }
    }
}
