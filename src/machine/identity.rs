//! What tells one device from another.

use super::Component;
use crate::hardware;
use crate::record::{DeviceKind, Lookup, PciAddress, Vendor, key};

/// What is known of a device that could tell it from another.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub kind: Option<DeviceKind>,
    pub vendor: Option<Vendor>,
    pub uuid: Option<String>,
    pub serial: Option<String>,
    pub address: Option<PciAddress>,
    /// Its number among the partitions of its card, from 0.
    pub partition: Option<u64>,
    pub compute_units: Option<u64>,
    pub chip_id: Option<u64>,
    /// The printed target and the silicon's, as far as they are known.
    pub targets: Vec<String>,
    pub product: Option<String>,
}

impl Identity {
    pub fn of(device: Component) -> Self {
        let text = |name| device.text(name).map(str::to_owned);
        Self {
            kind: device.kind(),
            vendor: None,
            uuid: text(key::UUID),
            serial: text(key::SERIAL),
            address: device.pci_address(),
            partition: device.int(key::PARTITION_ID),
            compute_units: device.int(key::COMPUTE_UNITS),
            chip_id: device.int(key::PCI_DEVICE_ID),
            targets: [text(key::ISA), text(key::NATIVE_ISA)].into_iter().flatten().collect(),
            product: text(key::MODEL),
        }
    }

    /// Adds what another entry knows of the same device.
    pub fn absorb(&mut self, other: &Self) {
        self.kind = self.kind.or(other.kind);
        self.vendor = self.vendor.or(other.vendor);
        self.chip_id = self.chip_id.or(other.chip_id);
        self.uuid = self.uuid.take().or_else(|| other.uuid.clone());
        self.serial = self.serial.take().or_else(|| other.serial.clone());
        self.compute_units = self.compute_units.or(other.compute_units);
        self.address = self.address.or(other.address);
        self.partition = self.partition.or(other.partition);
        self.product = self.product.take().or_else(|| other.product.clone());
        self.targets.extend(
            other
                .targets
                .iter()
                .filter(|target| !self.targets.contains(target))
                .cloned()
                .collect::<Vec<_>>(),
        );
    }

    /// Whether the two are known to be different silicon.
    pub fn is_other_chip(&self, other: &Self) -> bool {
        differ(self.vendor, other.vendor) || differ(self.chip_id, other.chip_id)
    }

    pub fn is_other_target(&self, other: &Self) -> bool {
        !self.targets.is_empty() && !other.targets.is_empty() && !self.shares_target(other)
    }

    fn shares_target(&self, other: &Self) -> bool {
        self.targets.iter().any(|target| other.targets.contains(target))
    }

    /// clinfo prints NVIDIA's UUIDs without the `GPU-` that nvidia-smi gives them.
    fn bare_uuid(&self) -> Option<&str> {
        Some(self.uuid.as_ref()?.trim_start_matches("GPU-"))
    }

    pub(super) fn has_same_uuid(&self, other: &Self) -> bool {
        let both = self.bare_uuid().zip(other.bare_uuid());
        both.is_some_and(|(one, other)| one.eq_ignore_ascii_case(other))
    }

    /// Whether both have a UUID of one form, and those differ.
    pub(super) fn is_other_card(&self, other: &Self) -> bool {
        let both = self.bare_uuid().zip(other.bare_uuid());
        both.is_some_and(|(one, other)| one.len() == other.len()) && !self.has_same_uuid(other)
    }

    pub(super) fn has_same_serial(&self, other: &Self) -> bool {
        self.serial.is_some() && self.serial == other.serial
    }

    pub(super) fn has_same_address(&self, other: &Self) -> bool {
        self.address.zip(other.address).is_some_and(|(one, other)| one.is_same(other))
    }

    pub(super) fn has_same_slot(&self, other: &Self) -> bool {
        self.address.zip(other.address).is_some_and(|(one, other)| one.is_same_slot(other))
    }

    pub(super) fn is_other_kind(&self, other: &Self) -> bool {
        differ(self.kind, other.kind)
    }

    /// Name tables disagree about the boards of one chip, so equal chip ids outweigh the names.
    fn is_other_product(&self, other: &Self) -> bool {
        let names = self.product.as_ref().zip(other.product.as_ref());
        self.chip_id.zip(other.chip_id).is_none()
            && names.is_some_and(|(one, other)| hardware::are_other_products(one, other))
    }

    /// Whether nothing speaks against the two being one device.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        let is_elsewhere =
            self.address.is_some() && other.address.is_some() && !self.has_same_address(other);
        !is_elsewhere
            && !self.is_other_chip(other)
            && !self.is_other_target(other)
            && !self.is_other_product(other)
    }

    pub(super) fn has_same_product(&self, other: &Self) -> bool {
        let short = |identity: &Self| {
            Some(
                identity
                    .product
                    .as_ref()?
                    .trim_start_matches("AMD ")
                    .trim_start_matches("NVIDIA ")
                    .to_lowercase(),
            )
        };
        self.product.is_some() && short(self) == short(other)
    }

    /// Runtimes name a CPU as they please, but a machine has only one model of it.
    pub(super) fn has_same_silicon(&self, other: &Self) -> bool {
        let is_nameless =
            |identity: &Self| identity.product.is_none() && identity.targets.is_empty();
        let are_cpus = self.kind == Some(DeviceKind::Cpu) && other.kind == self.kind;
        are_cpus
            || self.may_be(other)
                && (self.shares_target(other) || is_nameless(self) || is_nameless(other))
    }
}

fn differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}
