//! Physical cards, which keep their identity from host to host.

use std::collections::BTreeSet;

use crate::machine::{self, Machine};
use crate::record::{Lookup, Vendor, key};

/// One card that was moved to another host does not make them one.
pub fn has_same_cards(one: &Machine, other: &Machine) -> bool {
    let (one, other) = (uuids(one), uuids(other));
    one.intersection(&other).count() * 2 > one.len().max(other.len())
}

/// Those that are a chip's own. Most OpenCL drivers make one up from the address or the model.
pub fn uuids(machine: &Machine) -> BTreeSet<&str> {
    let real = |device: machine::Component<'_>, uuid: &str| {
        let is_filler = uuid.ends_with("0000000000000000") || uuid.ends_with("DEADBEEF");
        uuid.starts_with("GPU-") && !is_filler || device.vendor() == Some(Vendor::Nvidia)
    };
    let devices = machine.devices();
    devices.filter_map(|it| it.text(key::UUID).filter(|uuid| real(it, uuid))).collect()
}
