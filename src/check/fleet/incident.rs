//! An incident is one warning or error of a host, and of one card where it has one, from its first
//! sighting to its end.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::check::{Clue, Finding, RuleId, Severity, failures};
use crate::fleet::cards::CardId;
use crate::machine::Machine;
use crate::record::{Event, Lasts, Lookup, Status, Tool, key};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    pub host: String,
    pub id: RuleId,
    pub severity: Severity,
    pub message: String,
    /// Empty for an incident of the host as a whole.
    #[serde(flatten)]
    pub card: CardId,
    pub since: Timestamp,
    /// The first sighting that showed it to be over.
    pub until: Option<Timestamp>,
    /// The reason for which the site file accepts it.
    pub accepted: Option<String>,
    /// Tells the incidents of one rule apart where they have no card.
    pub topic: Option<String>,
    /// See [`Finding::figure`].
    pub figure: u64,
    /// What has shown it: a field such as `ecc.deferred`, a message such as `device lost from bus`,
    /// or the [shapes](Event::shape) of unknown lines. A further one is a further fault.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub signs: BTreeSet<String>,
    /// The host should take no jobs while it is open.
    pub drains: bool,
    /// The card's memory is failing, which a move to another host does not cure.
    pub follows_card: bool,
    /// The host's own texts show it, and its class or its peers show that it is no fault.
    pub is_excused: bool,
}

impl Incident {
    /// One for each card that the finding is about, or else one for the host.
    pub(super) fn all_of(finding: &Finding, machine: &Machine, since: Timestamp) -> Vec<Self> {
        let is_memory_error =
            |event: &Event| event.lasts == Some(Lasts::Card) || event.get("memory").is_some();
        let drains = finding.calls_for_drain();
        let of_host = Self {
            host: machine.host.clone(),
            id: finding.id,
            severity: finding.severity,
            message: finding.message.to_string(),
            card: CardId::default(),
            since,
            until: None,
            accepted: None,
            topic: finding.topic.clone(),
            figure: finding.figure.max(error_count(finding, machine)),
            signs: signs(finding, machine),
            drains,
            follows_card: drains
                && (finding.id == RuleId::EccErrors || finding.events().any(is_memory_error)),
            is_excused: false,
        };
        let mut cards: Vec<_> = finding.cards.iter().map(CardId::from).collect();
        if cards.is_empty() && finding.id == RuleId::GpuHang {
            cards.extend(finding.events().find_map(|event| CardId::at(machine, event.address?)));
        }
        let of_card = |card| Self { card, topic: None, ..of_host.clone() };
        if cards.is_empty() { vec![of_host] } else { cards.into_iter().map(of_card).collect() }
    }

    /// Whether the two are the same fault, whenever each was.
    pub fn is_like(&self, other: &Self) -> bool {
        let is_of_host = self.card.is_empty() && other.card.is_empty();
        self.id == other.id
            && self.topic == other.topic
            && (is_of_host || self.card.is_same(&other.card))
    }

    pub fn is_worse_than(&self, other: &Self) -> bool {
        (self.severity, self.drains, self.figure) > (other.severity, other.drains, other.figure)
            || self.has_new_sign(other)
    }

    /// Whether it shows a further fault, as when a card with one error goes on to be condemned.
    pub fn has_new_sign(&self, other: &Self) -> bool {
        self.severity >= other.severity
            && !other.signs.is_empty()
            && !self.signs.is_subset(&other.signs)
    }

    /// Whether it is open, and someone has yet to deal with it.
    pub fn is_active(&self) -> bool {
        self.until.is_none() && self.accepted.is_none() && !self.is_excused
    }

    /// Whether a state of the host that lacks this fault shows it to be over. A host that did not
    /// answer, or whose list of GPUs is not from tonight, shows nothing either way.
    pub(super) fn is_ended_by(&self, state: &Machine) -> bool {
        match self.id {
            RuleId::HostUnreachable | RuleId::HostSilent | RuleId::SiteMessage => true,
            RuleId::RunFailed => state.configuration.runs.iter().all(|run| run.tool.is_some()),
            _ => shows_its_gpus(state) && !self.lacks_reading_in(state),
        }
    }

    /// Whether its card is still there, and no longer gives a figure that showed the fault.
    fn lacks_reading_in(&self, state: &Machine) -> bool {
        let is_reading = |sign: &&String| sign.starts_with("ecc.") || *sign == key::LINK_WIDTH.name;
        let own = state.gpus().filter(|gpu| CardId::of(*gpu).is_same(&self.card));
        self.signs.iter().filter(is_reading).any(|name| {
            own.clone().next().is_some() && own.clone().all(|gpu| gpu.by_name(name).is_none())
        })
    }

    /// The incident as it stood at a time. `None` if it had not begun.
    pub fn at(mut self, time: Timestamp) -> Option<Self> {
        self.until.take_if(|until| *until > time);
        (self.since <= time).then_some(self)
    }
}

/// Whether the tool that lists the host's GPUs ran to its end in the newest sweep.
pub(super) fn shows_its_gpus(state: &Machine) -> bool {
    let lists_gpus = |tool: Option<Tool>| match tool {
        Some(Tool::Rocminfo) => !state.is_nvidia_host(),
        Some(tool) => tool == Tool::NvidiaSmi,
        None => true,
    };
    let mut runs = state.configuration.runs.iter().filter(|run| lists_gpus(run.tool));
    runs.all(|run| run.status != Status::Failed && !run.is_missed && !run.is_cut_off)
}

fn signs(finding: &Finding, machine: &Machine) -> BTreeSet<String> {
    match (finding.id, finding.clues.first()) {
        (RuleId::UnexplainedFailure, _) if finding.is_problem() => {
            failures(machine).iter().map(|event| event.shape().to_owned()).collect()
        }
        (RuleId::EccErrors | RuleId::GpuHardwareError | RuleId::LinkDegraded, Some(gravest)) => {
            match gravest {
                Clue::Field(_, name) => [(*name).to_owned()].into(),
                Clue::Event(event) => [event.value.clone()].into(),
                _ => BTreeSet::new(),
            }
        }
        _ => BTreeSet::new(),
    }
}

/// The count of memory errors that a finding quotes.
fn error_count(finding: &Finding, machine: &Machine) -> u64 {
    let count = |clue: &Clue| match clue {
        Clue::Field(position, name) => machine.component(*position).by_name(name)?.as_int(),
        _ => None,
    };
    let clues = finding
        .clues
        .iter()
        .filter(|_| finding.id == RuleId::EccErrors && finding.calls_for_drain());
    clues.filter_map(count).max().unwrap_or(0)
}

/// Adds an incident to a list, or folds it into the one that is the same fault.
pub(super) fn merge_into(all: &mut Vec<Incident>, new: Incident) {
    match all.iter_mut().rfind(|known| known.until.is_none() && known.is_like(&new)) {
        None => all.push(new),
        Some(known) => {
            let (since, drains) = (known.since.min(new.since), known.drains || new.drains);
            let follows_card = known.follows_card || new.follows_card;
            known.card.complete_from(&new.card);
            let card = known.card.clone();
            let accepted = known.accepted.clone().and(new.accepted.clone());
            let signs = &known.signs | &new.signs;
            let worst = if new.is_worse_than(known) { new } else { known.clone() };
            *known = Incident { since, drains, follows_card, card, accepted, signs, ..worst };
        }
    }
}
