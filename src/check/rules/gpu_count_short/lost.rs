//! The part of `gpu-count-short` that compares a host with its past and its peers.

use std::collections::BTreeSet;

use crate::check::AffectedCard;
use crate::check::fleet::peers::{CardCountGroup, exact_cards};
use crate::check::rules::prelude::*;
use crate::fleet::peers::{self, slot};
use crate::machine::{self, Identity, Machine};
use crate::record::units;

const ADVICE: &str = "Drain the node, compare `lspci` with `sudo dmesg`, and power-cycle it. If \
    the card stays away, `gpudb report HOST --no-redact` writes the vendor's report. If it was \
    taken out, accept the finding in the site file.";

/// Returns whether it found a loss.
pub(super) fn check(context: &mut Context) -> bool {
    let fleet = context.fleet;
    // Use the newest state with an exact card count, so that a partial dump does not clear the
    // finding.
    let states = fleet.past.iter().copied().chain([context.machine]).rev();
    let mut counted = states.filter_map(|state| Some((state, exact_cards(state)?)));
    let Some((machine, cards)) = counted.next() else { return false };
    let fuller: Vec<_> = counted.filter(|(_, had)| *had > cards).map(|(state, _)| state).collect();
    let is_planned =
        context.is_stated_by_class(&[key::GPU_COUNT.name, key::PHYSICAL_GPU_COUNT.name]);
    let loss = loss(machine, &fuller).filter(|_| !is_planned);
    let peers = fleet.peers.and_then(|peers| peers.with_more_than(cards)).filter(|peers| {
        // Other rules say why a host never showed any GPU.
        (cards > 0 || loss.is_some())
            && !context.is_as_expected(&[key::GPU_COUNT.name, key::PHYSICAL_GPU_COUNT.name])
            && lacks(machine, peers.hosts[0]) > 0
    });

    let had = loss.as_ref().map(|loss| text!("it had {had}", had = loss.had));
    let have = peers.map(|peers| {
        text!("{hosts} peers have {cards}", hosts = peers.hosts.len(), cards = peers.cards)
    });
    let norms: Vec<_> = had.into_iter().chain(have).collect();
    if norms.is_empty() {
        return false;
    }
    let since = peers.filter(|_| loss.is_none()).and_then(|peers| peers.known_since);
    let most = loss
        .iter()
        .map(|loss| loss.had)
        .chain(peers.map(|peers| peers.cards))
        .max()
        .unwrap_or(cards);
    let mut lost = loss.map(|loss| loss.cards).unwrap_or_default();
    lost.extend(peers.map(|peers| empty_slots(machine, peers, &lost)).unwrap_or_default());
    let noun = if peers::partitions(machine) > Some(1) { "partitioned GPU" } else { "GPU" };
    let message = text!(
        "{noun}, where {norms}",
        noun = units::counted(cards, noun),
        norms = Text::join(norms, " and ")
    );
    let message = Text::join([message].into_iter().chain(lost.iter().filter_map(describe)), "; ");
    let finding = context.about(&format!("{cards} left"), Error, message, ADVICE);
    // A further loss shows as a further card, unless that card cannot be named.
    let figure = most.saturating_sub(cards + lost.len() as u64);
    context.add(Finding { cards: lost, since, figure, ..finding });
    true
}

struct Loss {
    /// The most cards that the host has had.
    had: u64,
    /// Those that are gone, as far as they can be told from the rest.
    cards: Vec<AffectedCard>,
}

