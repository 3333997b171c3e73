//! The fields of a host as a whole.

use super::describe;
use super::merge::{self, DeviceEntry, Merged};
use crate::machine::DatedDump;
use crate::machine::card::cards;
use crate::machine::relevance::is_same_state;
use crate::record::{
    Device, DeviceKind, Dump, Fields, List, Lookup, Sees, Status, Tool, Vendor, key,
};

/// `named` counts the GPUs that only a title names. `is_decided` says that each vendor's GPUs were
/// listed by a complete dump.
pub fn count_gpus(
    system: &mut Fields,
    bases: &[DatedDump],
    companions: &[DatedDump],
    devices: &[Merged],
    named: usize,
    is_decided: bool,
) {
    let shown =
        (devices.iter().filter(|device| device.identity.kind == Some(DeviceKind::Gpu)).count()
            + named) as u64;
    let decider = || merge::deciding_dump(bases, Some(Vendor::Amd));
    let declared = bases.iter().find_map(|dated| {
        dated
            .dump
            .fields
            .int(key::HIP_DEVICE_COUNT)
            .filter(|_| decider().is_none_or(|decider| is_same_state(dated.at, decider.at)))
    });
    let could_show_gpu = |dated: &DatedDump| {
        let is_for_cpus = |name: &str| {
            name == "Portable Computing Language" || name.contains("CPU") || name.contains("FPGA")
        };
        let only_cpu_platforms = dated.dump.tool == Some(Tool::Clinfo)
            && dated
                .dump
                .platforms
                .iter()
                .all(|platform| platform.name.as_deref().is_some_and(is_for_cpus));
        dated.dump.status == Status::Complete && !only_cpu_platforms
    };
    let are_all_typed = devices.iter().all(|device| device.identity.kind.is_some());
    let count = shown.max(declared.unwrap_or(0));
    let buses = companions
        .iter()
        .filter(|dated| dated.dump.tool.is_some_and(|tool| tool.spec().sees == Sees::Bus));
    if count > 0 || are_all_typed && bases.iter().chain(buses).any(could_show_gpu) {
        let gpus = devices.iter().map(|device| &device.identity);
        let cards = cards(gpus.filter(|gpu| gpu.kind == Some(DeviceKind::Gpu)));
        let further_partitions: usize = cards.iter().map(|card| card.len() - 1).sum();
        system.push(key::GPU_COUNT, count, 0);
        system.push(key::PHYSICAL_GPU_COUNT, count - further_partitions as u64, 0);
        system.push(
            key::GPU_COUNT_EXACT,
            declared == Some(count) || is_decided && are_all_typed,
            0,
        );
    }
}

/// rocminfo has an agent for each NUMA node, and OpenCL one device for them all.
pub fn sum_cpus(system: &mut Fields, bases: &[DatedDump], devices: &[Merged]) {
    let cpus = || devices.iter().filter(|device| device.identity.kind == Some(DeviceKind::Cpu));
    if let Some(model) = cpus().find_map(|cpu| cpu.identity.product.as_deref()) {
        system.push(key::CPU_MODEL, model, 0);
    }
    let agents = bases.iter().find(|dated| {
        dated.dump.tool == Some(Tool::Rocminfo) && dated.dump.status == Status::Complete
    });
    let agents: Vec<_> = agents
        .into_iter()
        .flat_map(|dated| &dated.dump.devices)
        .filter(|agent| agent.kind == Some(DeviceKind::Cpu))
        .collect();
    let sum = |figure: fn(&Device) -> Option<u64>| {
        agents.iter().filter_map(|agent| figure(agent)).reduce(u64::saturating_add)
    };
    let opencl_threads = || {
        cpus()
            .flat_map(|cpu| &cpu.entries)
            .find(|entry| entry.tool == Tool::Clinfo)?
            .device
            .compute_units
    };
    let totals = [
        (key::CPU_THREADS, sum(|agent| agent.compute_units).or_else(opencl_threads)),
        (key::NUMA_NODES, sum(|_| Some(1))),
        (key::RAM_BYTES, sum(|agent| agent.memory_bytes)),
    ];
    for (key, total) in totals {
        total.into_iter().for_each(|total| system.push(key, total, 0));
    }
}

