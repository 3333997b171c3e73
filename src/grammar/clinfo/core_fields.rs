//! The fields that every device has, whatever the tool, from its OpenCL properties.

use crate::grammar::target;
use crate::grammar::value::{self, decode_ascii_uuid};
use crate::record::{DeviceKind, Fields, Lookup, PciAddress, key};

/// Where two properties give one field, the first that was printed stands.
pub fn derive(fields: &mut Fields) {
    fields.derive(key::KIND, key::CL_DEVICE_TYPE, |types| {
        types.words().find_map(kind).map(DeviceKind::as_str)
    });
    fields.copy(key::NAME, key::CL_DEVICE_NAME);
    fields.copy(key::MARKETING_NAME, key::CL_DEVICE_BOARD_NAME_AMD);
    fields.copy(key::COMPUTE_UNITS, key::CL_DEVICE_MAX_COMPUTE_UNITS);
    fields.copy(key::MAX_CLOCK_MHZ, key::CL_DEVICE_MAX_CLOCK_FREQUENCY);
    fields.copy(key::WAVEFRONT_SIZE, key::CL_DEVICE_WAVEFRONT_WIDTH_AMD);
    fields.copy(key::WAVEFRONT_SIZE, key::CL_DEVICE_WARP_SIZE_NV);
    for id in [key::CL_DEVICE_PCIE_ID_AMD, key::CL_DEVICE_ID_INTEL] {
        fields.derive(key::PCI_DEVICE_ID, id, |id| id.as_int().filter(|id| *id != 0));
    }
    fields.copy(key::DRIVER_VERSION, key::CL_DRIVER_VERSION);
    fields.copy(key::MEMORY_BYTES, key::CL_DEVICE_GLOBAL_MEM_SIZE);
    fields.copy(key::PCI_ADDRESS, key::CL_DEVICE_PCI_BUS_INFO_KHR);
    fields.copy(key::EXTENSIONS, key::CL_DEVICE_EXTENSIONS);
    target::derive(fields, key::NAME);
    fields.derive(key::UUID, key::CL_DEVICE_UUID_KHR, |printed| {
        let printed = printed.as_text()?;
        Some(decode_ascii_uuid(printed).unwrap_or_else(|| printed.to_owned()))
            .filter(|uuid| uuid != "GPU-XX")
    });
    // The domain that clinfo prints here is always 0000, whatever the true one.
    fields.derive(key::PCI_ADDRESS, key::CL_DEVICE_TOPOLOGY_AMD, |printed| {
        Some(value::address(printed.as_text()?)?.without_domain().to_string())
    });
    // Some drivers give NVIDIA's slot as a device number, and clinfo takes it for device and
    // function packed together. Only slot 0 means the same either way.
    let (domain, slot) =
        (fields.int(key::CL_DEVICE_PCI_DOMAIN_ID_NV), fields.int(key::CL_DEVICE_PCI_SLOT_ID_NV));
    fields.derive(key::PCI_ADDRESS, key::CL_DEVICE_PCI_BUS_ID_NV, |bus| {
        Some(
            PciAddress::new(domain, bus.as_int()?, slot.filter(|&slot| slot == 0)?, 0)?.to_string(),
        )
    });
}

fn kind(constant: &str) -> Option<DeviceKind> {
    match constant {
        "CL_DEVICE_TYPE_CPU" => Some(DeviceKind::Cpu),
        "CL_DEVICE_TYPE_GPU" => Some(DeviceKind::Gpu),
        "CL_DEVICE_TYPE_ACCELERATOR" => Some(DeviceKind::Accelerator),
        _ => None,
    }
}
