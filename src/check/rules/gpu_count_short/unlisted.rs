//! The part of `gpu-count-short` that compares the runtime's GPUs with a companion's.

use crate::check::rules::prelude::*;
use crate::hardware::amd;
use crate::machine::{Machine, UnlistedGpu, is_generic_name};
use crate::record::Status;

pub fn check(context: &mut Context) {
    let machine = context.machine;
    for gpu in machine.unlisted_gpus().filter(|gpu| is_meant_to_compute(*gpu, machine)) {
        let (lister, driver) = match gpu.vendor() {
            Some(Vendor::Amd) => (Tool::Rocminfo, "amdgpu"),
            _ => (Tool::NvidiaSmi, "NVRM"),
        };
        let run = context.machine.run(lister);
        if !run.is_some_and(|run| run.is_whole || run.status == Status::Complete) {
            continue;
        }
        let seen_by: Vec<_> = gpu.words(key::SEEN_BY).collect();
        let model = gpu.text(key::MODEL).unwrap_or("a GPU");
        let place = gpu.text(key::PCI_ADDRESS).map(|address| text!(" at {address}", address));
        let message = text!(
            "{lister} does not list {model}{place}, which is in the output of {seen_by}",
            lister,
            model,
            place = place.unwrap_or_default(),
            seen_by = seen_by.join(" and ")
        );
        let advice = if gpu.has(key::UNRESPONSIVE) {
            "The card does not answer on the bus. Drain the node, power-cycle it, and then call \
             the vendor."
                .into()
        } else {
            text!(
                "If a container, a job or a variable such as `ROCR_VISIBLE_DEVICES` hides the \
                 card, nothing is broken. Otherwise read `sudo dmesg | grep {driver}` for why it \
                 did not start, power-cycle the host, and then call the vendor.",
                driver
            )
        };
        context.report(Error, message, advice, [Clue::Unlisted(gpu.place)]);
    }
}

/// A processor's own GPU, an old card for the display or one that is set aside for a guest is
/// no loss.
fn is_meant_to_compute(gpu: UnlistedGpu, machine: &Machine) -> bool {
    // amd-smi's table tells no more of a Ryzen's own GPU than the name `AMD Radeon Graphics`.
    let cpu = machine.system().text(key::CPU_MODEL).unwrap_or_default();
    let is_ryzens = cpu.contains("Ryzen")
        && !cpu.contains("Threadripper")
        && gpu.text(key::MODEL).is_some_and(is_generic_name)
        && machine.gpus().all(|other| other.flag(key::APU) != Some(true));
    let is_old = gpu.text(key::NATIVE_ISA).and_then(amd::major).is_some_and(|major| major < 9);
    let has_other_driver = matches!(
        gpu.text(key::KERNEL_DRIVER),
        Some("vfio-pci" | "pci-stub" | "radeon" | "nouveau")
    );
    !is_old && !has_other_driver && !gpu.flag(key::APU).unwrap_or(is_ryzens)
}
