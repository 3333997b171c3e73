//! Finds the cards that a finding is about.

use crate::check::{AffectedCard, Clue, Finding};
use crate::fleet::cards::{CardId, is_own_uuid};
use crate::machine::Machine;
use crate::record::{DeviceKind, Lookup, PciAddress, key};

impl From<&AffectedCard> for CardId {
    fn from(card: &AffectedCard) -> Self {
        let AffectedCard { serial, uuid, product, pci_address, .. } = card.clone();
        Self { serial, uuid: uuid.filter(|uuid| is_own_uuid(uuid)), product, pci_address }
    }
}

impl AffectedCard {
    /// The newest state's GPU in the slot of this address.
    fn at(address: PciAddress, states: &[&Machine]) -> Option<Self> {
        let is_there = |other: PciAddress| other.is_same_slot(address);
        states.iter().rev().find_map(|state| {
            let gpu = state.gpus().find(|gpu| gpu.pci_address().is_some_and(is_there))?;
            Some(Self::of(gpu, state))
        })
    }

    /// Takes what the last dumps lacked, such as the serial number, from earlier ones.
    fn complete_from(&mut self, states: &[&Machine]) {
        for state in states.iter().rev() {
            let is_it = |gpu: &_| {
                self.uuid.is_some() && Lookup::text(*gpu, key::UUID) == self.uuid.as_deref()
            };
            let Some(earlier) = state.gpus().find(is_it).map(|gpu| Self::of(gpu, state)) else {
                continue;
            };
            self.serial = self.serial.take().or(earlier.serial);
            self.part_number = self.part_number.take().or(earlier.part_number);
            self.vbios_version = self.vbios_version.take().or(earlier.vbios_version);
        }
    }
}

/// Adds the cards that the clues of a finding about hardware point to. `states` are the host's,
/// oldest first.
pub(super) fn name_cards(finding: &mut Finding, states: &[&Machine]) {
    let Some(machine) = states.last().filter(|_| finding.id.is_about_hardware()) else { return };
    let card = |clue: &Clue| match clue {
        Clue::Field(position, _) => {
            let gpu = Some(machine.component(*position)).filter(|it| it.is(DeviceKind::Gpu))?;
            Some(AffectedCard::of(gpu, machine))
        }
        Clue::Unlisted(place) => {
            Some(AffectedCard::of(machine.unlisted_gpus().nth(*place)?, machine))
        }
        Clue::Event(event) => AffectedCard::at(event.address?, states),
        Clue::Platform(_) | Clue::Title => None,
    };
    for card in finding.clues.iter().filter_map(card) {
        if !finding.cards.contains(&card) {
            finding.cards.push(card);
        }
    }
    finding.cards.iter_mut().for_each(|card| card.complete_from(states));
}
