//! One machine's devices and software, as a report lists them.

use crate::fleet::outline;
use crate::machine::{self, Machine};
use crate::record::{DeviceKind, Lookup, group_by, key};
use crate::render::{Block, Document};

/// Equal devices are one row.
pub fn inventory(machine: &Machine) -> Document {
    let cells = |device: machine::Component| {
        let figure = |field| outline::figure(device, field).unwrap_or_default();
        let modes = [key::XNACK, key::SRAMECC].into_iter().filter_map(|mode| {
            Some(format!("{} {}", mode.name, if device.flag(mode)? { "on" } else { "off" }))
        });
        let chip = [
            device.text(key::CHIP).map(str::to_owned),
            outline::figure(device, key::PCI_DEVICE_ID),
        ]
        .into_iter()
        .flatten();
        let details: Vec<_> = outline::isa(device).into_iter().chain(modes).chain(chip).collect();
        let kind = if device.flag(key::APU) == Some(true) {
            "gpu (APU)"
        } else {
            device.kind().map_or("", DeviceKind::as_str)
        };
        let seen_by = device
            .words(key::SEEN_BY)
            .chain((device.flag(key::STALE) == Some(true)).then_some("stale"))
            .collect::<Vec<_>>()
            .join(", ");
        [
            kind.to_owned(),
            device.model().to_owned(),
            details.join(", "),
            figure(key::COMPUTE_UNITS),
            figure(key::MEMORY_BYTES),
            seen_by,
        ]
    };
    let row = |equal: Vec<machine::Component>| {
        let [kind, model, details, units, memory, seen_by] = cells(equal[0]);
        let addresses: Vec<_> =
            equal.iter().filter_map(|device| device.text(key::PCI_ADDRESS)).collect();
        [
            format!("{} {kind}", equal.len()),
            model,
            details,
            units,
            memory,
            addresses.join(", "),
            seen_by,
        ]
    };
    let rows: Vec<_> =
        group_by(machine.devices(), |device| cells(*device)).into_iter().map(row).collect();
    let mut blocks = Vec::new();
    if !rows.is_empty() {
        let table =
            Block::table(["count", "model", "chip", "units", "memory", "address", "seen by"], rows);
        blocks.extend([Block::Heading("Devices".to_owned()), table.without_empty_columns()]);
    }
    let software = software(machine);
    blocks.extend(
        [Block::Heading("Software".to_owned()), Block::Lines(software.clone())]
            .into_iter()
            .filter(|_| !software.is_empty()),
    );
    blocks
}

fn software(machine: &Machine) -> Vec<String> {
    let platforms = machine.configuration.runs.iter().flat_map(|run| &run.platforms);
    let platforms = platforms.map(|platform| {
        format!(
            "OpenCL platform {}: {}",
            platform.name,
            platform.version.as_deref().unwrap_or("version unknown")
        )
    });
    let fields = machine.components().flat_map(|component| component.shared_fields());
    let hip = fields.filter(|(field, _)| field.starts_with("hip.") && field.ends_with("_version"));
    let hip = group_by(hip, |setting| *setting)
        .into_iter()
        .map(|equal| format!("{} {}", equal[0].0, equal[0].1));
    outline::software(machine)
        .into_iter()
        .chain(platforms)
        .chain(hip)
        .chain(firmware(machine))
        .collect()
}

/// `Firmware of AMD Instinct MI210 at 03:00.0, 23:00.0: packet_processor 83, sdma 8`.
fn firmware(machine: &Machine) -> Vec<String> {
    let versions = firmware_versions;
    let line = |equal: Vec<machine::Component>| {
        let addresses: Vec<_> = equal.iter().filter_map(|gpu| gpu.text(key::PCI_ADDRESS)).collect();
        let at = if addresses.is_empty() { "" } else { " at " };
        let (model, versions) = (equal[0].model(), versions(equal[0]));
        format!("Firmware of {model}{at}{}: {versions}", addresses.join(", "))
    };
    let gpus = machine.gpus().filter(|gpu| !versions(*gpu).is_empty());
    group_by(gpus, |gpu| (gpu.model(), versions(*gpu))).into_iter().map(line).collect()
}

/// `packet_processor 83, sdma 8`.
pub fn firmware_versions(gpu: machine::Component) -> String {
    let versions = gpu.shared_fields().filter_map(|(field, value)| {
        let name = field.strip_prefix("firmware.");
        Some(format!("{} {value}", name.or((field == "vbios_version").then_some("VBIOS"))?))
    });
    versions.collect::<Vec<_>>().join(", ")
}
