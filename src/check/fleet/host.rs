//! From one host's states to its verdict and its incidents.

use jiff::{SignedDuration, Timestamp};

use super::accept::accept;
use super::common::Common;
use super::incident::{Incident, merge_into, shows_its_gpus};
use super::onset::{Onset, onsets};
use super::recurrence::{Ledger, RECENT};
use super::states::{States, passed_fault};
use super::subject::HostToCheck;
use crate::check::context::FleetContext;
use crate::check::runner::RuleRunner;
use crate::check::{Absence, Finding, Options, RuleId, Severity, Unchecked, Verdict};
use crate::fleet::outliers;
use crate::fleet::outliers::Outlier;
use crate::fleet::peers::PeerBaseline;
use crate::record::{Argument, Text, text, units};

/// For so long after a sweep stops running a tool, its hosts are not called healthy.
const TOOL_IS_MISSED: SignedDuration = SignedDuration::from_hours(7 * 24);

pub struct HostChecker<'a> {
    pub options: &'a Options,
    pub runner: RuleRunner<'a>,
    pub ledger: Ledger<'a>,
    /// See [`super::Fleet::now`].
    pub now: Option<Timestamp>,
}

/// What a host's peers say of it. A host with none has the default.
#[derive(Default)]
pub struct Company<'a, 'b> {
    pub fleet: FleetContext<'a>,
    pub baseline: Option<&'a PeerBaseline<'b>>,
    /// How its newest state departs from that.
    pub outliers: &'a [Outlier<'a>],
    pub common: Option<&'a Common<'a>>,
}

