//! Builds a machine from each tool's newest dump that did not fail.

mod companion;
mod describe;
mod events;
mod merge;
mod system;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

pub use describe::{identify, is_generic_name};

use super::{Configuration, DatedDump, Machine, OwnValues, Run, TITLE, signs, unlisted};
use crate::machine::identity::Identity;
use crate::machine::relevance::is_whole;
use crate::machine::run::{self, newest_runs};
use crate::machine::sharing::Components;
use crate::observe;
use crate::record::catalog::{self, Class};
use crate::record::{
    Basis, Device, DeviceKind, Dump, Event, EventKind, Fields, List, Lookup, Status, Tool, Vendor,
    key,
};
use describe::Derived;
use merge::Merged;

pub struct Built {
    pub machine: Machine,
    /// The indices of the dumps that the machine rests on, failed ones included.
    pub dumps: Vec<usize>,
    /// Where each component of the machine was printed. The host's list has its unlisted GPUs.
    pub entries: Vec<Vec<DeviceIndex>>,
}

/// The index of a dump, and that of a device within the dump.
type DeviceIndex = (usize, usize);

/// Builds the machine that a host's dumps and events describe. Both lists are oldest first, and
/// either may be empty. Dumps that are not [relevant](super::relevant) may be left out.
pub fn build(
    host: &str,
    dumps: &[(Timestamp, &Dump)],
    observations: &[(Timestamp, &Event)],
) -> Built {
    let all: Vec<_> = dumps
        .iter()
        .enumerate()
        .map(|(index, &(at, dump))| DatedDump { index, at: dump.taken_at(at), dump })
        .collect();
    let tools = Tool::all().filter(|tool| !tool.is_companion());
    let bases: Vec<_> = tools.filter_map(|tool| basis(&all, tool)).collect();
    let companions = companion::in_use(&all);
    let in_use = [&bases[..], &companions].concat();
    let newest = newest_runs(&all, &bases);
    let earlier: Vec<_> =
        newest.iter().map(|dated| run::standing_failure(*dated, &all, observations)).collect();
    let runs =
        newest.iter().zip(&earlier).map(|(dated, earlier)| Run::of(*dated, &in_use, *earlier));
    let runs: Vec<_> = runs.collect();
    let titled = all.iter().rfind(|dated| dated.dump.title.is_some());
    let title = titled.and_then(|dated| dated.dump.title.clone());

    let mut deciders = BTreeMap::new();
    let (mut devices, lost): (Vec<_>, Vec<_>) =
        merge::merge(&bases).into_iter().partition(|device| {
            let vendor = device.identity.vendor;
            device.identity.kind != Some(DeviceKind::Gpu)
                || device.still_exists(
                    *deciders.entry(vendor).or_insert_with(|| merge::deciding_dump(&bases, vendor)),
                )
        });
    let leftovers = companion::attach(&mut devices, &bases, &companions);
    let mut named = title.as_deref().map(observe::named_gpus).unwrap_or_default();
    named.retain(|(vendor, _)| {
        let is_vendors_gpu = |device: &Merged| {
            (device.identity.kind, device.identity.vendor) == (Some(DeviceKind::Gpu), Some(*vendor))
        };
        !deciders.contains_key(&Some(*vendor))
            && !devices.iter().chain(&leftovers.unlisted).any(is_vendors_gpu)
    });

    let mut system = Fields::default();
    let tools = Tool::all().filter(|tool| in_use.iter().any(|it| it.dump.tool == Some(*tool)));
    let failures = newest.iter().filter(|dated| dated.dump.status == Status::Failed);
    let is_decided =
        deciders.values().all(Option::is_some) && named.is_empty() && !leftovers.is_count_in_doubt;
    system.push(key::STATUS, run::status(&runs).as_str(), 0);
    system.push(key::TOOLS, List::of(tools.map(Tool::as_str)), 0);
    // A run that failed may have missed a GPU, whatever an empty OpenCL platform suggests.
    let has_failed = failures.clone().any(|dated| dated.dump.tool == Some(Tool::Rocminfo));
    let has_gpu = devices.iter().any(|device| device.identity.kind == Some(DeviceKind::Gpu));
    let has_bus = companions.iter().any(|dated| dated.dump.tool == Some(Tool::Lspci));
    if !has_failed || has_gpu || has_bus || !named.is_empty() {
        system::count_gpus(&mut system, &bases, &companions, &devices, named.len(), is_decided);
    }
    system::sum_cpus(&mut system, &bases, &devices);
    system::note_losses(&mut system, &all, &lost);
    system::copy_printed_fields(&mut system, failures.clone().chain(&in_use));
    let without_driver = run::without_driver(&all, &newest);
    if !without_driver.is_empty() {
        let tools = without_driver.iter().filter_map(|run| Some(run.dump.tool?.as_str()));
        system.push(key::UNREACHABLE_DRIVERS, List::of(tools), 0);
    }
    system::note_unplaced_errors(&mut system, &leftovers.unplaced);
    let unlisted_fields = |gpu: &Merged| {
        let mut printed = gpu.fields().into_owned();
        let is_located = gpu.identity.address.is_some();
        printed.0.retain(|field| is_located || catalog::class(&field.name) != Class::Identity);
        Fields(derived_fields(gpu, &printed, &newest, None).into_iter().chain(printed).collect())
    };
    unlisted::add_to(&mut system, &Vec::from_iter(leftovers.unlisted.iter().map(unlisted_fields)));
    let complaints = events::complaints(&runs, &all, &without_driver);
    let events = events::take(&mut system, observations, complaints);

    let mut components = Components::default();
    components.push(system.iter());
    for device in &devices {
        let printed = device.fields();
        let derived = derived_fields(device, &printed, &newest, system.text(key::CPU_MODEL));
        let others = printed.iter().filter(|field| derived.field(&field.name).is_none());
        components.push(derived.iter().chain(others));
    }
    named.iter().for_each(|gpu| components.push(title_fields(gpu).iter()));
    if !has_gpu && named.is_empty() && leftovers.unlisted.is_empty() {
        events::named_gpus(&events)
            .iter()
            .for_each(|gpu| components.push(named_fields(gpu).iter()));
    }
    let last_seen = all.last().map(|dated| dated.at).or(observations.last().map(|(at, _)| *at));
    let machine = Machine {
        host: host.to_owned(),
        title,
        last_seen: last_seen.unwrap_or_default(),
        last_good: [&bases, &companions].iter().find_map(|it| it.iter().map(|it| it.at).max()),
        is_ticket: titled.is_some() || events.iter().any(|event| event.kind == EventKind::Ticket),
        tags: BTreeMap::new(),
        configuration: Arc::new(Configuration::new(components.descriptions, runs)),
        own: OwnValues::new(components.own).with_events(events),
    };
    let failures = failures.chain(earlier.iter().flatten().map(|(failed, _)| failed));
    let mut dumps: Vec<_> =
        in_use.iter().chain(failures).chain(&without_driver).map(|dated| dated.index).collect();
    dumps.sort_unstable();
    let place = |entry: &merge::DeviceEntry| (entry.dated.index, entry.index);
    let unlisted = leftovers.unlisted.iter().map(|gpu| place(&gpu.entries[0])).collect();
    let entries = devices.iter().map(|device| device.entries.iter().map(place).collect());
    Built { machine, dumps, entries: [unlisted].into_iter().chain(entries).collect() }
}

