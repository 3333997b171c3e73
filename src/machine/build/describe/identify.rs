//! Which device one entry of a dump is: its kind, vendor, product and chip.

use crate::hardware::{self, amd};
use crate::machine::identity::Identity;
use crate::record::{Device, DeviceKind, Fields, Lookup, Platform, Sees, Tool, Vendor, key};

/// Each vendor, with its PCI id and the words that give it away.
const VENDORS: [(Vendor, u64, &[&str]); 9] = [
    (Vendor::Nvidia, 0x10de, &["nvidia", "geforce", "quadro", "tesla"]),
    (Vendor::Amd, 0x1002, &["amd", "ati", "radeon", "advanced", "authenticamd"]),
    (Vendor::Intel, 0x8086, &["intel", "genuineintel"]),
    (Vendor::Arm, 0x13b5, &["arm", "mali", "cortex"]),
    (Vendor::Qualcomm, 0x5143, &["qualcomm", "adreno"]),
    (Vendor::Apple, 0x106b, &["apple"]),
    (Vendor::Hygon, 0x1d94, &["hygon"]),
    (Vendor::Broadcom, 0x14e4, &["broadcom", "videocore"]),
    (Vendor::Imagination, 0x1010, &["imagination", "powervr"]),
];

/// What PoCL puts before a CPU's name.
const POCL_CPU_DRIVERS: [&str; 3] = ["pthread-", "cpu-", "basic-"];

pub fn vendor_named(name: &str) -> Option<Vendor> {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .into_iter()
        .find_map(|word| {
            VENDORS
                .iter()
                .find(|(_, _, marks)| marks.iter().any(|mark| mark.eq_ignore_ascii_case(word)))
        })
        .map(|vendor| vendor.0)
}

/// The vendor whose own driver a platform is. Mesa and PoCL have none.
pub fn platform_vendor(platform: &Platform) -> Option<Vendor> {
    vendor_named(platform.name.as_deref()?)
}

/// What one entry of one dump says of which device it is.
pub fn identify(device: &Device, tool: Tool, platform: Option<&Platform>) -> Identity {
    let name = device.name.as_deref().unwrap_or_default();
    let by_code_name = (device.isa.is_none() && device.kind != Some(DeviceKind::Cpu))
        .then(|| by_code_name(&device.fields))
        .flatten();
    let platform_vendor = platform.and_then(platform_vendor);
    // `clinfo --list` and excerpts print no type.
    let kind = device.kind.or_else(|| {
        let is_gpu = device.isa.is_some()
            || by_code_name.is_some()
            || name.contains("DRM ")
            || platform_vendor == Some(Vendor::Nvidia);
        let is_cpu = POCL_CPU_DRIVERS.iter().any(|driver| name.starts_with(driver))
            || [" CPU", " Processor", "Ryzen", "EPYC", "Xeon"]
                .iter()
                .any(|word| name.contains(word));
        is_gpu.then_some(DeviceKind::Gpu).or(is_cpu.then_some(DeviceKind::Cpu))
    });
    let by_id = || {
        VENDORS
            .iter()
            .find(|vendor| device.fields.int(key::CL_DEVICE_VENDOR_ID) == Some(vendor.1))
            .map(|vendor| vendor.0)
    };
    let printed = || {
        device
            .fields
            .text(key::CL_DEVICE_VENDOR)
            .or(device.fields.text(key::VENDOR_NAME))
            .and_then(vendor_named)
    };
    let vendor = match kind {
        // AMD's CPU runtime claims every CPU for AMD.
        Some(DeviceKind::Cpu) => vendor_named(name).or_else(printed),
        _ if device.isa.is_some() => Some(Vendor::Amd),
        _ if let Some(vendor) = device.fields.text(key::VENDOR) => Vendor::from_spelling(vendor),
        _ => by_id().or_else(printed).or_else(|| vendor_named(name)).or(platform_vendor).or(tool
            .spec()
            .sees
            .only_vendor()
            .filter(|_| kind == Some(DeviceKind::Gpu))),
    };
    let is_from_pci_ids = tool.spec().sees == Sees::Bus;
    let product = if is_from_pci_ids { pci_product(name) } else { product(&device.fields) };
    let chip_id = device.pci_device_id.or_else(|| bare_chip_id(product?));
    let chip = chip_id.filter(|_| vendor == Some(Vendor::Amd)).and_then(amd::chip);
    let native = chip.map(|chip| chip.target).or_else(|| by_code_name?.0.name);
    Identity {
        kind,
        vendor,
        uuid: device.uuid.clone(),
        serial: device.fields.text(key::SERIAL).map(str::to_owned),
        address: device.fields.pci_address(),
        partition: device.fields.int(key::PARTITION_ID),
        compute_units: device.compute_units,
        chip_id,
        targets: device.isa.as_deref().into_iter().chain(native).map(str::to_owned).collect(),
        product: product.map(str::to_owned),
    }
}

