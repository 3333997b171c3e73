//! Builds a machine from each tool's newest dump that did not fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::describe::{self, Derived};
use super::identity::Identity;
use super::merge::{self, Merged};
use super::sharing::Components;
use super::timeline::is_whole;
use super::{Configuration, Machine, PlatformSummary, Run, TITLE, system, title};
use crate::record::{Device, DeviceKind, DiagnosticCode, Dump, Fields, Status, Tool, Value};

/// In order of trust.
const TOOLS: [Tool; 3] = [Tool::Rocminfo, Tool::Clinfo, Tool::HipBanner];

/// A dump of the host, and when it was seen.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    /// Its place among the host's dumps, which are in order of time.
    pub place: usize,
    pub at: Timestamp,
    pub dump: &'a Dump,
}

pub struct Built {
    pub machine: Machine,
    /// The places of the dumps that the machine rests on, failed ones included.
    pub dumps: Vec<usize>,
    /// For each component of the machine, the places of its dumps, each with its device's place there.
    pub entries: Vec<Vec<(usize, usize)>>,
}

/// `dumps` are in order of time, and hold at least those that are [relevant](super::relevant).
pub fn build(host: &str, dumps: &[(Timestamp, &Dump)]) -> Built {
    let all: Vec<_> =
        dumps.iter().enumerate().map(|(place, &(at, dump))| Seen { place, at, dump }).collect();
    let bases: Vec<_> = TOOLS.into_iter().filter_map(|tool| basis(&all, tool)).collect();
    let newest = newest_runs(&all, &bases);
    let titled = all.iter().rfind(|seen| seen.dump.title.is_some());
    let title = titled.and_then(|seen| seen.dump.title.clone());

    let mut deciders = BTreeMap::new();
    let (devices, lost): (Vec<_>, Vec<_>) = merge::merge(&bases).into_iter().partition(|device| {
        let vendor = device.identity.vendor;
        device.identity.kind != Some(DeviceKind::Gpu)
            || device.still_exists(
                *deciders.entry(vendor).or_insert_with(|| merge::decider(&bases, vendor)),
            )
    });
    let mut named = title.as_deref().map(title::named_gpus).unwrap_or_default();
    named.retain(|(vendor, _)| !deciders.contains_key(&Some(*vendor)));

    let mut system = Fields::default();
    let status = newest.iter().map(|seen| seen.dump.status).max().unwrap_or(Status::Failed);
    let tools = bases.iter().filter_map(|seen| Some(seen.dump.tool?.as_str()));
    let failures = newest.iter().filter(|seen| seen.dump.status == Status::Failed);
    let is_decided = deciders.values().all(Option::is_some) && named.is_empty();
    system.push("status", status.as_str(), 0);
    system.push("tools", Value::list(tools), 0);
    system::count_gpus(&mut system, &bases, &devices, named.len(), is_decided);
    system::sum_cpus(&mut system, &bases, &devices);
    system::note_losses(&mut system, &all, &lost);
    system::copy_printed_fields(&mut system, failures.clone().chain(&bases));

    let mut components = Components::default();
    components.push(system.iter());
    for device in &devices {
        let printed = device.fields();
        let derived = derived_fields(device, &printed, &newest, system.text("cpu_model"));
        let others = printed.iter().filter(|field| derived.field(&field.name).is_none());
        components.push(derived.iter().chain(others));
    }
    named.iter().for_each(|gpu| components.push(title_fields(gpu).iter()));
    let runs = newest.iter().map(|seen| run(*seen, &bases)).collect();
    let machine = Machine {
        host: host.to_owned(),
        title,
        last_seen: all.last().map_or(Timestamp::UNIX_EPOCH, |seen| seen.at),
        tags: BTreeMap::new(),
        configuration: Arc::new(Configuration { components: components.descriptions, runs }),
        own: components.own,
    };
    let mut dumps: Vec<_> = bases.iter().chain(failures).map(|seen| seen.place).collect();
    dumps.sort_unstable();
    let entries = devices
        .iter()
        .map(|device| device.entries.iter().map(|entry| (entry.seen.place, entry.index)).collect());
    Built { machine, dumps, entries: [Vec::new()].into_iter().chain(entries).collect() }
}

