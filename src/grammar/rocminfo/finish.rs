//! What is worked out about the agents once all their lines are read.

use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::target;
use crate::record::{DeviceKind, DiagnosticCode, Field, Fields, Lookup, PciAddress, Value, key};

/// When someone deletes from the middle of a CPU agent to the middle of a GPU agent, the CPU would
/// get the GPU's figures. Its fields are dropped from the `...` on, or from the first GPU line.
pub fn split_spliced_agents(builder: &mut DumpBuilder) {
    let is_gpus = |field: &&Field| {
        let (name, text) = (field.name(), field.value.as_text());
        name == key::WAVEFRONT_SIZE
            || name == key::ISA_NAME && text.and_then(target::bare).is_some()
            || name == key::DEVICE_TYPE && text == Some("GPU")
    };
    let is_cpus = |field: &&Field| {
        (field.name() == key::VENDOR_NAME || field.name() == key::DEVICE_TYPE)
            && field.value.as_text() == Some("CPU")
    };
    let mut splices = Vec::new();
    for Draft { fields, .. } in &mut builder.devices {
        // An ISA of another target is the end of a later GPU.
        let printed_target = |name| target::bare(fields.text(name)?);
        let targets = printed_target(key::NAME).zip(printed_target(key::ISA_NAME));
        if targets.is_some_and(|(own, isa)| own != isa) {
            splices.extend(fields.field(key::ISA_NAME.name).map(Field::line));
            fields.0.retain(|field| !field.name.starts_with("isa."));
        }
        let Some(cpu) = fields.iter().find(is_cpus).map(Field::line) else { continue };
        let Some(gpu) = fields.iter().find(is_gpus).map(Field::line).filter(|&gpu| gpu > cpu)
        else {
            continue;
        };
        let earlier = builder.diagnostics.partition_point(|note| note.line < cpu);
        let notes = builder.diagnostics[earlier..].iter().take_while(|note| note.line < gpu);
        let mark = notes.filter(|note| note.code == DiagnosticCode::Elided).last();
        let splice = mark.map_or(gpu, |note| note.line);
        fields.0.retain(|field| field.line < splice);
        splices.push(gpu);
    }
    splices.into_iter().for_each(|line| builder.note_fragment(line));
}

pub fn derive_core_fields(fields: &mut Fields) {
    let kind = fields.text(key::DEVICE_TYPE).and_then(|printed| match printed {
        "CPU" => Some(DeviceKind::Cpu),
        "GPU" => Some(DeviceKind::Gpu),
        "DSP" | "AIE" => Some(DeviceKind::Accelerator),
        _ => None,
    });
    fields.derive(key::KIND, key::DEVICE_TYPE, |_| kind.map(DeviceKind::as_str));
    target::derive(fields, key::NAME);
    target::derive(fields, key::ISA_NAME);
    // The CPU of a fused APU shows its GPU's id and address, and 0 means that there is none.
    if kind == Some(DeviceKind::Gpu)
        || kind.is_none() && fields.has(key::ISA)
        || kind == Some(DeviceKind::Accelerator)
    {
        let nonzero = |value: &Value| value.as_int().filter(|&number| number != 0);
        fields.derive(key::PCI_DEVICE_ID, key::CHIP_ID, nonzero);
        fields.derive(key::PCI_ADDRESS, key::BDFID, |bdfid| {
            Some(PciAddress::from_bdfid(nonzero(bdfid)?).to_string())
        });
    }
    // Every GLOBAL pool is the same memory again.
    let global_pools = fields.iter().filter(|field| {
        field.name.starts_with("pool.global") && field.name.ends_with(".size_bytes")
    });
    let largest = global_pools.min_by_key(|field| std::cmp::Reverse(&field.value));
    if let Some((size, line)) = largest.and_then(|pool| Some((pool.value.as_int()?, pool.line))) {
        fields.offer(key::MEMORY_BYTES, size, line);
    }
}
