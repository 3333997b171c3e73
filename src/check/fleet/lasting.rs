//! How long a fault that the driver logged lasts. It does not end because the log has moved on, and
//! it does not go on because the log still reaches back to it.

use std::borrow::Cow;

use super::incident::shows_its_gpus;
use crate::fleet::cards::CardId;
use crate::fleet::history;
use crate::machine::Machine;
use crate::record::{Event, Lasts, Lookup};

/// A logged fault, with the card that was in its slot when it was first seen.
#[derive(Clone)]
pub struct LoggedFault {
    pub event: Event,
    pub card: Option<CardId>,
}

/// Follows one host's faults from each of its states to the next.
#[derive(Default)]
pub struct FaultTracker<'a> {
    /// The states so far, oldest first.
    past: Vec<&'a Machine>,
    standing: Vec<LoggedFault>,
    /// Those that are over, and that the log still has.
    over: Vec<Event>,
    /// Those that go with their card, whichever slot it is in, and even if it is away for a time.
    condemned: Vec<LoggedFault>,
}

impl<'a> FaultTracker<'a> {
    /// Returns the state with the faults that stand in it, and the faults that were already over
    /// when they were first seen.
    pub fn advance(&mut self, state: &'a Machine) -> (Cow<'a, Machine>, Vec<LoggedFault>) {
        let logged: Vec<_> = state.events().iter().filter(|event| outlasts_log(event)).collect();
        let (mut standing, mut over, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let mut carried = Vec::new();
        for event in logged.iter().copied() {
            let known = self.standing.iter().find(|fault| fault.event == *event);
            let before = known.map_or_else(|| self.last_card_at(event), |fault| fault.card.clone());
            let was_over = self.over.contains(event) && self.is_old_line(event);
            if was_over || self.is_cured_in_log(event, before.as_ref(), state) {
                over.push(event.clone());
                let card = before.or_else(|| card_at(event, state));
                passed.extend(
                    (known.is_none() && !was_over && event.kind.symptom().is_some())
                        .then(|| LoggedFault { event: event.clone(), card }),
                );
            } else {
                standing.push(LoggedFault {
                    event: event.clone(),
                    card: card_at(event, state).or(before),
                });
            }
        }
        for fault in self.standing.iter().filter(|fault| !logged.contains(&&fault.event)) {
            if !self.is_cured(fault, state) {
                carried.push(fault.event.clone());
                standing.push(fault.clone());
            }
        }
        carried.extend(self.follow_cards(&standing, state));
        let mut amended = Cow::Borrowed(state);
        if !over.is_empty() || !carried.is_empty() {
            let current = state.events().iter().filter(|event| !over.contains(event)).cloned();
            amended = Cow::Owned(with_events(state, carried.into_iter().chain(current).collect()));
        }
        (self.standing, self.over) = (standing, over);
        self.past.push(state);
        (amended, passed)
    }

    /// The faults of the cards that have moved to another slot, or have come back.
    fn follow_cards(&mut self, standing: &[LoggedFault], state: &Machine) -> Vec<Event> {
        let is_like = |one: &LoggedFault, other: &LoggedFault| {
            one.event.value == other.event.value
                && one.card.as_ref().zip(other.card.as_ref()).is_some_and(|(a, b)| a.is_same(b))
        };
        for fault in standing.iter().filter(|fault| fault.event.lasts == Some(Lasts::Card)) {
            let is_named =
                fault.card.as_ref().is_some_and(|it| it.serial.is_some() || it.uuid.is_some());
            if is_named && !self.condemned.iter().any(|known| is_like(known, fault)) {
                self.condemned.push(fault.clone());
            }
        }
        let at_present_slot = |LoggedFault { event, card }: &LoggedFault| {
            let card = card.as_ref()?;
            let gpu = state.gpus().find(|gpu| CardId::of(*gpu).is_same(card))?;
            Some(Event { address: Some(gpu.pci_address()?), ..event.clone() })
        };
        let others =
            self.condemned.iter().filter(|it| !standing.iter().any(|own| is_like(own, it)));
        others.filter_map(at_present_slot).collect()
    }

    /// For a fault that the log no longer has.
    fn is_cured(&self, fault: &LoggedFault, state: &Machine) -> bool {
        let is_replaced = match (&fault.card, self.past.last()) {
            (Some(card), _) => is_replaced(card, &fault.event, state),
            (None, before) => before.is_some_and(|before| has_new_card(before, state)),
        };
        is_replaced
            || match fault.event.lasts {
                Some(Lasts::Card) => false,
                Some(Lasts::Boot) => history::boot_line(state).is_some() || self.has_booted(state),
                _ => fault.card.is_none() || is_listed(&fault.event, state),
            }
    }

    /// For a fault that the log has. `before` is the card that last had its slot.
    fn is_cured_in_log(&self, event: &Event, before: Option<&CardId>, state: &Machine) -> bool {
        let (is_old, precedes_boot) =
            (self.is_old_line(event), history::precedes_boot(event, state));
        let is_back = || self.past.last().is_some_and(|last| !is_listed(event, last));
        (is_old || precedes_boot) && before.is_some_and(|card| is_replaced(card, event, state))
            || match event.lasts {
                Some(Lasts::Card) => false,
                Some(Lasts::Boot) => precedes_boot || is_old && self.has_booted(state),
                _ => is_listed(event, state) && (precedes_boot || is_old && is_back()),
            }
    }

    /// Whether the state before had this very line, and the driver has not said it again since.
    fn is_old_line(&self, event: &Event) -> bool {
        let earlier =
            self.past.last().and_then(|last| last.events().iter().find(|it| *it == event));
        earlier.is_some_and(|old| {
            event.count < old.count || (event.count, &event.time) == (old.count, &old.time)
        })
    }

    fn has_booted(&self, state: &Machine) -> bool {
        // A host that could not be reached has printed no time of its boot.
        let timed = self.past.iter().rfind(|it| history::boot_time(it).is_some());
        timed.or(self.past.last()).is_some_and(|before| history::has_booted(before, state))
    }

    fn last_card_at(&self, event: &Event) -> Option<CardId> {
        self.past.iter().rev().find_map(|state| card_at(event, state))
    }
}

pub fn with_events(state: &Machine, events: Vec<Event>) -> Machine {
    Machine { own: state.own.clone().with_events(events), ..state.clone() }
}

fn outlasts_log(event: &Event) -> bool {
    event.lasts.is_some_and(|lasts| lasts != Lasts::Log)
}

fn card_at(event: &Event, state: &Machine) -> Option<CardId> {
    CardId::at(state, event.address?)
}

fn is_listed(event: &Event, state: &Machine) -> bool {
    shows_its_gpus(state) && card_at(event, state).is_some()
}

fn is_replaced(card: &CardId, event: &Event, state: &Machine) -> bool {
    card_at(event, state).is_some_and(|now| !now.is_same(card))
}

fn has_new_card(before: &Machine, now: &Machine) -> bool {
    let is_replaced = |old: CardId| {
        let new = old.address().and_then(|address| CardId::at(now, address));
        new.is_some_and(|new| !new.is_same(&old))
    };
    before.gpus().map(CardId::of).any(is_replaced)
}
