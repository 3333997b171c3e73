//! Physical cards, which keep their identity from host to host.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::machine::{self, Component, Machine};
use crate::record::{Lookup, PciAddress, Vendor, group_by, key};

/// As much as is known of which card one is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CardId {
    pub serial: Option<String>,
    pub uuid: Option<String>,
    pub product: Option<String>,
    pub pci_address: Option<String>,
}

impl CardId {
    pub fn of(gpu: Component) -> Self {
        let text = |key| gpu.text(key).map(str::to_owned);
        Self {
            serial: text(key::SERIAL),
            uuid: own_uuid(gpu).map(str::to_owned),
            product: text(key::PRODUCT).or_else(|| text(key::MODEL)),
            pci_address: text(key::PCI_ADDRESS),
        }
    }

    /// The machine's card in the slot of this address.
    pub fn at(machine: &Machine, address: PciAddress) -> Option<Self> {
        let is_there =
            |gpu: &Component| gpu.pci_address().is_some_and(|it| it.is_same_slot(address));
        machine.gpus().find(is_there).map(Self::of)
    }

    pub fn address(&self) -> Option<PciAddress> {
        self.pci_address.as_ref()?.parse().ok()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Goes by the best that both have. An address only means something within one host.
    pub fn is_same(&self, other: &Self) -> bool {
        let by =
            |one: &Option<String>, other: &Option<String>| Some(one.as_ref()? == other.as_ref()?);
        let by_slot = || Some(self.address()?.is_same_slot(other.address()?));
        (by(&self.serial, &other.serial).or_else(|| by(&self.uuid, &other.uuid)).or_else(by_slot))
            .unwrap_or_else(|| !self.is_empty() && self == other)
    }

    pub fn is_in(&self, machine: &Machine) -> bool {
        machine.gpus().any(|gpu| Self::of(gpu).is_same(self))
    }

    /// Whether a user's word is its serial number, its UUID or its address.
    pub fn is_called(&self, name: &str) -> bool {
        let is_address =
            name.parse().ok().zip(self.address()).is_some_and(|(it, own)| own.is_same_slot(it));
        is_address
            || [&self.serial, &self.uuid]
                .into_iter()
                .flatten()
                .any(|id| bare_id(id) == bare_id(name))
    }

    pub fn complete_from(&mut self, other: &Self) {
        self.serial = self.serial.take().or_else(|| other.serial.clone());
        self.uuid = self.uuid.take().or_else(|| other.uuid.clone());
    }
}

/// A card's UUID or serial number as it is compared: `GPU-8F2C` and `8f2c` are one.
pub fn bare_id(id: &str) -> String {
    id.to_lowercase().trim_start_matches("gpu-").to_owned()
}

/// A board's time in one host.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Stay {
    #[serde(flatten)]
    pub card: CardId,
    pub first_seen: Timestamp,
    /// `None` while the host still has it.
    pub last_seen: Option<Timestamp>,
    /// The other die, if the board is an MI250.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twin: Option<CardId>,
}

impl Stay {
    pub fn has(&self, card: &CardId) -> bool {
        self.card.is_same(card) || self.twin.as_ref().is_some_and(|twin| twin.is_same(card))
    }
}

/// One for each board that a host has had. `states` are the host's, oldest first.
pub fn stays(states: &[(Timestamp, &Machine)]) -> Vec<Stay> {
    let mut stays: Vec<Stay> = Vec::new();
    for (index, (began, state)) in states.iter().enumerate() {
        let last_seen =
            (index + 1 < states.len()).then(|| state.last_good.unwrap_or(state.last_seen));
        let (mut is_taken, mut arrivals) = (vec![false; stays.len()], Vec::new());
        let firsts = state.cards().into_iter().map(|partitions| partitions[0]);
        for card in
            firsts.filter(|gpu| !gpu.is_named_by_title() && !gpu.is_only_named()).map(CardId::of)
        {
            // Two cards that print nothing but their model are still two.
            let is_it =
                |it: &usize| stays[*it].has(&card) && (!is_taken[*it] || stays[*it].twin.is_some());
            let Some(known) = (0..stays.len()).find(is_it) else {
                arrivals.push(card);
                continue;
            };
            let stay = &mut stays[known];
            if !std::mem::replace(&mut is_taken[known], true) && stay.card.is_same(&card) {
                stay.card.complete_from(&card);
                stay.card.pci_address = card.pci_address;
            }
            stay.last_seen = last_seen;
        }
        let stay = |(card, twin)| Stay { card, twin, first_seen: *began, last_seen };
        stays.extend(boards(arrivals).into_iter().map(stay));
    }
    stays
}

/// Pairs the two dies of each MI250. They share a serial number, and rocminfo lists them together.
fn boards(cards: Vec<CardId>) -> Vec<(CardId, Option<CardId>)> {
    let is_die =
        |card: &CardId| card.product.as_ref().is_some_and(|product| product.contains("MI250"));
    let (dies, others): (Vec<_>, Vec<_>) = cards.into_iter().partition(is_die);
    let mut boards: Vec<_> = others.into_iter().map(|card| (card, None)).collect();
    for alike in group_by(dies, |die| die.serial.clone()) {
        boards.extend(alike.chunks(2).map(|pair| (pair[0].clone(), pair.get(1).cloned())));
    }
    boards
}

/// One card that was moved to another host does not make them one.
pub fn has_same_cards(one: &Machine, other: &Machine) -> bool {
    let (one, other) = (uuids(one), uuids(other));
    one.intersection(&other).count() * 2 > one.len().max(other.len())
}

pub fn uuids(machine: &Machine) -> BTreeSet<&str> {
    machine.devices().filter_map(own_uuid).collect()
}

/// A UUID that is the chip's own. Most OpenCL drivers make one up from the address or the model.
fn own_uuid(device: machine::Component<'_>) -> Option<&str> {
    device
        .text(key::UUID)
        .filter(|uuid| is_own_uuid(uuid) || device.vendor() == Some(Vendor::Nvidia))
}

pub fn is_own_uuid(uuid: &str) -> bool {
    uuid.starts_with("GPU-") && !uuid.ends_with("0000000000000000") && !uuid.ends_with("DEADBEEF")
}
