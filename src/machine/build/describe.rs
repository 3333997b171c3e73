//! What gpudb works out about a device: its vendor, its best name and its silicon.

use crate::hardware::{self, amd, nvidia};
use crate::machine::identity::Identity;
use crate::record::{
    Device, DeviceKind, Fields, Key, Lookup, Platform, Sees, Tool, Value, Vendor, key,
};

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
fn by_code_name(fields: &Fields) -> Option<(&'static amd::Target, &'static str)> {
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
fn is_from_companion(fields: &Fields) -> bool {
    fields.has(key::VENDOR)
}

/// `Quadro K4200` for `GK104GL [Quadro K4200]`. A list such as `[Radeon RX 6800/6800 XT]` does not
/// say which product it is.
fn pci_product(name: &str) -> Option<&str> {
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

/// Fields worked out from a device's printed ones. They take precedence over those.
#[derive(Default)]
pub struct Derived {
    pub fields: Fields,
    pub inexact: Vec<&'static str>,
}

impl Derived {
    fn set<T: Into<Value>>(&mut self, key: Key<T>, value: Option<impl Into<T>>) {
        value.into_iter().for_each(|value| self.fields.offer(key, value, 0));
    }
}

pub fn describe(identity: &Identity, printed: &Fields, cpu_name: Option<&str>) -> Derived {
    let mut derived = Derived::default();
    derived.set(key::KIND, identity.kind.map(DeviceKind::as_str));
    derived.set(key::VENDOR, identity.vendor.map(Vendor::as_str));
    match (identity.kind, identity.vendor) {
        (Some(DeviceKind::Gpu), Some(Vendor::Amd)) => {
            describe_amd_gpu(&mut derived, identity, printed, cpu_name)
        }
        (Some(DeviceKind::Gpu), Some(Vendor::Nvidia)) => {
            describe_nvidia_gpu(&mut derived, identity, printed)
        }
        (Some(DeviceKind::Gpu), _) => {
            derived.set(key::APU, printed.flag(key::CL_DEVICE_HOST_UNIFIED_MEMORY))
        }
        _ => {}
    }
    derived.set(
        key::MODEL,
        identity.product.as_deref().or(printed.text(key::NAME)).or(printed.text(key::ISA)),
    );
    if !derived.fields.has(key::MODEL) && printed.has(key::SHORT_NAME) {
        derived.set(key::MODEL, printed.text(key::SHORT_NAME));
        derived.inexact.extend([key::MODEL.name, key::PRODUCT.name]);
    }
    if printed
        .int(key::HIP_MEMORY_BYTES)
        .is_some_and(|it| Some(it) == printed.int(key::MEMORY_BYTES))
    {
        derived.inexact.push(key::MEMORY_BYTES.name);
    }
    // As lspci names a card that its table lacks.
    let id = identity.chip_id.filter(|_| is_from_companion(printed));
    derived.set(key::MODEL, id.map(|id| format!("Device {id:04x}")));
    let model = derived.fields.text(key::MODEL);
    derived.set(key::PRODUCT, model.map(|model| usual_spelling(identity, model)));
    derived
}

/// Names come from tables that differ between hosts: `Radeon RX 7900 XTX` is
/// `AMD Radeon RX 7900 XTX`, and `Radeon PRO W7900` is `Radeon Pro W7900`.
fn usual_spelling(identity: &Identity, model: &str) -> String {
    let plain = hardware::without_marks(model);
    let named = pci_product(&plain).unwrap_or(&plain);
    match (identity.kind, identity.vendor) {
        (Some(DeviceKind::Gpu), Some(Vendor::Amd)) => {
            let by_id = identity.chip_id.and_then(amd::chip).and_then(|chip| chip.product);
            let by_name = || amd::product_named(named);
            by_id.map(str::to_owned).or_else(by_name).unwrap_or_else(|| branded("AMD", named))
        }
        (Some(DeviceKind::Gpu), Some(Vendor::Nvidia)) => branded("NVIDIA", named),
        (Some(DeviceKind::Gpu), Some(Vendor::Intel)) => branded("Intel", named),
        _ => plain,
    }
}

fn branded(vendor: &str, name: &str) -> String {
    format!("{vendor} {}", name.strip_prefix(vendor).unwrap_or(name).trim_start())
}

fn describe_amd_gpu(
    derived: &mut Derived,
    identity: &Identity,
    printed: &Fields,
    cpu_name: Option<&str>,
) {
    let chip = identity.chip_id.and_then(amd::chip);
    let isa = printed.text(key::ISA);
    let by_code_name = (chip.is_none() && isa.is_none()).then(|| by_code_name(printed)).flatten();
    // amd-smi's table gives a card's name and nothing of its chip, as does the start of hipInfo.
    let is_from_hipinfo = printed.has(key::HIP_MULTIPROCESSORS);
    let by_product = || {
        let name = identity
            .product
            .as_deref()
            .filter(|_| is_from_companion(printed) || is_from_hipinfo)?;
        let [target] = amd::targets_named(name)[..] else { return None };
        isa.is_none().then_some(target)
    };
    let native = chip
        .map(|chip| chip.target)
        .or_else(|| by_code_name?.0.name)
        .or_else(|| amd::target(isa?)?.alias_of)
        .or_else(by_product);
    let target = native.or(isa).and_then(amd::target).or(by_code_name.map(|(target, _)| target));
    let code_name = chip.map(|chip| chip.code_name).or(by_code_name.map(|(_, name)| name));
    let specific = identity
        .product
        .as_deref()
        .filter(|name| !is_generic_name(name) && Some(*name) != cpu_name);
    let qualified = || {
        Some(format!("AMD Radeon Graphics ({})", code_name.or(isa)?))
            .filter(|_| identity.product.is_some() || code_name.is_some())
    };
    derived
        .set(key::MODEL, specific.or_else(|| chip?.product).map(str::to_owned).or_else(qualified));
    derived.set(key::NATIVE_ISA, native);
    derived.set(key::CHIP, code_name);
    derived.set(key::ARCHITECTURE, target.and_then(|target| target.architecture));
    let is_flagged = printed
        .value(key::MEMORY_PROPERTIES)
        .is_some_and(|flags| flags.words().any(|flag| flag == "APU"))
        || printed.flag(key::HIP_INTEGRATED) == Some(true);
    derived.set(
        key::APU,
        is_flagged.then_some(true).or(chip.map(|chip| chip.is_apu)).or_else(|| target?.is_apu),
    );
    // From gfx10 on, HIP and AMD's own OpenCL count pairs of units, unless OpenCL says that a unit
    // has only the two SIMDs of a single one.
    let is_amd_opencl =
        printed.text(key::CL_PLATFORM_NAME).and_then(vendor_named) == Some(Vendor::Amd);
    let is_hips_count = is_from_hipinfo && !printed.has(key::CL_DEVICE_MAX_COMPUTE_UNITS);
    let counts_pairs = (is_amd_opencl || is_hips_count)
        && printed.value(key::DEVICE_TYPE).is_none()
        && native.or(isa).and_then(amd::major) >= Some(10)
        && printed.int(key::CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD) != Some(2);
    let doubled = printed.int(key::COMPUTE_UNITS).filter(|_| counts_pairs).map(|pairs| pairs * 2);
    if let Some(units) = doubled.filter(|&units| {
        target.and_then(|target| target.max_units).is_none_or(|most| units <= most)
    }) {
        derived.set(key::COMPUTE_UNITS, Some(units));
        derived.inexact.push(key::COMPUTE_UNITS.name);
    }
}

fn describe_nvidia_gpu(derived: &mut Derived, identity: &Identity, printed: &Fields) {
    let chip = identity.product.as_deref().and_then(nvidia::chip);
    let printed_capability = printed
        .int(key::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
        .zip(printed.int(key::CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    let capability =
        printed_capability.map(|(major, minor)| format!("{major}.{minor}")).or_else(|| {
            derived.inexact.extend(chip.as_ref().map(|_| key::COMPUTE_CAPABILITY.name));
            Some(chip.as_ref()?.capability.to_owned())
        });
    derived.set(
        key::CHIP,
        chip.filter(|chip| Some(chip.capability) == capability.as_deref())
            .and_then(|chip| chip.name),
    );
    derived.set(
        key::ARCHITECTURE,
        capability
            .as_deref()
            .and_then(nvidia::generation)
            .map(|generation| generation.architecture),
    );
    derived.set(key::COMPUTE_CAPABILITY, capability);
    derived.set(key::APU, printed.flag(key::CL_DEVICE_INTEGRATED_MEMORY_NV));
}
