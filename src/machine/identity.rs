//! Tells which entries of two lists are the same device.

use super::Component;
use crate::record::{DeviceKind, Lookup, Vendor, key};

/// What is known of a device that could tell it from another.
#[derive(Debug, Clone, Default)]
pub struct Identity {
    pub kind: Option<DeviceKind>,
    pub vendor: Option<Vendor>,
    pub uuid: Option<String>,
    pub serial: Option<String>,
    pub address: Option<String>,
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
            address: text(key::PCI_ADDRESS),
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
        self.address = self.address.take().or_else(|| other.address.clone());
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

    fn has_same_serial(&self, other: &Self) -> bool {
        self.serial.is_some() && self.serial == other.serial
    }

    pub(super) fn has_same_address(&self, other: &Self) -> bool {
        is_same_place(self.address.as_deref(), other.address.as_deref())
    }

    /// The address without its function digit, in which a card's partitions can differ.
    pub(super) fn slot(&self) -> Option<&str> {
        Some(self.address.as_ref()?.rsplit_once('.')?.0)
    }

    pub(super) fn is_further_function(&self) -> bool {
        self.address.as_ref().is_some_and(|address| !address.ends_with(".0"))
    }

    pub(super) fn has_same_slot(&self, other: &Self) -> bool {
        is_same_place(self.slot(), other.slot())
    }

    /// Whether nothing speaks against the two being one device.
    pub(super) fn may_be(&self, other: &Self) -> bool {
        let is_elsewhere =
            self.address.is_some() && other.address.is_some() && !self.has_same_address(other);
        !is_elsewhere && !self.is_other_chip(other) && !self.is_other_target(other)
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
    fn has_same_silicon(&self, other: &Self) -> bool {
        let is_nameless =
            |identity: &Self| identity.product.is_none() && identity.targets.is_empty();
        let are_cpus = self.kind == Some(DeviceKind::Cpu) && other.kind == self.kind;
        are_cpus
            || self.may_be(other)
                && (self.shares_target(other) || is_nameless(self) || is_nameless(other))
    }
}

/// The domain counts only when both sides have one.
fn is_same_place(one: Option<&str>, other: Option<&str>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one.ends_with(other) || other.ends_with(one))
}

fn differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// For each entry on the right, its partner on the left: by a UUID that is unique on both sides,
/// then by such a serial or address, then by model and order. `allowed` takes a left and a right
/// place.
pub fn pair(
    left: &[Identity],
    right: &[Identity],
    allowed: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    type Test = fn(&Identity, &Identity) -> bool;
    let passes: [(Test, bool); 5] = [
        (Identity::has_same_uuid, true),
        (Identity::has_same_serial, true),
        (Identity::has_same_address, true),
        (|one, other| one.may_be(other) && one.has_same_product(other), false),
        (Identity::has_same_silicon, false),
    ];
    let mut partners = vec![None; right.len()];
    let mut is_taken = vec![false; left.len()];
    for (matches, must_be_unique) in passes {
        for (place, entry) in right.iter().enumerate() {
            let is_unique = |side: &[Identity]| {
                side.iter().filter(|other| matches(entry, other)).nth(1).is_none()
            };
            if partners[place].is_some() || must_be_unique && !(is_unique(left) && is_unique(right))
            {
                continue;
            }
            partners[place] = (0..left.len()).find(|&other| {
                !is_taken[other]
                    && !differ(entry.kind, left[other].kind)
                    && matches(entry, &left[other])
                    && allowed(other, place)
            });
            partners[place].into_iter().for_each(|other| is_taken[other] = true);
        }
    }
    partners
}
