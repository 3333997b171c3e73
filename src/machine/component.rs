//! The host or one device of a machine, and its fields.

use std::sync::Arc;

use super::{Configuration, Description, OwnValues};
use crate::record::{DeviceKind, Key, Lookup, Tool, Value, Vendor, key};

const UNNAMED: &str = "unnamed device";

#[derive(Debug, Clone, Copy)]
pub struct Component<'a> {
    /// 0 for the host; devices count from 1.
    pub position: usize,
    pub description: &'a Arc<Description>,
    /// `None` for a device of a configuration, which is no one machine's.
    pub(super) own: Option<&'a OwnValues>,
}

impl Configuration {
    /// The devices, without the values that are each machine's own.
    pub fn devices(&self) -> impl Iterator<Item = Component<'_>> {
        let devices = self.components.iter().enumerate().skip(1);
        devices.map(|(position, description)| Component { position, description, own: None })
    }
}

impl<'a> Lookup<'a> for Component<'a> {
    fn by_name(self, name: &str) -> Option<&'a Value> {
        if let Some(index) = self.description.own.iter().position(|own| own == name) {
            return self.own?.of(self.position).get(index);
        }
        let mut shared = self.description.shared.iter();
        shared.find(|(shared, _)| shared == name).map(|(_, value)| value)
    }

    #[inline]
    fn value<T>(self, key: Key<T>) -> Option<&'a Value> {
        let place = self.description.place(key);
        match place.checked_sub(self.description.own.len()) {
            None => self.own?.of(self.position).get(place),
            Some(place) => Some(&self.description.shared.get(place)?.1),
        }
    }
}

impl<'a> Component<'a> {
    pub fn shared_fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.description.shared.iter().map(|(name, value)| (&**name, value))
    }

    pub fn own_fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let values = self.own.map_or(&[][..], |own| own.of(self.position));
        self.description.own.iter().map(|name| &**name).zip(values)
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.shared_fields().chain(self.own_fields())
    }

    pub fn kind(self) -> Option<DeviceKind> {
        DeviceKind::from_spelling(self.text(key::KIND)?)
    }

    pub fn is(self, kind: DeviceKind) -> bool {
        self.kind() == Some(kind)
    }

    pub fn model(self) -> &'a str {
        self.text(key::MODEL).unwrap_or(UNNAMED)
    }

    /// The silicon's target where that is known, and else the printed one.
    pub fn target(self) -> Option<&'a str> {
        self.text(key::NATIVE_ISA).or_else(|| self.text(key::ISA))
    }

    /// What tells one kind of chip from another, whatever names and overrides say.
    pub fn chip_key(self) -> String {
        chip_key(self.int(key::PCI_DEVICE_ID), self.target(), self.text(key::MODEL))
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        [
            key::MODEL,
            key::NAME,
            key::MARKETING_NAME,
            key::CHIP,
            key::CL_DEVICE_NAME,
            key::CL_DEVICE_BOARD_NAME_AMD,
        ]
        .into_iter()
        .filter_map(move |name| self.text(name))
    }

    pub fn vendor(self) -> Option<Vendor> {
        Vendor::from_spelling(self.text(key::VENDOR)?)
    }

    pub fn is_seen_by(self, tool: Tool) -> bool {
        self.words(key::SEEN_BY).any(|seen| seen == tool.as_str())
    }

    /// Whether no dump shows it, and only a page's title names it.
    pub fn is_named_by_title(self) -> bool {
        self.words(key::SEEN_BY).any(|seen| seen == super::TITLE)
    }

    /// The share by which memory sizes of equal hardware differ.
    pub fn tolerance(self) -> f64 {
        // What is left of the RAM varies with the kernel and the firmware. A card's own memory
        // varies only by a few retired pages, and a banner rounds it.
        if !self.is(DeviceKind::Gpu) || self.flag(key::APU) == Some(true) {
            0.02
        } else if self.words(key::INEXACT).any(|field| field == key::MEMORY_BYTES.name) {
            0.01
        } else {
            0.001
        }
    }

    /// The address where it has one, and else the model.
    pub fn location(self) -> &'a str {
        self.text(key::PCI_ADDRESS).unwrap_or_else(|| self.model())
    }
}

/// `0x74a1`; without a PCI id `gfx942`; without either, the model.
pub fn chip_key(id: Option<u64>, target: Option<&str>, model: Option<&str>) -> String {
    id.map_or_else(|| target.or(model).unwrap_or(UNNAMED).to_owned(), |id| format!("{id:#06x}"))
}
