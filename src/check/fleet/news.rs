//! `check --new`: what has begun or ended since it last spoke.

use serde::{Deserialize, Serialize};

use super::incident::Incident;
use super::recurrence::RECENT;
use crate::check::{Finding, Options, RuleId, Verdict};
use crate::fleet::cards::CardId;
use crate::machine::Machine;

/// An incident as `check --new` last saw it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Announcement {
    #[serde(flatten)]
    pub incident: Incident,
    /// False for one that has been accepted or excused from its start.
    pub was_printed: bool,
}

impl Announcement {
    /// Whether it was printed, and has not been accepted or excused since.
    fn stands(&self) -> bool {
        self.was_printed && self.incident.is_active()
    }
}

/// One host's news.
#[derive(Default)]
pub struct News {
    /// Open incidents that are new or worse.
    pub begun: Vec<Incident>,
    /// Incidents that were printed, and are over.
    pub ended: Vec<Incident>,
    /// Incidents that were over before they could be printed, as when a sweep is ingested late.
    pub passed: Vec<Incident>,
    /// What to remember for next time.
    pub announced: Vec<Announcement>,
}

impl News {
    /// `known` is what was remembered last time.
    pub fn of(
        machine: &Machine,
        verdict: &Verdict,
        mut known: Vec<Announcement>,
        options: &Options,
    ) -> Self {
        let mut news = Self::default();
        let (ended, open): (Vec<_>, Vec<_>) =
            verdict.incidents.iter().partition(|it| it.until.is_some());
        for incident in ended {
            // A late sweep can move either end of an incident, so it need only overlap.
            let overlaps = |old: &Incident| {
                let last_seen = old.until.unwrap_or(old.since);
                Some(old.since) <= incident.until && incident.since <= last_seen
            };
            let is_it = |it: &Announcement| it.incident.is_like(incident) && overlaps(&it.incident);
            let is_recent =
                incident.until.is_some_and(|until| options.now.duration_since(until) <= RECENT);
            match take(&mut known, is_it) {
                Some(old) if old.incident.until.is_none() && old.was_printed => {
                    news.ended.push(incident.clone())
                }
                None if is_recent => news.passed.push(incident.clone()),
                _ => {}
            }
            news.announced.extend(
                is_recent.then(|| Announcement { incident: incident.clone(), was_printed: true }),
            );
        }
        for incident in open {
            let old =
                take(&mut known, |it| it.incident.until.is_none() && it.incident.is_like(incident));
            // A count of errors climbs each night, and that is no news.
            let is_worse = |old: &Incident| match incident.id {
                RuleId::EccErrors | RuleId::FaultRecurs => {
                    incident.severity > old.severity || incident.has_new_sign(old)
                }
                _ => incident.is_worse_than(old),
            };
            let is_told = old.as_ref().is_some_and(|old| old.stands() && !is_worse(&old.incident));
            let is_shown = verdict.findings.iter().any(|finding| shows(finding, incident));
            let is_news = incident.is_active() && !is_told && is_shown;
            news.begun.extend(is_news.then(|| incident.clone()));
            let was_printed = is_news || old.as_ref().is_some_and(|old| old.was_printed);
            let mut incident = incident.clone();
            incident.signs.extend(old.into_iter().flat_map(|old| old.incident.signs));
            news.announced.push(Announcement { incident, was_printed });
        }
        // What is left of the open ones rested on the peers, the site file or the clock.
        for old in known {
            let incident = &old.incident;
            let is_unproven = incident.until.is_none() && !incident.is_ended_by(machine);
            if is_unproven || options.ignore.contains(&incident.id) {
                news.announced.push(old);
            } else if incident.until.is_none() && old.was_printed {
                let until = Some(machine.last_seen.max(incident.since));
                news.ended.push(Incident { until, ..old.incident });
            }
        }
        news
    }

    /// Those of the verdict's findings that show an incident that has begun.
    pub fn findings(&self, verdict: &Verdict) -> Vec<Finding> {
        let is_new =
            |finding: &&Finding| self.begun.iter().any(|incident| shows(finding, incident));
        verdict.findings.iter().filter(is_new).cloned().collect()
    }
}

fn shows(finding: &Finding, incident: &Incident) -> bool {
    let is_of_card = |card| CardId::from(card).is_same(&incident.card);
    let is_about_it = match finding.cards.is_empty() {
        true => finding.topic == incident.topic,
        false => finding.cards.iter().any(is_of_card),
    };
    finding.id == incident.id && finding.is_problem() && is_about_it
}

fn take(
    known: &mut Vec<Announcement>,
    is_it: impl Fn(&Announcement) -> bool,
) -> Option<Announcement> {
    known.iter().position(is_it).map(|index| known.remove(index))
}