/// `fuller` are the host's states with more cards, the newest first.
fn loss(machine: &Machine, fuller: &[&Machine]) -> Option<Loss> {
    let cpu = |state: &'_ Machine| state.system().text(key::CPU_MODEL).map(str::to_owned);
    let chips = |state: &Machine| BTreeSet::from_iter(state.gpus().map(Component::chip_key));
    // With another CPU or a new kind of card, the host was rebuilt.
    let is_same_build = |state: &&&Machine| {
        cpu(state).zip(cpu(machine)).is_none_or(|(old, new)| old == new)
            && chips(machine).is_subset(&chips(state))
            && lacks(machine, state) > 0
    };
    let fuller: Vec<_> = fuller.iter().filter(is_same_build).copied().collect();
    let had = fuller.iter().filter_map(|state| exact_cards(state)).max()?;
    let most = fuller.iter().map(|state| lacks(machine, state)).max()?;
    let mut cards: Vec<AffectedCard> = Vec::new();
    for state in fuller {
        for card in gone(state, machine) {
            let is_it = |known: &AffectedCard| match (&known.uuid, &card.uuid) {
                (Some(known), Some(uuid)) if known == uuid => true,
                _ => known.pci_address == card.pci_address && known.last_seen != card.last_seen,
            };
            if cards.len() < most && !cards.iter().any(is_it) {
                cards.push(card);
            }
        }
    }
    Some(Loss { had, cards })
}

/// The first partition of each card that counts. Turning off the integrated GPU beside a discrete
/// one is a common fix, and no loss.
fn counted_cards<'a>(machine: &'a Machine, fuller: &Machine) -> Vec<Component<'a>> {
    let is_integrated = |gpu: &Component| gpu.flag(key::APU) == Some(true);
    let has_discrete = !fuller.gpus().all(|gpu| is_integrated(&gpu));
    let firsts = machine.cards().into_iter().map(|partitions| partitions[0]);
    firsts.filter(|gpu| !(has_discrete && is_integrated(gpu))).collect()
}

/// How many cards the machine has fewer than the other.
fn lacks(machine: &Machine, fuller: &Machine) -> usize {
    counted_cards(fuller, fuller).len().saturating_sub(counted_cards(machine, fuller).len())
}

/// The cards of `before` that `now` lacks. There are none to name if the others have no UUIDs and
/// have moved, as they do when the buses are numbered anew.
fn gone(before: &Machine, now: &Machine) -> Vec<AffectedCard> {
    let (old, new) = (counted_cards(before, before), counted_cards(now, before));
    let identities = |cards: &[Component]| Vec::from_iter(cards.iter().copied().map(Identity::of));
    let partners = machine::pair(&identities(&old), &identities(&new), |_, _| true);
    if partners.contains(&None) {
        return Vec::new();
    }
    let unpaired = (0..old.len()).filter(|place| !partners.contains(&Some(*place)));
    unpaired.map(|place| AffectedCard::of(old[place], before)).collect()
}

/// PCI slots filled on peers but empty here. Returns none unless all this host's cards are in the
/// peers' slots. Peers {03:00, 23:00} and host {03:00} give `23:00.0`.
fn empty_slots(
    machine: &Machine,
    peers: &CardCountGroup,
    known: &[AffectedCard],
) -> Vec<AffectedCard> {
    let own = peers::addresses(machine);
    let is_like_them = Some(own.len() as u64) == exact_cards(machine)
        && own.iter().all(|slot| peers.slots().contains(*slot));
    let is_known = |empty: &str| {
        known.iter().any(|card| card.pci_address.as_deref().and_then(slot) == Some(empty))
    };
    let empty = peers.slots().iter().filter(|it| !own.contains(it.as_str()) && !is_known(it));
    let card = |slot| AffectedCard { pci_address: Some(format!("{slot}.0")), ..Default::default() };
    let room = (peers.cards as usize).saturating_sub(own.len() + known.len());
    empty.filter(|_| is_like_them).take(room).map(card).collect()
}

/// `af:00.0 (GPU-8f2c1b0a77d4e3f1) was last seen on 2026-03-01`.
fn describe(card: &AffectedCard) -> Option<Text> {
    let name = card.pci_address.as_ref().or(card.product.as_ref())?;
    let uuid = card.uuid.as_ref().map(|uuid| text!(" ({uuid})", uuid)).unwrap_or_default();
    Some(match card.last_seen {
        Some(time) => {
            text!("{name}{uuid} was last seen on {time}", name, uuid, time = units::day(time))
        }
        None => text!("{name} is missing", name),
    })
}
