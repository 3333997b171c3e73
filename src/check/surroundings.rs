//! The one verdict: each host judged with its past, its peers and its class.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::context::Standing;
use super::judge::{self, Judge};
use super::peers::Peers;
use super::twins::Twins;
use super::{Finding, Options, RuleId, Severity, Verdict, cards};
use crate::fleet::history::{self, Transition};
use crate::fleet::outliers::{self, Outlier};
use crate::fleet::peers::{self, PeerNorms};
use crate::machine::{self, Machine};
use crate::record::Status;

/// Hosts that were collected in one place, as of one time.
pub struct Fleet<'a> {
    /// The hosts to give a verdict on.
    pub subjects: Vec<Subject<'a>>,
    /// The rest, so that a host has the same peers whichever hosts are asked about.
    pub others: &'a [Machine],
    pub first_seen: FxHashMap<&'a str, Timestamp>,
    /// The hosts come from the database. Otherwise they are files, whose times may mean nothing.
    pub is_stored: bool,
}

pub struct Subject<'a> {
    pub machine: &'a Machine,
    pub past: &'a [Transition],
    pub absence: Option<Absence>,
}

/// Why a host's dumps say nothing of how it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    NeverSeen,
    /// The sweeps have gone on without it for too long, since this time.
    Silent(Timestamp),
    Retired,
}

/// Checks machines that have no past, as each other's peers.
pub fn check(machines: &[Machine], options: &Options) -> Vec<Arc<Verdict>> {
    let subjects = machines.iter().map(|machine| Subject { machine, past: &[], absence: None });
    let (subjects, first_seen) = (subjects.collect(), FxHashMap::default());
    check_fleet(&Fleet { subjects, others: &[], first_seen, is_stored: false }, options)
}

/// A verdict for each subject.
pub fn check_fleet(fleet: &Fleet, options: &Options) -> Vec<Arc<Verdict>> {
    let is_present =
        |subject: &&Subject| matches!(subject.absence, None | Some(Absence::Silent(_)));
    let present = fleet.subjects.iter().filter(is_present).map(|subject| subject.machine);
    let members: Vec<_> = present.chain(fleet.others).filter(|it| !it.is_ticket).collect();
    let places: FxHashMap<_, _> =
        fleet.subjects.iter().map(|subject| subject.machine.host.as_str()).zip(0..).collect();
    let twins = Twins::among(&members, fleet.is_stored);
    let mut judging = Judging { fleet, options, judge: Judge::new(options) };

    let mut verdicts = vec![None; fleet.subjects.len()];
    for group in peers::peer_groups(members.iter().copied()) {
        let hosts = group.members.iter().flatten();
        let asked: Vec<usize> = hosts.filter_map(|it| places.get(&*it.host).copied()).collect();
        if asked.is_empty() {
            continue;
        }
        let states: Vec<_> = asked.iter().map(|place| fleet.subjects[*place].states()).collect();
        let norms = PeerNorms::of(&group.voters);
        let outliers = outliers_of(&states, &norms);
        let peers = Peers::new(&group.voters, &fleet.first_seen);
        for (place, outliers) in asked.into_iter().zip(outliers) {
            let subject = &fleet.subjects[place];
            let twins = twins.of(subject.machine, &fleet.first_seen);
            let standing = Standing { peers: Some(&peers), twins: &twins, ..Standing::default() };
            let verdict = judging.verdict(subject, standing, &outliers);
            verdicts[place] = Some(Verdict { has_peers: norms.can_judge(), ..verdict });
        }
    }
    let or_alone = |(subject, verdict): (_, Option<_>)| {
        Arc::new(verdict.unwrap_or_else(|| judging.verdict(subject, Standing::default(), &[])))
    };
    fleet.subjects.iter().zip(verdicts).map(or_alone).collect()
}

/// A host's states, oldest first, each with the time at which it began.
type States<'a> = Vec<(Timestamp, &'a Machine)>;

impl<'a> Subject<'a> {
    fn states(&self) -> States<'a> {
        history::states(self.past, self.machine)
    }
}

/// For each state of each host, how it departs from what is usual today.
fn outliers_of<'a>(hosts: &[States<'a>], norms: &PeerNorms) -> Vec<Vec<Vec<Outlier<'a>>>> {
    let mut found: Vec<Vec<_>> =
        hosts.iter().map(|states| states.iter().map(|_| Vec::new()).collect()).collect();
    let all = hosts.iter().enumerate().flat_map(|(host, states)| {
        states.iter().enumerate().map(move |(state, (_, machine))| (host, state, *machine))
    });
    for alike in machine::group_by(all, |(_, _, machine)| machine.configuration.id()) {
        let machines = alike.iter().map(|(_, _, machine)| *machine).collect();
        for ((host, state, _), outliers) in alike.iter().zip(outliers::of_each(&machines, norms)) {
            found[*host][*state] = outliers;
        }
    }
    found
}

struct Judging<'a> {
    fleet: &'a Fleet<'a>,
    options: &'a Options,
    judge: Judge<'a>,
}

impl<'a> Judging<'a> {
    /// `outliers` has those of each of the subject's states, or is empty.
    fn verdict(
        &mut self,
        subject: &Subject<'a>,
        standing: Standing,
        outliers: &[Vec<Outlier>],
    ) -> Verdict {
        let (machine, states) = (subject.machine, subject.states());
        let machines: Vec<_> = states.iter().map(|(_, machine)| *machine).collect();
        let classes = self.options.site.classes_of(&machine.host);
        let newest = states.len() - 1;
        let mut judge_state = |state: usize| {
            let standing = Standing {
                past: &machines[..state],
                outliers: outliers.get(state).map_or(&[], Vec::as_slice),
                classes: &classes,
                absence: subject.absence.filter(|_| state == newest),
                ..standing
            };
            self.judge.judge(machines[state], &standing)
        };
        let mut verdict = Verdict { absence: subject.absence, ..judge_state(newest) };
        let findings = &mut verdict.findings;
        judge::drop_symptoms(findings);
        findings.retain(|finding| !self.options.ignore.contains(&finding.id));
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
        judge::sort(findings);
        verdict
    }
}

/// For each finding, the state from which the host has had it without a break. A night on which
/// the run failed is no break, since it showed nothing either way.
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

/// An accepted finding is a note. When the acceptance ends, it is news again.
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
