//! The host or one device of a machine, and its fields.

use std::sync::Arc;

use super::Description;
use crate::record::{DeviceKind, Value};

#[derive(Debug, Clone, Copy)]
pub struct Component<'a> {
    /// 0 for the host; devices count from 1.
    pub position: usize,
    pub description: &'a Arc<Description>,
    pub(super) own: &'a [Value],
}

impl<'a> Component<'a> {
    pub fn get(self, name: &str) -> Option<&'a Value> {
        match self.description.own.iter().position(|own| own == name) {
            Some(index) => self.own.get(index),
            None => self
                .description
                .shared
                .iter()
                .find(|(shared, _)| shared == name)
                .map(|(_, value)| value),
        }
    }

    pub fn text(self, name: &str) -> Option<&'a str> {
        self.get(name)?.as_text()
    }

    pub fn int(self, name: &str) -> Option<u64> {
        self.get(name)?.as_int()
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    /// The items of a list; none when the field is unknown.
    pub fn words(self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get(name).into_iter().flat_map(Value::words)
    }

    pub fn shared_fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.description.shared.iter().map(|(name, value)| (&**name, value))
    }

    pub fn own_fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.description.own.iter().map(|name| &**name).zip(self.own)
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.shared_fields().chain(self.own_fields())
    }

    pub fn kind(self) -> Option<DeviceKind> {
        DeviceKind::from_spelling(self.text("kind")?)
    }

    pub fn is(self, kind: DeviceKind) -> bool {
        self.kind() == Some(kind)
    }

    pub fn model(self) -> &'a str {
        self.text("model").unwrap_or("unnamed device")
    }

    /// The silicon's target where that is known, and else the printed one.
    pub fn target(self) -> Option<&'a str> {
        self.text("native_isa").or_else(|| self.text("isa"))
    }

    /// What tells one kind of chip from another, whatever names and overrides say.
    pub fn chip_key(self) -> String {
        let name = || self.target().unwrap_or_else(|| self.model()).to_owned();
        self.int("pci_device_id").map_or_else(name, |id| format!("{id:#06x}"))
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        ["model", "name", "marketing_name", "chip", "CL_DEVICE_NAME", "CL_DEVICE_BOARD_NAME_AMD"]
            .into_iter()
            .filter_map(move |name| self.text(name))
    }

    pub fn is_seen_by(self, source: &str) -> bool {
        self.words("seen_by").any(|seen| seen == source)
    }

    /// The address where it has one, and else the model.
    pub fn location(self) -> &'a str {
        self.text("pci_address").unwrap_or_else(|| self.model())
    }
}
