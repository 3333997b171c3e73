//! A machine in a few words.

use std::collections::BTreeSet;

use crate::machine::{self, Component, Machine, STATED};
use crate::record::{DeviceKind, Key, Lookup, Vendor, group_by, key, units};

/// `about 191.9 GiB` where the figure is not as printed.
pub fn figure(device: Component, key: Key<u64>) -> Option<String> {
    figure_by_name(device, key.name)
}

pub fn figure_by_name(device: Component, field: &str) -> Option<String> {
    let shown = units::show(field, device.by_name(field)?);
    let is_rounded = field == key::MEMORY_BYTES.name
        && device.words(key::INEXACT).any(|inexact| inexact == field);
    Some(if is_rounded { format!("about {shown}") } else { shown })
}

/// `gfx1201 posing as gfx1100` under an override.
pub fn isa(device: Component) -> Option<String> {
    match (device.text(key::ISA), device.text(key::NATIVE_ISA)) {
        (Some(printed), Some(native)) if printed != native => {
            Some(format!("{native} posing as {printed}"))
        }
        (printed, native) => printed.or(native).map(str::to_owned),
    }
}

/// `AMD Instinct MI300X (gfx942, 304 CUs, 192.0 GiB)`.
pub fn device(device: Component) -> String {
    let units = device
        .int(key::COMPUTE_UNITS)
        .filter(|units| *units > 0)
        .map(|units| units::counted(units, "CU"));
    let memory = figure(device, key::MEMORY_BYTES).filter(|_| device.is(DeviceKind::Gpu));
    let origin = device.is_named_by_title().then(|| "named by the title only".to_owned());
    let origin =
        origin.or_else(|| device.words(key::SEEN_BY).eq([STATED]).then(|| "as stated".to_owned()));
    let staleness =
        (device.flag(key::STALE) == Some(true)).then(|| "not seen in the newest run".to_owned());
    let details: Vec<_> =
        [isa(device).filter(|isa| isa != device.model()), units, memory, origin, staleness]
            .into_iter()
            .flatten()
            .collect();
    match device.model().strip_suffix(')') {
        _ if details.is_empty() => device.model().to_owned(),
        Some(opened) => format!("{opened}, {})", details.join(", ")),
        None => format!("{} ({})", device.model(), details.join(", ")),
    }
}

/// The devices that are not CPUs, equal ones counted.
pub fn devices(machine: &Machine) -> Option<String> {
    let described = machine.devices().filter(|device| !device.is(DeviceKind::Cpu)).map(device);
    let counted = |equal: Vec<String>| {
        if equal.len() == 1 { equal[0].clone() } else { format!("{} x {}", equal.len(), equal[0]) }
    };
    let mut parts: Vec<_> = group_by(described, String::clone).into_iter().map(counted).collect();
    let count = |key| machine.system().int(key);
    if let Some(cards) = count(key::PHYSICAL_GPU_COUNT).filter(|n| Some(*n) < count(key::GPU_COUNT))
    {
        parts.push(format!("on {}", units::counted(cards, "card")));
    }
    match (count(key::GPU_COUNT), machine.gpus().count() as u64) {
        (Some(0), _) => parts.insert(0, "no GPU".to_owned()),
        (Some(declared), shown) if declared > shown => {
            parts.push(format!("{} declared, {shown} described", units::counted(declared, "GPU")))
        }
        _ => {}
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `runtime 1.13 (probably ROCm 6.1)`.
pub fn runtime(machine: &Machine) -> Option<String> {
    Some(format!("runtime {}", runtime_version(machine)?))
}

fn runtime_version(machine: &Machine) -> Option<String> {
    let version = machine.system().text(key::RUNTIME_VERSION)?;
    Some(match machine.releases().filter(|releases| !releases.versions().is_empty()) {
        Some(releases) => format!("{version} (probably {releases})"),
        None => version.to_owned(),
    })
}

/// Each of the [`versions`] in words: `amdgpu 6.12.12`.
pub fn software(machine: &Machine) -> Vec<String> {
    versions(machine).iter().map(|(name, version)| format!("{name} {version}")).collect()
}

/// The runtime, the kernel module and the OpenCL drivers, or without those a companion's driver.
pub fn versions(machine: &Machine) -> Vec<(&'static str, String)> {
    let module = machine.system().text(key::KERNEL_MODULE_VERSION);
    let module = module.map(|version| ("amdgpu", version.to_owned()));
    let driver = |device: Component| {
        let name = match device.vendor() {
            _ if device.has(key::CL_DRIVER_VERSION) => "OpenCL driver",
            Some(Vendor::Amd) if device.has(key::KERNEL_DRIVER_VERSION) => "amdgpu",
            _ if device.has(key::KERNEL_DRIVER_VERSION) => "NVIDIA driver",
            _ => "OpenCL driver",
        };
        Some((name, device.text(key::DRIVER_VERSION)?.to_owned()))
    };
    let drivers = BTreeSet::from_iter(machine.devices().filter_map(driver));
    let others = drivers.into_iter().filter(|driver| Some(driver) != module.as_ref());
    let runtime = runtime_version(machine).map(|version| ("runtime", version));
    runtime.into_iter().chain(module.clone()).chain(others).collect()
}

pub fn machine(machine: &Machine) -> String {
    let cpu = machine.system().text(key::CPU_MODEL).map(str::to_owned);
    let parts: Vec<_> = [cpu, devices(machine), runtime(machine)].into_iter().flatten().collect();
    if parts.is_empty() { "no hardware is shown".to_owned() } else { parts.join("; ") }
}

/// The commonest sets of devices, each with its number of hosts.
pub fn fleet(machines: &[Machine]) -> String {
    const MOST_KINDS: usize = 3;
    let kinds = group_by(machine::by_configuration(machines), |alike| devices(alike[0]));
    let mut kinds: Vec<_> = kinds.iter().map(|kind| kind.concat()).collect();
    kinds.sort_by_key(|hosts| std::cmp::Reverse(hosts.len()));
    let described = kinds.iter().take(MOST_KINDS).map(|hosts| {
        format!(
            "{} with {}",
            hosts.len(),
            devices(hosts[0]).as_deref().unwrap_or("unknown devices")
        )
    });
    let rest: usize = kinds.iter().skip(MOST_KINDS).map(Vec::len).sum();
    described
        .chain((rest > 0).then(|| units::counted(rest, "other")))
        .collect::<Vec<_>>()
        .join("; ")
}