/// The dump of a tool that describes the machine. A partial dump or a list of names replaces a
/// fuller one only if it names a device that the fuller one lacks.
fn basis<'a>(all: &[DatedDump<'a>], tool: Tool) -> Option<DatedDump<'a>> {
    let fullness = |dump: &Dump| {
        (
            is_whole(dump.status, dump.dialect),
            dump.all_fields().map(|fields| fields.0.len()).sum::<usize>(),
        )
    };
    let usable = all
        .iter()
        .copied()
        .filter(|dated| dated.dump.tool == Some(tool) && dated.dump.status != Status::Failed);
    usable.reduce(|older, newer| {
        let replaces = is_whole(newer.dump.status, newer.dump.dialect)
            || fullness(newer.dump) >= fullness(older.dump)
            || names_other_device(newer.dump, older.dump);
        if replaces { newer } else { older }
    })
}

fn names_other_device(dump: &Dump, fuller: &Dump) -> bool {
    let mut known: Vec<&Device> = fuller.devices.iter().collect();
    let agrees = |one: &Option<String>, other: &Option<String>| {
        one.is_none() || other.is_none() || one == other
    };
    dump.devices.iter().filter(|device| device.name.is_some()).any(|device| {
        let is_it = |known: &&Device| {
            known.name == device.name
                && agrees(&known.uuid, &device.uuid)
                && agrees(&known.pci_address, &device.pci_address)
        };
        known.iter().position(is_it).map(|place| known.remove(place)).is_none()
    })
}