/// The dump of a tool that describes the machine. A partial dump or a list of names replaces a
/// fuller one only if it names a device that the fuller one lacks.
fn basis<'a>(all: &[Seen<'a>], tool: Tool) -> Option<Seen<'a>> {
    let fullness = |dump: &Dump| {
        (
            is_whole(dump.status, dump.dialect),
            dump.all_fields().map(|fields| fields.0.len()).sum::<usize>(),
        )
    };
    let usable = all
        .iter()
        .copied()
        .filter(|seen| seen.dump.tool == Some(tool) && seen.dump.status != Status::Failed);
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

/// Each tool's newest dump, as far as it counts for the host's status.
fn newest_runs<'a>(all: &[Seen<'a>], bases: &[Seen]) -> Vec<Seen<'a>> {
    let newest =
        TOOLS.into_iter().filter_map(|tool| all.iter().rfind(|seen| seen.dump.tool == Some(tool)));
    let counts = |seen: &&Seen| {
        let is_not_found = seen
            .dump
            .diagnostics
            .iter()
            .any(|diagnostic| diagnostic.code == DiagnosticCode::CommandNotFound);
        !is_not_found
            || bases.is_empty()
            || bases.iter().any(|basis| basis.dump.tool == seen.dump.tool)
    };
    let unanswered = all.last().filter(|seen| seen.dump.tool.is_none());
    newest.filter(counts).chain(unanswered).copied().collect()
}

fn run(newest: Seen, bases: &[Seen]) -> Run {
    /// More would only repeat these.
    const MOST_COMPLAINTS: usize = 16;
    let basis = bases
        .iter()
        .find(|basis| basis.dump.tool == newest.dump.tool && newest.dump.status != Status::Failed);
    let dump = basis.map_or(newest.dump, |basis| basis.dump);
    let mut complaints = Vec::new();
    for diagnostic in
        dump.diagnostics.iter().filter(|diagnostic| diagnostic.code.is_about_machine())
    {
        let complaint = (diagnostic.code, diagnostic.message.clone());
        if complaints.len() < MOST_COMPLAINTS && !complaints.contains(&complaint) {
            complaints.push(complaint);
        }
    }
    let platforms = dump.platforms.iter().map(|platform| PlatformSummary {
        name: platform.name.clone().unwrap_or_default(),
        version: platform.fields.text("CL_PLATFORM_VERSION").map(str::to_owned),
        device_count: platform.device_count,
    });
    let is_whole = is_whole(dump.status, dump.dialect);
    Run {
        tool: dump.tool,
        status: newest.dump.status,
        is_whole,
        dialect: dump.dialect,
        complaints,
        platforms: platforms.collect(),
    }
}

/// What gpudb works out about a device, which takes precedence over what was printed.
fn derived_fields(
    device: &Merged,
    printed: &Fields,
    newest: &[Seen],
    cpu_name: Option<&str>,
) -> Fields {
    let mut derived = describe::describe(&device.identity, printed, cpu_name);
    let memory_source = device.entries.iter().find(|entry| entry.device.memory_bytes.is_some());
    if memory_source.is_some_and(|entry| entry.tool == Tool::HipBanner) {
        derived.inexact.push("memory_bytes");
    }
    let platforms: Vec<_> =
        device.entries.iter().filter_map(|entry| entry.platform?.name.as_deref()).collect();
    if !platforms.is_empty() {
        derived.fields.push("opencl_platforms", Value::list(platforms), 0);
    }
    let has_since_failed = |entry: &merge::DeviceEntry| {
        newest.iter().any(|run| {
            let is_lost_host = run.dump.tool.is_none() && run.at > entry.seen.at;
            is_lost_host || run.dump.tool == Some(entry.tool) && run.dump.status == Status::Failed
        })
    };
    let mut tools: Vec<_> = device.entries.iter().map(|entry| entry.tool.as_str()).collect();
    tools.dedup();
    with_provenance(derived, tools, device.entries.iter().all(has_since_failed))
}

fn title_fields((vendor, product): &(&'static str, String)) -> Fields {
    let identity = Identity {
        kind: Some(DeviceKind::Gpu),
        vendor: Some(vendor),
        product: Some(product.clone()),
        ..Identity::default()
    };
    with_provenance(describe::describe(&identity, &Fields::default(), None), vec![TITLE], false)
}

fn with_provenance(
    Derived { mut fields, inexact }: Derived,
    seen_by: Vec<&str>,
    is_stale: bool,
) -> Fields {
    fields.push("seen_by", Value::list(seen_by), 0);
    fields.push("stale", is_stale, 0);
    fields.push("inexact", Value::list(inexact), 0);
    fields
}
