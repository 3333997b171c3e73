//! The cards that a finding is about, as a vendor's support case needs them.

use jiff::Timestamp;
use serde::Serialize;

use super::{Clue, Finding};
use crate::fleet::peers::slot;
use crate::machine::Machine;
use crate::record::{DeviceKind, Lookup, key};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct AffectedCard {
    pub product: Option<String>,
    pub serial: Option<String>,
    pub part_number: Option<String>,
    pub vbios_version: Option<String>,
    pub pci_address: Option<String>,
    pub uuid: Option<String>,
    /// `None` for a card that only the host's peers have.
    pub last_seen: Option<Timestamp>,
}

impl AffectedCard {
    pub fn of<'a>(gpu: impl Lookup<'a> + Copy, host: &Machine) -> Self {
        let text = |key| gpu.text(key).map(str::to_owned);
        Self {
            product: text(key::PRODUCT).or_else(|| text(key::MODEL)),
            serial: text(key::SERIAL),
            part_number: text(key::PART_NUMBER),
            vbios_version: text(key::VBIOS_VERSION),
            pci_address: text(key::PCI_ADDRESS),
            uuid: text(key::UUID),
            last_seen: host.last_good,
        }
    }

    /// The newest state's GPU in the slot of this address.
    fn at(address: &str, states: &[&Machine]) -> Option<Self> {
        let is_there =
            |other: Option<&str>| other.and_then(slot).is_some_and(|it| Some(it) == slot(address));
        states.iter().rev().find_map(|state| {
            let gpu = state.gpus().find(|gpu| is_there(gpu.text(key::PCI_ADDRESS)))?;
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
        Clue::Event(event) => AffectedCard::at(event.address()?, states),
        Clue::Complaint(_) | Clue::Platform(_) | Clue::Title => None,
    };
    for card in finding.clues.iter().filter_map(card) {
        if !finding.cards.contains(&card) {
            finding.cards.push(card);
        }
    }
    finding.cards.iter_mut().for_each(|card| card.complete_from(states));
}
