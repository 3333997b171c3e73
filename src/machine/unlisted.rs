//! The GPUs that a companion shows and the runtime does not. They cannot compute, so they are no
//! devices of the machine, and their fields are kept with the host's.

use super::{Component, Machine};
use crate::record::catalog::UNLISTED;
use crate::record::{Fields, List, Lookup, Value, Vendor, key};

/// What rules and reports need to name and explain such a card.
const KEPT: [&str; 18] = [
    key::VENDOR.name,
    key::MODEL.name,
    key::PRODUCT.name,
    key::NATIVE_ISA.name,
    key::CHIP.name,
    key::ARCHITECTURE.name,
    key::APU.name,
    key::PCI_ADDRESS.name,
    key::PCI_DEVICE_ID.name,
    key::PCI_REVISION.name,
    key::KERNEL_DRIVER.name,
    key::UUID.name,
    key::SERIAL.name,
    key::PART_NUMBER.name,
    key::VBIOS_VERSION.name,
    key::ECC_UNCORRECTABLE.name,
    key::UNRESPONSIVE.name,
    key::SEEN_BY.name,
];

#[derive(Clone, Copy)]
pub struct UnlistedGpu<'a> {
    host: Component<'a>,
    /// Among the machine's unlisted GPUs, from 0.
    pub place: usize,
}

impl<'a> Lookup<'a> for UnlistedGpu<'a> {
    fn by_name(self, name: &str) -> Option<&'a Value> {
        self.host.by_name(&qualified(self.place, name))
    }
}

impl UnlistedGpu<'_> {
    pub fn vendor(self) -> Option<Vendor> {
        Vendor::from_spelling(self.text(key::VENDOR)?)
    }
}

impl Machine {
    pub fn unlisted_gpus(&self) -> impl Iterator<Item = UnlistedGpu<'_>> + Clone {
        let host = self.system();
        (0..host.words(key::UNLISTED_GPUS).count()).map(move |place| UnlistedGpu { host, place })
    }
}

fn qualified(place: usize, name: &str) -> String {
    format!("{UNLISTED}{}.{name}", place + 1)
}

pub(super) fn add_to(system: &mut Fields, gpus: &[Fields]) {
    if gpus.is_empty() {
        return;
    }
    let addresses = gpus.iter().map(|gpu| gpu.text(key::PCI_ADDRESS).unwrap_or("unknown"));
    system.push(key::UNLISTED_GPUS, List::of(addresses), 0);
    for (place, gpu) in gpus.iter().enumerate() {
        for field in KEPT.iter().filter_map(|name| gpu.field(name)) {
            system.push_named(qualified(place, &field.name).into(), field.value.clone(), 0);
        }
    }
}
