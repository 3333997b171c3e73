//! `fault-recurs`: a host or a card that keeps failing, or a card that brings failing memory along.

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

use super::incident::Incident;
use crate::check::{AffectedCard, Finding, RuleId, Severity};
use crate::fleet::cards::CardId;
use crate::machine::Machine;
use crate::record::{Argument, Lookup, Text, group_by, key, text, units};

/// How far back incidents count, and are mailed or acted on.
pub const RECENT: SignedDuration = SignedDuration::from_hours(30 * 24);
const TOO_MANY: usize = 3;

const ADVICE: &str = "Keep the node out of service until the card is tested or replaced. `gpudb \
    incidents HOST` has the record, and `gpudb report HOST --no-redact` writes the vendor's report. \
    To use it all the same, accept the finding in the site file.";

/// The fleet's incidents, by host and by card.
#[derive(Default)]
pub struct Ledger<'a> {
    by_host: FxHashMap<&'a str, Vec<&'a Incident>>,
    /// By serial number, and by UUID.
    by_card: FxHashMap<&'a str, Vec<&'a Incident>>,
}

impl<'a> Ledger<'a> {
    pub fn new(incidents: &'a [Incident]) -> Self {
        let mut ledger = Self::default();
        for incident in incidents {
            ledger.by_host.entry(&incident.host).or_default().push(incident);
            for id in [&incident.card.serial, &incident.card.uuid].into_iter().flatten() {
                ledger.by_card.entry(id).or_default().push(incident);
            }
        }
        ledger
    }

    pub fn of_host(&self, host: &str) -> &[&'a Incident] {
        self.by_host.get(host).map_or(&[], Vec::as_slice)
    }

    /// The findings, each dated by the newest incident that it rests on. `own` are the host's.
    pub fn findings(&self, machine: &Machine, own: &[Incident], now: Timestamp) -> Vec<Finding> {
        let is_recent = |it: &&Incident| is_breakdown(it) && now.duration_since(it.since) <= RECENT;
        let mut findings = Vec::new();
        for gpu in machine.gpus().filter(|_| !self.by_card.is_empty()) {
            let ids = [key::SERIAL, key::UUID].into_iter().filter_map(|key| gpu.text(key));
            let Some(record) = ids.filter_map(|id| self.by_card.get(id)).max_by_key(|it| it.len())
            else {
                continue;
            };
            let card = CardId::of(gpu);
            let elsewhere = record
                .iter()
                .copied()
                .filter(|it| it.host != machine.host && it.card.is_same(&card));
            let here = own.iter().filter(|incident| incident.card.is_same(&card));
            let subject = text!("the card at {address}", address = gpu.location());
            let finding = match elsewhere.clone().rfind(|incident| incident.follows_card) {
                Some(incident) => Some(failing_memory(subject, incident)),
                None => repeated(subject, elsewhere.chain(here).filter(is_recent)),
            };
            // Each partition of a card is a GPU.
            let is_told =
                findings.iter().any(|it: &Finding| CardId::from(&it.cards[0]).is_same(&card));
            let cards = vec![AffectedCard::of(gpu, machine)];
            findings.extend(finding.filter(|_| !is_told).map(|it| Finding { cards, ..it }));
        }
        let is_replaced = |card: &CardId| {
            !card.is_in(machine)
                && card.address().is_some_and(|it| CardId::at(machine, it).is_some())
        };
        // Where one card kept failing and another has its slot, the host is not to blame.
        let is_settled = |card: &CardId| {
            let alike = own.iter().filter(is_recent).filter(|it| it.card.is_same(card));
            is_replaced(card) && alike.count() >= TOO_MANY
        };
        let unsettled = own.iter().filter(is_recent).filter(|it| !is_settled(&it.card));
        // The card may be away tonight, and is still the one that keeps failing.
        for incident in unsettled.clone().filter(|it| !it.card.is_empty()) {
            let CardId { serial, uuid, product, pci_address } = incident.card.clone();
            if findings.iter().all(|it| !CardId::from(&it.cards[0]).is_same(&incident.card)) {
                let alike =
                    own.iter().filter(is_recent).filter(|it| it.card.is_same(&incident.card));
                let finding = repeated(text!("the card at {pci_address}", pci_address), alike);
                let card =
                    AffectedCard { serial, uuid, product, pci_address, ..Default::default() };
                findings.extend(finding.map(|it| Finding { cards: vec![card], ..it }));
            }
        }
        if findings.is_empty() {
            findings.extend(repeated("the host".into(), unsettled));
        }
        findings
    }
}

/// A refused login or a missing command is the sweep's fault, however often it happens.
fn is_breakdown(incident: &Incident) -> bool {
    let is_logged = matches!(incident.id, RuleId::GpuHang | RuleId::GpuHardwareError);
    (incident.drains || is_logged) && !incident.is_excused
}

fn repeated<'a>(subject: Text, incidents: impl Iterator<Item = &'a Incident>) -> Option<Finding> {
    // A card that leaves the bus is both logged and missed, and that is one failure.
    let mut failures = group_by(incidents, |incident| incident.since);
    failures.sort_by_key(|at_once| at_once[0].since);
    let third = failures.get(TOO_MANY - 1)?[0].since;
    let ids = group_by(failures.iter().flatten(), |incident| incident.id);
    let message = text!(
        "{subject} has failed {count} times since {first} ({ids})",
        subject,
        count = failures.len(),
        first = Argument::Figure.of(units::day(failures[0][0].since)),
        ids = Text::join(ids.iter().map(|equal| Text::from(equal[0].id.as_str())), ", ")
    );
    let newest = failures.last()?[0].since;
    // The count falls as failures grow old, so it is the newest one that makes the finding worse.
    let figure = newest.as_second().unsigned_abs();
    Some(Finding { since: Some(third), figure, ..warning(message) })
}

fn failing_memory(subject: Text, incident: &Incident) -> Finding {
    warning(text!(
        "{subject} had uncorrectable errors in {host} on {day} ({id})",
        subject,
        host = Argument::Host.of(&incident.host),
        day = Argument::Figure.of(units::day(incident.since)),
        id = Text::from(incident.id.as_str())
    ))
}

fn warning(message: Text) -> Finding {
    Finding::new(RuleId::FaultRecurs, Severity::Warning, message, ADVICE)
}
