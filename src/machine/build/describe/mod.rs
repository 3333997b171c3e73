//! What gpudb works out about a device: its best name and its silicon.

mod identify;

pub use identify::{identify, is_generic_name, platform_vendor};

use crate::hardware::{self, amd, nvidia};
use crate::machine::identity::Identity;
use crate::record::{DeviceKind, Fields, Key, Lookup, Value, Vendor, key};
use identify::{by_code_name, is_from_companion, pci_product, vendor_named};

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
