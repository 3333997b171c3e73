//! What lspci, amd-smi and nvidia-smi add to a machine: fields for the GPUs that dumps show, and
//! the GPUs that no dump could have shown. They never remove a device.

use std::cmp::Reverse;

use super::describe;
use super::merge::{self, DeviceEntry, Merged};
use crate::machine::DatedDump;
use crate::machine::card::cards;
use crate::machine::identity::Identity;
use crate::machine::pairing::{OnTie, Pass, pair_by};
use crate::machine::relevance::{is_same_state, is_same_sweep, is_whole};
use crate::record::group_by;
use crate::record::{DeviceKind, Lookup, PciAddress, Sees, Status, Tool, Vendor, key};

/// The newest runs of each tool in each layout, from the most trusted to the least. One sweep can
/// hold several, as with `amd-smi metric --ecc; amd-smi metric --pcie`.
pub fn in_use<'a>(all: &[DatedDump<'a>]) -> Vec<DatedDump<'a>> {
    let usable =
        |dated: &&DatedDump| dated.dump.is_companion() && dated.dump.status != Status::Failed;
    let layout = |dated: &DatedDump| (dated.dump.tool, dated.dump.dialect);
    let last_sweep = |alike: Vec<&DatedDump<'a>>| {
        let newest = alike[0].at;
        Vec::from_iter(alike.into_iter().take_while(|run| is_same_sweep(run.at, newest)).copied())
    };
    let by_layout = group_by(all.iter().rev().filter(usable), |run| layout(run));
    let mut runs: Vec<_> = by_layout.into_iter().flat_map(last_sweep).collect();
    if let Some(newest) = runs.iter().map(|run| run.at).max() {
        runs.sort_by_key(|run| (!is_same_state(run.at, newest), layout(run), Reverse(run.index)));
    }
    runs
}

/// The companions' entries that were not paired with any of the machine's devices.
#[derive(Default)]
pub struct Leftovers<'a> {
    /// The GPUs that the runtime would list if it could use them.
    pub unlisted: Vec<Merged<'a>>,
    /// Entries that are of one of the devices, with nothing to say which.
    pub unplaced: Vec<DeviceEntry<'a>>,
    /// A GPU was added by a list that may lack others, or that cannot tell whether it works.
    pub is_count_in_doubt: bool,
}

type Listed<'a> = (DeviceEntry<'a>, Identity);

pub fn attach<'a>(
    devices: &mut Vec<Merged<'a>>,
    bases: &[DatedDump<'a>],
    companions: &[DatedDump<'a>],
) -> Leftovers<'a> {
    let (mut leftovers, mut unlisted) = (Leftovers::default(), Vec::new());
    for companion in companions {
        let entries = merge::lists(*companion).into_iter().flatten();
        let list: Vec<Listed> = entries
            .filter(|entry| entry.device.kind == Some(DeviceKind::Gpu))
            .map(|entry| (entry, describe::identify(entry.device, entry.tool, None)))
            .collect();
        let partners = partners(devices, &list);
        let fits = fit_of_unpaired(devices, &list, &partners);
        add_entries(devices, &list, &partners);
        for (index, (entry, mut identity)) in list.into_iter().enumerate() {
            let Fit::Extra { is_tied } = fits[index] else {
                let is_current = companions.iter().all(|run| is_same_state(companion.at, run.at));
                leftovers
                    .unplaced
                    .extend((partners[index].is_none() && is_current).then_some(entry));
                continue;
            };
            match presence(&entry, identity.vendor, bases, companions) {
                GpuPresence::Gone => continue,
                GpuPresence::Unlisted => {
                    // Several entries matched equally well, so we cannot tell which card the
                    // runtime lacks. Drop the PCI address rather than name the wrong card.
                    identity.address.take_if(|_| is_tied);
                    unlisted.push(devices.len());
                }
                GpuPresence::Added => {
                    let dump = entry.dated.dump;
                    leftovers.is_count_in_doubt |= identity.vendor == Some(Vendor::Amd)
                        || !is_whole(dump.status, dump.dialect);
                }
            }
            devices.push(Merged { identity, entries: vec![entry], missed_by: None });
        }
    }
    leftovers.unlisted = unlisted.iter().rev().map(|index| devices.remove(*index)).collect();
    leftovers.unlisted.reverse();
    if leftovers.unplaced.is_empty() {
        note_missed(devices);
    }
    leftovers
}

