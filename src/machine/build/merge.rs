//! Makes one device of the entries that several tools and platforms have for it, and decides
//! which devices still exist.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::describe;
use crate::machine::DatedDump;
use crate::machine::identity::Identity;
use crate::machine::pairing::pair;
use crate::machine::relevance::is_same_state;
use crate::record::catalog::{self, PLATFORM};
use crate::record::{
    Device, DeviceKind, Fields, Lookup, PciAddress, Platform, Sees, Status, Tool, Vendor, key,
};

/// One dump's account of a device.
#[derive(Clone, Copy)]
pub struct DeviceEntry<'a> {
    pub dated: DatedDump<'a>,
    pub tool: Tool,
    /// The device's index in the dump.
    pub index: usize,
    pub device: &'a Device,
    pub platform: Option<&'a Platform>,
}

/// One device, with its entries from the most trusted to the least.
pub struct Merged<'a> {
    pub identity: Identity,
    pub entries: Vec<DeviceEntry<'a>>,
    /// The tool that listed the other cards of its kind at the same time, and not this one.
    pub missed_by: Option<Tool>,
}

/// Pairs the devices of each tool's dump, which come in order of trust.
pub fn merge<'a>(dumps: &[DatedDump<'a>]) -> Vec<Merged<'a>> {
    let (mut identities, mut entries): (Vec<Identity>, Vec<Vec<DeviceEntry>>) = Default::default();
    for list in dumps.iter().flat_map(|dated| lists(*dated)) {
        let listed: Vec<_> = list
            .iter()
            .map(|entry| describe::identify(entry.device, entry.tool, entry.platform))
            .collect();
        // Two dumps may give different gfx targets for one PCI address. Within 24 hours, assume
        // `HSA_OVERRIDE_GFX_VERSION` and allow a merge; further apart, assume that the card was
        // replaced.
        let allowed = |known: usize, new: usize| {
            let (one, other) = (entries[known][0].dated.at, list[new].dated.at);
            let is_replaced = !is_same_state(one.min(other), one.max(other))
                && identities[known].is_other_target(&listed[new]);
            listed[new].kind == Some(DeviceKind::Cpu)
                || !is_replaced && !identities[known].is_other_chip(&listed[new])
        };
        let partners = if identities.is_empty() {
            vec![None; list.len()]
        } else {
            pair(&identities, &listed, allowed)
        };
        for ((entry, identity), partner) in list.into_iter().zip(listed).zip(partners) {
            if let Some(known) = partner {
                identities[known].absorb(&identity);
                entries[known].push(entry);
            } else {
                identities.push(identity);
                entries.push(vec![entry]);
            }
        }
    }
    identities
        .into_iter()
        .zip(entries)
        .map(|(identity, entries)| Merged { identity, entries, missed_by: None })
        .collect()
}

/// A dump's entries, in a list for each platform. Two entries of one list are two devices.
/// A vendor's own platform leads, and the order in which a loader happens to find platforms does
/// not count.
pub fn lists(dated: DatedDump<'_>) -> Vec<Vec<DeviceEntry<'_>>> {
    let Some(tool) = dated.dump.tool else { return Vec::new() };
    let entries = dated.dump.devices.iter().enumerate().map(|(index, device)| DeviceEntry {
        dated,
        tool,
        index,
        device,
        platform: device.platform.and_then(|index| dated.dump.platforms.get(index)),
    });
    let mut lists = crate::record::group_by(entries, |entry| entry.device.platform);
    lists.sort_by_key(|list| {
        list[0].platform.map(|platform| {
            (
                describe::platform_vendor(platform).is_none(),
                platform.name.as_deref() == Some("Clover"),
                &platform.name,
            )
        })
    });
    lists
}

/// The newest complete dump that would show the vendor's GPUs. It decides which of them exist.
pub fn deciding_dump<'a>(dumps: &[DatedDump<'a>], vendor: Option<Vendor>) -> Option<DatedDump<'a>> {
    let decides = |dated: &&DatedDump| {
        let Some(spec) = dated.dump.tool.map(Tool::spec) else { return false };
        let can_see = match spec.sees {
            Sees::Only(own) => vendor == Some(own),
            Sees::OpenclPlatforms => has_driver_for(**dated, vendor),
            Sees::Bus => true,
        };
        // A benchmark that was told which device to use prints only that one.
        let lists_all = !dated.dump.fields.has(key::HIP_TARGET_DEVICE);
        dated.dump.status == Status::Complete && spec.proves_absence && can_see && lists_all
    };
    dumps.iter().filter(decides).max_by_key(|dated| dated.index).copied()
}

/// Whether clinfo shows one of the vendor's GPUs. An empty platform proves only that OpenCL got none.
fn has_driver_for(dated: DatedDump, vendor: Option<Vendor>) -> bool {
    let is_vendors_gpu = |entry: &DeviceEntry| {
        let identity = describe::identify(entry.device, entry.tool, entry.platform);
        identity.kind == Some(DeviceKind::Gpu) && identity.vendor == vendor
    };
    lists(dated).iter().flatten().any(is_vendors_gpu)
}

impl Merged<'_> {
    /// A GPU is gone if it was last listed over 24 hours before the newest complete dump that would
    /// have shown it.
    pub fn still_exists(&self, decider: Option<DatedDump>) -> bool {
        self.identity.kind != Some(DeviceKind::Gpu)
            || decider.is_none_or(|decider| {
                self.entries.iter().any(|entry| is_same_state(entry.dated.at, decider.at))
            })
    }

    /// Every entry's fields. Those of a second OpenCL platform go under its name.
    pub fn fields(&self) -> Cow<'_, Fields> {
        if let [only] = &self.entries[..]
            && only.platform.is_none()
            && self.missed_by.is_none()
        {
            return Cow::Borrowed(&only.device.fields);
        }
        let count = self.entries.iter().map(|entry| entry.device.fields.0.len()).sum();
        let mut merged = Fields(Vec::with_capacity(count));
        let mut names = FxHashSet::with_capacity_and_hasher(count, Default::default());
        let mut has_platform = false;
        for entry in &self.entries {
            let qualifier = entry.platform.filter(|_| has_platform).map(platform_prefix);
            has_platform |= entry.platform.is_some();
            let of_platform =
                entry.platform.into_iter().flat_map(|platform| platform.fields.iter());
            for field in entry.device.fields.iter().chain(of_platform) {
                let name = match &qualifier {
                    Some(prefix) if field.name.starts_with("CL_") => {
                        format!("{prefix}{}", field.name).into()
                    }
                    _ => field.name.clone(),
                };
                if names.insert(name.clone()) {
                    merged.push_named(name, field.value.clone(), field.line);
                }
            }
        }
        self.missed_by.into_iter().for_each(|tool| merged.push(key::MISSED_BY, tool.as_str(), 0));
        // An address with its domain says more than the same without. A partition takes its card's.
        let mut addresses = self.entries.iter().filter_map(|it| it.device.fields.pci_address());
        if let Some(own) = addresses.clone().next()
            && let Some(printed) = merged.get_mut(key::PCI_ADDRESS.name)
        {
            let domain = addresses.find_map(|it| it.domain.filter(|_| it.is_same_slot(own)));
            *printed = PciAddress { domain, ..own }.to_string().into();
        }
        Cow::Owned(merged)
    }
}

/// `platform.rusticl.`
pub fn platform_prefix(platform: &Platform) -> String {
    format!("{PLATFORM}{}.", catalog::snake_case(platform.name.as_deref().unwrap_or("unnamed")))
}