/// What gpudb works out about a device, which takes precedence over what was printed.
fn derived_fields(
    device: &Merged,
    printed: &Fields,
    newest: &[DatedDump],
    cpu_name: Option<&str>,
) -> Fields {
    let mut derived = describe::describe(&device.identity, printed, cpu_name);
    let memory_source = device.entries.iter().find(|entry| entry.device.memory_bytes.is_some());
    if memory_source.is_some_and(|entry| entry.tool == Tool::HipBanner || entry.tool.is_companion())
    {
        derived.inexact.push(key::MEMORY_BYTES.name);
    }
    let platforms: Vec<_> =
        device.entries.iter().filter_map(|entry| entry.platform?.name.as_deref()).collect();
    if !platforms.is_empty() {
        derived.fields.push(key::OPENCL_PLATFORMS, List::of(platforms), 0);
    }
    let has_since_failed = |entry: &merge::DeviceEntry| {
        newest.iter().any(|run| {
            let is_lost_host = run.dump.tool.is_none() && run.at > entry.dated.at;
            is_lost_host || run.dump.tool == Some(entry.tool) && run.dump.status == Status::Failed
        })
    };
    let mut tools: Vec<_> = device.entries.iter().map(|entry| entry.tool.as_str()).collect();
    tools.sort_by_key(|tool| Tool::from_spelling(tool));
    tools.dedup();
    with_provenance(derived, tools, device.entries.iter().all(has_since_failed))
}

fn title_fields((vendor, product): &(Vendor, String)) -> Fields {
    let identity = Identity {
        kind: Some(DeviceKind::Gpu),
        vendor: Some(*vendor),
        product: Some(product.clone()),
        ..Identity::default()
    };
    with_provenance(describe::describe(&identity, &Fields::default(), None), vec![TITLE], false)
}

fn named_fields(event: &Event) -> Fields {
    let identity = Identity {
        kind: Some(DeviceKind::Gpu),
        vendor: event
            .get("vendor")
            .and_then(|name| Vendor::from_spelling(&name.to_lowercase()))
            .or(Some(Vendor::Amd)),
        product: Some(event.value.clone()).filter(|name| Some(&**name) != event.target()),
        ..Identity::default()
    };
    let mut target = Fields::default();
    event.target().into_iter().for_each(|name| target.push(key::ISA, name, 0));
    let mut derived = describe::describe(&identity, &target, None);
    event.target().into_iter().for_each(|name| derived.fields.offer(key::NATIVE_ISA, name, 0));
    let seen_by = if event.basis == Basis::Stated { signs::STATED } else { signs::LOG };
    with_provenance(derived, vec![seen_by], false)
}

fn with_provenance(
    Derived { mut fields, inexact }: Derived,
    seen_by: Vec<&str>,
    is_stale: bool,
) -> Fields {
    fields.push(key::SEEN_BY, List::of(seen_by), 0);
    fields.push(key::STALE, is_stale, 0);
    fields.push(key::INEXACT, List::of(inexact), 0);
    fields
}