/// lspci has one line for all of a card's partitions, and amd-smi gives the board's facts only
/// with the first, so the others get that entry too.
fn add_entries<'a>(devices: &mut [Merged<'a>], list: &[Listed<'a>], partners: &[Option<usize>]) {
    let paired = || list.iter().zip(partners).filter_map(|(listed, at)| Some((listed, (*at)?)));
    let cards = cards(devices.iter().map(|device| &device.identity));
    for ((entry, identity), index) in paired() {
        devices[index].identity.absorb(identity);
        devices[index].entries.push(*entry);
    }
    for card in cards {
        if let Some(((entry, _), first)) = paired().find(|(_, index)| card.contains(index)) {
            let others = card.into_iter().filter(|index| *index != first);
            others.for_each(|index| devices[index].entries.push(*entry));
        }
    }
}

/// Marks the cards that a runtime lists and the vendor's tool has lost. The tool must have listed
/// another card with the same chip in the same sweep, and have gone on after the place of this one:
/// amd-smi has no end mark, so a run that is cut short looks like one that lacks its last cards.
fn note_missed(devices: &mut [Merged]) {
    for tool in [Tool::AmdSmi, Tool::NvidiaSmi] {
        let is_whole_list =
            |it: &&DeviceEntry| it.tool == tool && it.dated.dump.status == Status::Complete;
        let listed = devices.iter().filter_map(|device| {
            let mut entries = device.entries.iter().filter(is_whole_list);
            let (at, has_second_run) = (entries.next()?.dated.at, entries.next().is_some());
            Some((device.identity.chip_id?, device.identity.address?, at, has_second_run))
        });
        let listed: Vec<_> = listed.collect();
        for device in devices.iter_mut().filter(|it| it.entries.iter().all(|it| it.tool != tool)) {
            let (seen, own) =
                (device.entries[0], device.identity.address.map(PciAddress::without_domain));
            let has_sibling = listed.iter().any(|&(chip, address, at, has_second_run)| {
                Some(chip) == device.identity.chip_id
                    && is_same_sweep(at.min(seen.dated.at), at.max(seen.dated.at))
                    && (has_second_run || own.is_some_and(|own| own < address.without_domain()))
            });
            if has_sibling && !seen.tool.is_companion() {
                device.missed_by = Some(tool);
            }
        }
    }
}

/// What becomes of a GPU that is none of the machine's devices so far.
enum GpuPresence {
    Added,
    Unlisted,
    /// A much newer list does not have it.
    Gone,
}

fn presence(
    entry: &DeviceEntry,
    vendor: Option<Vendor>,
    bases: &[DatedDump],
    companions: &[DatedDump],
) -> GpuPresence {
    let lists_vendor = |other: &&DatedDump| {
        let sees = other.dump.tool.map(|tool| tool.spec().sees);
        let is_vendors = vendor.is_some() && sees.and_then(Sees::only_vendor) == vendor;
        other.dump.status == Status::Complete
            && (sees == Some(Sees::Bus) || is_vendors && !other.dump.devices.is_empty())
    };
    let mut others = companions.iter().filter(lists_vendor);
    let decider = merge::deciding_dump(bases, vendor);
    let at = entry.dated.at;
    if others.clone().chain(&decider).any(|newer| !is_same_state(at, newer.at)) {
        return GpuPresence::Gone;
    }
    // CUDA does not need the OpenCL driver, so clinfo decides nothing for NVIDIA's cards.
    let runtime_lacks_it =
        decider.is_some_and(|decider| vendor == Some(Vendor::Amd) && is_same_state(decider.at, at));
    let is_proof = |other: &DatedDump| {
        let spec = other.dump.tool.map(Tool::spec);
        spec.is_some_and(|spec| spec.proves_absence && spec.sees != Sees::Bus)
    };
    let driver_lacks_it = entry.tool.spec().sees == Sees::Bus
        && others.any(|other| is_proof(other) && is_same_state(other.at, at));
    let is_for_guests = entry.device.fields.text(key::KERNEL_DRIVER) == Some("vfio-pci");
    if runtime_lacks_it || driver_lacks_it || is_for_guests {
        GpuPresence::Unlisted
    } else {
        GpuPresence::Added
    }
}