impl HostChecker<'_> {
    pub fn verdict(&mut self, subject: &HostToCheck, company: &Company) -> Verdict {
        let (machine, options) = (subject.machine, self.options);
        let is_swept = !machine.is_ticket && (self.now.is_some() || subject.past.len() > 1);
        let mut states = States::new(subject.past, machine, is_swept);
        states.hide(|event| {
            options.site.speaks_for(event)
                || company.common.is_some_and(|it| it.hosts_with(event).is_some())
        });
        let (classes, newest) = (options.site.classes_of(&machine.host), states.0.len() - 1);
        let fleet = FleetContext { classes: &classes, ..company.fleet };
        let present =
            FleetContext { outliers: company.outliers, absence: subject.absence, ..fleet };
        let mut verdict = states.judge(newest, &mut self.runner, present);
        verdict.absence = subject.absence;
        if subject.absence == Some(Absence::NeverSeen) {
            verdict.findings.retain(|finding| finding.id == RuleId::HostSilent);
            verdict.unchecked.clear();
        }
        let mut further = further_findings(subject, &states, company, options);
        further.retain(|finding| !options.ignore.contains(&finding.id));
        add_findings(&mut verdict, further);

        let mut findings_in = |index: usize| {
            let then = vec![&*states.0[index].machine];
            let outliers = company.baseline.and_then(|it| outliers::of_each(&then, it).pop());
            let outliers = &outliers.unwrap_or_default();
            states.judge(index, &mut self.runner, FleetContext { outliers, ..fleet }).findings
        };
        let mut onsets = onsets(&verdict.findings, &states, &mut findings_in);
        // A host that arrived a card short has no incident of its own texts to show the repair.
        let is_fresh =
            self.now.is_some_and(|now| now.duration_since(states.0[newest].began) <= RECENT);
        let was_short =
            newest > 0 && is_fresh && findings_in(newest - 1).iter().any(Finding::calls_for_drain);

        self.add_recurrence(&mut verdict, &mut onsets, subject, &states);
        self.date(&mut verdict, &mut onsets, subject, states.0[0].began);
        let first_seen = self.now.filter(|_| !subject.past.is_empty()).map(|_| states.0[0].began);
        accept(&mut verdict, &mut onsets, subject, first_seen, options);
        verdict.incidents = self.incidents(subject, &onsets);
        verdict.is_repaired = self.is_repaired(&verdict, subject, was_short);
        self.note_old_evidence(&mut verdict, subject);
        verdict
    }

    fn add_recurrence(
        &self,
        verdict: &mut Verdict,
        onsets: &mut Vec<Onset>,
        subject: &HostToCheck,
        states: &States,
    ) {
        let machine = subject.machine;
        if machine.is_ticket || self.options.ignore.contains(&RuleId::FaultRecurs) {
            return;
        }
        let now = self.now.unwrap_or(machine.last_seen);
        for finding in self.ledger.findings(machine, &self.incidents(subject, onsets), now) {
            let mut incident = Incident::all_of(&finding, machine, machine.last_seen).remove(0);
            let has_card = |state: &&super::states::State| incident.card.is_in(&state.machine);
            let arrived =
                states.0.iter().rev().take_while(has_card).last().map(|state| state.began);
            incident.since = finding.since.or(arrived).unwrap_or(incident.since);
            let newest_failure = Timestamp::from_second(finding.figure as i64).unwrap_or_default();
            let as_bad_since = incident.since.max(newest_failure);
            let index = verdict.findings.iter().take_while(|it| it.is_problem()).count();
            onsets
                .iter_mut()
                .for_each(|onset| onset.finding += usize::from(onset.finding >= index));
            onsets.push(Onset { finding: index, incident, as_bad_since });
            verdict.findings.insert(index, finding);
        }
    }

    /// A rule may know that its finding began later than the host's states show, as silence does.
    fn date(
        &self,
        verdict: &mut Verdict,
        onsets: &mut [Onset],
        subject: &HostToCheck,
        first_seen: Timestamp,
    ) {
        for of_finding in onsets.chunk_by_mut(|a, b| a.finding == b.finding) {
            let finding = &mut verdict.findings[of_finding[0].finding];
            for Onset { incident, as_bad_since, .. } in of_finding.iter_mut() {
                incident.since = finding.since.map_or(incident.since, |it| it.max(incident.since));
                match incident.id {
                    _ if subject.absence == Some(Absence::NeverSeen) => {
                        incident.since = self.options.now
                    }
                    RuleId::HostSilent => *as_bad_since = subject.machine.last_seen,
                    _ => {}
                }
            }
            let began = of_finding.iter().map(|onset| onset.incident.since).max();
            let is_known = |began: &Timestamp| {
                subject.absence != Some(Absence::NeverSeen)
                    && (self.now.is_some() || *began > first_seen)
            };
            finding.since = began.filter(is_known);
        }
    }

    /// Those that have ended are the ledger's. Of the open ones the verdict knows better, since it
    /// has the peers, the site file and the clock.
    fn incidents(&self, subject: &HostToCheck, onsets: &[Onset]) -> Vec<Incident> {
        let mut incidents = Vec::new();
        for onset in onsets.iter().filter(|onset| onset.incident.severity > Severity::Note) {
            merge_into(&mut incidents, onset.incident.clone());
        }
        for own in self.ledger.of_host(&subject.machine.host).iter().copied() {
            if self.options.ignore.contains(&own.id)
                || self.options.site.calls_harmless(&own.message)
            {
                continue;
            }
            if own.until.is_some() {
                incidents.push(own.clone());
            } else if !incidents.iter().any(|open| open.until.is_none() && open.is_like(own)) {
                incidents
                    .push(Incident { is_excused: own.is_ended_by(subject.machine), ..own.clone() });
            }
        }
        if subject.absence == Some(Absence::Retired) {
            incidents.iter_mut().for_each(|it| {
                it.until = it.until.or(Some(subject.machine.last_seen.max(it.since)))
            });
        }
        incidents.sort_by_key(|incident| incident.since);
        incidents
    }

    fn is_repaired(&self, verdict: &Verdict, subject: &HostToCheck, was_short: bool) -> bool {
        let now = self.now.unwrap_or(subject.machine.last_seen);
        let has_ended = |it: &Incident| {
            it.drains && it.until.is_some_and(|until| now.duration_since(until) <= RECENT)
        };
        let holds_back = |it: &Incident| {
            let is_grave = it.drains || it.severity == Severity::Error || it.id.is_about_hardware();
            it.is_active() && (is_grave || it.id == RuleId::FaultRecurs)
        };
        let is_accepted = |it: &Incident| it.drains && it.accepted.is_some();
        (verdict.incidents.iter().any(has_ended)
            || was_short && !verdict.incidents.iter().any(is_accepted))
            && !verdict.incidents.iter().any(holds_back)
            && subject.absence.is_none()
            && shows_its_gpus(subject.machine)
    }

    fn note_old_evidence(&self, verdict: &mut Verdict, subject: &HostToCheck) {
        if subject.absence == Some(Absence::Stale) {
            let day = Argument::Figure.of(units::day(subject.machine.last_seen));
            let message = text!("the present state, since the newest dump is of {day}", day);
            verdict.unchecked.push(Unchecked { message, command: None });
        }
        if let Some(open) = verdict.unproven_repair().filter(|_| !verdict.has_problem()) {
            let id = Text::from(open.id.as_str());
            let message =
                text!("whether {id} is over, since the figure that showed it is missing", id);
            verdict.unchecked.push(Unchecked { message, command: None });
            verdict.lacks_evidence = true;
        }
        let is_lately_dropped = |finding: &Finding| {
            let age = self.now.zip(finding.since).map(|(now, since)| now.duration_since(since));
            finding.is_about_dropped_tool() && age.is_none_or(|age| age <= TOOL_IS_MISSED)
        };
        verdict.lacks_evidence |= verdict.findings.iter().any(is_lately_dropped);
    }
}

/// The findings about lines that the rules were not shown.
fn further_findings(
    subject: &HostToCheck,
    states: &States,
    company: &Company,
    options: &Options,
) -> Vec<Finding> {
    let mut findings: Vec<_> = subject
        .site_lines
        .iter()
        .map(|(index, line)| options.site.messages[*index].finding(line))
        .collect();
    let passed = states.0.last().into_iter().flat_map(|state| &state.passed);
    findings.extend(passed.map(|fault| passed_fault(fault, Severity::Note)));
    let is_common = |event| Some((event, company.common?.hosts_with(event)?));
    if let Some((event, hosts)) = subject
        .machine
        .events()
        .iter()
        .filter(|it| it.kind.symptom().is_some() && !options.site.speaks_for(it))
        .find_map(is_common)
    {
        let message = text!(
            "{hosts} hosts that are alike print a line of the driver that gpudb does not know",
            hosts
        );
        let advice = "If it is harmless, say so with a `[[message]]` in the site file.";
        let note = Finding::new(RuleId::UnexplainedFailure, Severity::Note, message, advice);
        findings.push(Finding { clues: vec![event.into()], ..note });
    }
    findings
}

/// Keeps the warnings and errors before the notes.
fn add_findings(verdict: &mut Verdict, findings: Vec<Finding>) {
    if !findings.is_empty() {
        verdict.findings.extend(findings);
        verdict.findings.sort_by_key(|finding| !finding.is_problem());
    }
}
