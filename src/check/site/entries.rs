//! What the site file says, once it has been read.

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use crate::check::{Finding, Incident, RuleId, Severity};
use crate::fleet::query::{Condition, HostPattern};
use crate::record::{Argument, Event};

#[derive(Debug, Default)]
pub struct Site {
    /// A fixed wait, in place of each host's usual interval.
    pub silent_after: Option<SignedDuration>,
    pub(super) max_drain: Option<usize>,
    pub(super) classes: Vec<HostClass>,
    pub acceptances: Vec<Acceptance>,
    pub messages: Vec<Message>,
    /// When the file was last changed, if that can be compared with the times of the sweeps.
    pub written: Option<Timestamp>,
}

/// Hosts that are meant to be alike.
#[derive(Debug)]
pub struct HostClass {
    pub name: String,
    pub(super) hosts: HostPattern,
    pub expectations: Vec<Condition>,
}

/// A finding that is known, and no reason to act.
#[derive(Debug)]
pub struct Acceptance {
    /// By this the database remembers when it first met the entry. A new reason makes a new entry.
    pub key: String,
    /// Such as ``gpu-count-short on n023``.
    pub title: String,
    pub hosts: HostPattern,
    pub(super) finding: RuleId,
    /// A serial number, a UUID or an address.
    pub(super) card: Option<String>,
    pub reason: String,
    /// The end of its last day.
    pub ends: Option<Timestamp>,
}

/// A line that the site knows, and gpudb does not.
#[derive(Debug)]
pub struct Message {
    pub pattern: Regex,
    /// `None` for a harmless line.
    pub severity: Option<Severity>,
    pub(super) reason: String,
}

impl Site {
    pub fn classes_of(&self, host: &str) -> Vec<&HostClass> {
        self.classes.iter().filter(|class| class.hosts.matches(host)).collect()
    }

    /// The hosts that the classes spell out.
    pub fn expected_hosts(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().flat_map(|class| class.hosts.names())
    }

    pub fn acceptances_of(&self, host: &str) -> impl Iterator<Item = &Acceptance> {
        self.acceptances.iter().filter(move |acceptance| acceptance.hosts.matches(host))
    }

    /// The most hosts that may be drained at once, in a fleet of so many.
    pub fn max_drain(&self, swept_hosts: usize) -> usize {
        self.max_drain.unwrap_or((swept_hosts / 10).max(5))
    }

    pub fn calls_harmless(&self, line: &str) -> bool {
        self.messages.iter().any(|it| it.severity.is_none() && it.pattern.is_match(line))
    }

    /// Whether a message of the site takes the place of what gpudb would say of a line.
    pub fn speaks_for(&self, event: &Event) -> bool {
        let applies = |it: &&Message| it.severity.is_none() || event.kind.is_unknown();
        (event.kind.symptom().is_some() || event.kind.is_unknown())
            && event.complaint.is_none()
            && self.messages.iter().filter(applies).any(|it| it.pattern.is_match(&event.text))
    }
}

impl Acceptance {
    pub fn is_about(&self, incident: &Incident) -> bool {
        self.finding == incident.id
            && self.card.as_ref().is_none_or(|card| incident.card.is_called(card))
    }
}

impl Message {
    pub fn finding(&self, line: &Event) -> Finding {
        let (severity, message) =
            (self.severity.unwrap_or(Severity::Note), Argument::Private.of(&self.reason));
        let advice = "A `[[message]]` of the site file names this line.";
        let finding = Finding::new(RuleId::SiteMessage, severity, message, advice);
        Finding { clues: vec![line.into()], topic: Some(self.reason.clone()), ..finding }
    }
}