/// The device of each entry of one list.
fn partners(devices: &[Merged], list: &[Listed]) -> Vec<Option<usize>> {
    let tests: [fn(&Merged, &Listed) -> bool; _] = [
        |it, (_, new)| it.identity.has_same_uuid(new) && it.identity.has_same_address(new),
        |it, (_, new)| it.identity.has_same_uuid(new),
        |it, listed| it.identity.has_same_address(&listed.1) && !was_replaced(it, listed),
        |it, listed| it.identity.has_same_slot(&listed.1) && !was_replaced(it, listed),
        has_same_number,
        |it, listed| it.identity.has_same_product(&listed.1) && may_be(it, listed),
        |it, listed| has_short_name(it, listed) && may_be(it, listed),
        may_be,
    ];
    let tests = tests.map(|test| {
        move |device: usize, entry: usize| {
            let (device, listed) = (&devices[device], &list[entry]);
            is_gpu(device) && test(device, listed) && !device.identity.is_other_chip(&listed.1)
        }
    });
    let passes = tests.each_ref().map(|test| -> Pass { (test, OnTie::Wait) });
    pair_by(devices.iter().map(|it| &it.identity), list.iter().map(|it| &it.1), &passes)
}

fn is_gpu(device: &Merged) -> bool {
    device.identity.kind == Some(DeviceKind::Gpu)
}

/// Whether an entry can be one of the devices.
#[derive(Clone, Copy)]
enum Fit {
    Known,
    /// The devices do not suffice for it. With `is_tied`, another entry could as well be the one
    /// that is left over, as when eight equal entries meet seven devices.
    Extra {
        is_tied: bool,
    },
}

fn fit_of_unpaired(devices: &[Merged], list: &[Listed], partners: &[Option<usize>]) -> Vec<Fit> {
    let mut is_free: Vec<_> = devices.iter().map(is_gpu).collect();
    partners.iter().flatten().for_each(|device| is_free[*device] = false);
    let could_be = |device: usize, entry: usize| {
        is_free[device]
            && partners[entry].is_none()
            && devices[device].identity.may_be(&list[entry].1)
    };
    let (left, right) = (devices.iter().map(|it| &it.identity), list.iter().map(|it| &it.1));
    let guesses = pair_by(left, right, &[(&could_be, OnTie::PairInOrder)]);
    let fit = |entry: usize| match partners[entry].or(guesses[entry]) {
        Some(_) => Fit::Known,
        None => Fit::Extra { is_tied: (0..devices.len()).any(|device| could_be(device, entry)) },
    };
    (0..list.len()).map(fit).collect()
}

/// The entry is of the card that had the slot before.
fn was_replaced(device: &Merged, (entry, identity): &Listed) -> bool {
    device.identity.is_other_card(identity)
        && !is_same_sweep(entry.dated.at, device.entries[0].dated.at)
}

/// `amd-smi metric` prints only a GPU's number. That differs between tools and from boot to boot,
/// so it links only the runs of one tool in one sweep.
fn has_same_number(device: &Merged, (entry, identity): &Listed) -> bool {
    let number = |entry: &DeviceEntry| entry.device.fields.int(key::SMI_INDEX);
    let (at, own) = (entry.dated.at, number(entry));
    let is_twin = |other: &DeviceEntry| {
        other.tool == entry.tool
            && is_same_sweep(at.min(other.dated.at), at.max(other.dated.at))
            && number(other) == own
    };
    own.is_some() && device.identity.may_be(identity) && device.entries.iter().any(is_twin)
}

/// Whether a table's `...Radeon AI PRO R9700` or `Tesla V100-PCIE...` is the device's name.
fn has_short_name(device: &Merged, (entry, _): &Listed) -> bool {
    let names = device.identity.product.as_ref().zip(entry.device.fields.text(key::SHORT_NAME));
    names.is_some_and(|(whole, short)| whole.contains(short.trim_matches(['.', '…', ' '])))
}

fn may_be(device: &Merged, (entry, identity): &Listed) -> bool {
    device.identity.may_be(identity)
        && !device.identity.is_other_card(identity)
        && is_same_state(entry.dated.at, device.entries[0].dated.at)
}