/// The chip in clinfo's `Ellesmere`, or at the start of lspci's `Vega 10 XT [Radeon RX Vega 64]`.
pub fn by_code_name(fields: &Fields) -> Option<(&'static amd::Target, &'static str)> {
    if let Some(name) = fields.text(key::CL_DEVICE_NAME) {
        return amd::by_code_name(name);
    }
    let name = fields.text(key::NAME).filter(|_| is_from_companion(fields))?;
    let name = name.split(" [").next().filter(|_| fields.text(key::VENDOR) == Some("amd"))?;
    let word_ends = name.match_indices([' ', '/']).map(|(end, _)| end).take(2);
    let ends: Vec<_> = word_ends.chain([name.len()]).collect();
    ends.iter().rev().find_map(|end| amd::by_code_name(&name[..*end]))
}

/// Only a companion's reader knows a device's vendor outright.
pub fn is_from_companion(fields: &Fields) -> bool {
    fields.has(key::VENDOR)
}

/// `Quadro K4200` for `GK104GL [Quadro K4200]`. A list such as `[Radeon RX 6800/6800 XT]` does not
/// say which product it is.
pub fn pci_product(name: &str) -> Option<&str> {
    name.split_once(" [")?.1.strip_suffix(']').filter(|product| !product.contains('/'))
}

/// The printed name that is meant for people, less what Mesa and PoCL add.
fn product(fields: &Fields) -> Option<&str> {
    let name = fields
        .text(key::MARKETING_NAME)
        .or_else(|| fields.text(key::NAME).filter(|name| !name.starts_with("gfx")))?;
    let name = match name.rsplit_once(" (") {
        Some((product, details)) if details.contains("DRM ") || details.contains("LLVM") => product,
        _ => name,
    };
    let after_driver = POCL_CPU_DRIVERS.iter().find_map(|driver| name.strip_prefix(driver));
    Some(after_driver.map_or(name, without_llvm_cpu))
}

/// `AMD EPYC` for `skylake-avx512-AMD EPYC`. A name such as `cortex-a55` is all that there is.
fn without_llvm_cpu(name: &str) -> &str {
    let is_llvm_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    let Some(end) = name.find(|c| !is_llvm_name(c)) else { return name };
    name[..end].rfind('-').map_or(name, |dash| &name[dash + 1..])
}

/// The id in `Device 687f`, which is how a board that pci.ids lacks is named.
fn bare_chip_id(name: &str) -> Option<u64> {
    u16::from_str_radix(name.strip_prefix("Device ")?, 16).ok().map(u64::from)
}

/// Whether libdrm had no name for the board, or gave an APU's GPU the name of its CPU.
pub fn is_generic_name(name: &str) -> bool {
    bare_chip_id(name).is_some()
        || hardware::words(name)
            .iter()
            .all(|word| matches!(word.as_str(), "amd" | "radeon" | "tm" | "graphics"))
}
