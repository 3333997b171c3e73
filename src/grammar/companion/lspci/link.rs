//! The bridges above a GPU, and the link of its slot.

use crate::grammar::builder::Draft;
use crate::grammar::companion::pci_line::PciClass;
use crate::record::{List, PciAddress, key};

/// One PCI function of any class.
pub struct Function {
    pub address: PciAddress,
    pub class: PciClass,
    pub is_ati: bool,
    /// A port of the switch that AMD's cards have on board, from Vega on.
    pub is_card_bridge: bool,
    /// Its index among the dump's devices.
    pub device: Option<usize>,
    /// The bus behind a bridge.
    pub secondary_bus: Option<u64>,
    /// Lanes, each with the line that printed it.
    pub max_width: Option<(u64, u32)>,
    pub width: Option<(u64, u32)>,
}

impl Function {
    pub fn describe_link(&self, all: &[Self], gpu: &mut Draft) {
        let ports: Vec<_> =
            std::iter::successors(self.parent(all), |port| port.parent(all)).collect();
        if !ports.is_empty() {
            let addresses = ports.iter().map(|port| port.address.to_string());
            gpu.fields.push(key::LINK_PORTS, List::of(addresses), gpu.line);
        }
        // An AMD GPU's own link lies within the card and always reads as full, so without the
        // bridges above it the slot's link is unknown.
        let slot = match ports[..] {
            [] if self.is_ati => None,
            [bridge, ..] if self.is_ati && bridge.is_card_bridge => ports.get(1).copied(),
            _ => Some(self),
        };
        let Some(slot) = slot else { return };
        for (key, lanes) in [(key::LINK_MAX_WIDTH, slot.max_width), (key::LINK_WIDTH, slot.width)] {
            lanes.into_iter().for_each(|(lanes, line)| gpu.fields.push(key, lanes, line));
        }
    }

    /// The bridge directly above. Its own bus has a lower number, so a chain of them ends.
    fn parent<'a>(&self, all: &'a [Self]) -> Option<&'a Self> {
        all.iter().find(|bridge| {
            bridge.address.domain == self.address.domain
                && bridge.address.bus < self.address.bus
                && bridge.secondary_bus == Some(self.address.bus.into())
        })
    }
}