/// The GPUs that only older dumps show, and the chips of a host that has none left.
pub fn note_losses(system: &mut Fields, all: &[DatedDump], lost: &[Merged]) {
    let addresses: Vec<_> =
        lost.iter().filter_map(|device| Some(device.identity.address?.to_string())).collect();
    if !addresses.is_empty() {
        system.push(key::LOST_GPUS, List::of(addresses), 0);
    }
    let has_gpu = |dated: &&DatedDump| {
        !dated.dump.is_companion()
            && dated.dump.devices.iter().any(|device| device.kind == Some(DeviceKind::Gpu))
    };
    if system.int(key::GPU_COUNT) == Some(0)
        && let Some(former) = all.iter().rfind(has_gpu)
    {
        let gpus = merge::merge(&[*former]);
        let gpus = gpus.iter().filter(|gpu| gpu.identity.kind == Some(DeviceKind::Gpu));
        let mut chips: Vec<_> = gpus.map(chip_key).collect();
        chips.sort();
        chips.dedup();
        system.push(key::FORMER_CHIPS, List::of(chips), 0);
    }
}

/// Errors must not go unseen because nothing says which card has them.
pub fn note_unplaced_errors(system: &mut Fields, unplaced: &[DeviceEntry]) {
    let number = |entry: &DeviceEntry| {
        let fields = &entry.device.fields;
        fields.int(key::ECC_UNCORRECTABLE).filter(|errors| *errors > 0)?;
        let index = || Some(format!("GPU {}", fields.int(key::SMI_INDEX)?));
        entry.device.pci_address.clone().or_else(index)
    };
    let numbers: Vec<_> = unplaced.iter().filter_map(number).collect();
    if !numbers.is_empty() {
        system.push(key::UNPLACED_ECC_ERRORS, List::of(numbers.iter().map(String::as_str)), 0);
    }
}

fn chip_key(gpu: &Merged) -> String {
    let printed = gpu.fields();
    let derived = describe::describe(&gpu.identity, &printed, None).fields;
    let target = derived.text(key::NATIVE_ISA).or(printed.text(key::ISA));
    crate::machine::component::chip_key(
        printed.int(key::PCI_DEVICE_ID),
        target,
        derived.text(key::MODEL),
    )
}

pub fn copy_printed_fields<'a>(
    system: &mut Fields,
    dumps: impl Iterator<Item = &'a DatedDump<'a>>,
) {
    for dump in dumps.map(|dated| dated.dump) {
        for field in &dump.fields {
            if system.get(&field.name).is_none() {
                system.0.push(field.clone());
            }
        }
        let mut names: Vec<_> =
            dump.platforms.iter().filter_map(|platform| platform.name.as_deref()).collect();
        names.sort_unstable();
        if !names.is_empty() {
            system.offer(key::PLATFORMS, List::of(names), 0);
        }
        copy_idle_platforms(system, dump);
    }
}

/// Stores the fields of OpenCL platforms that have no devices on the host, as
/// `platform.<name>.<field>`.
fn copy_idle_platforms(system: &mut Fields, dump: &Dump) {
    let is_idle = |index| dump.devices.iter().all(|device| device.platform != Some(index));
    let idle = (0..dump.platforms.len()).filter(|index| is_idle(*index));
    let mut idle: Vec<_> = idle.map(|index| &dump.platforms[index]).collect();
    idle.sort_by_key(|platform| &platform.name);
    idle.dedup_by_key(|platform| merge::platform_prefix(platform));
    for platform in idle {
        let prefix = merge::platform_prefix(platform);
        for field in platform.fields.iter() {
            system.push_named(
                format!("{prefix}{}", field.name).into(),
                field.value.clone(),
                field.line,
            );
        }
    }
}
