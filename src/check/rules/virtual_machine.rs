//! The host is a virtual machine.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let hypervisors = context.events(Seen::Hypervisor);
    let xen = hypervisors.clone().find(|hypervisor| hypervisor.value == "Xen");
    let has_display = context.machine.system().has(key::VIRTUAL_DISPLAY);
    let sign = xen.or(hypervisors.clone().next()).map(Clue::from);
    let sign = sign.or(has_display.then(|| system_field(key::VIRTUAL_DISPLAY)));
    let Some(sign) = sign.filter(|_| context.wsl().is_none()) else { return };
    let failed_start = context.failed_start();
    let has_failed = failed_start.is_some();
    let has_other_vendor = context.gpus().any(|gpu| gpu.vendor() == Some(Vendor::Nvidia));
    let has_card = !context.cards().is_empty();
    let (severity, message, advice) = match () {
        _ if has_other_vendor && !has_card => return,
        _ if has_failed && !has_card && context.is_whole(Tool::Lspci) => (
            Error,
            "this is a virtual machine, and it was given no AMD GPU",
            "Pass a card through to the guest, or use the host itself. No package helps.",
        ),
        _ if xen.is_some() => (
            if has_failed { Error } else { Warning },
            "this is a Xen guest, which ROCm does not support",
            "Try the card on bare metal, or under KVM or ESXi in place of Xen.",
        ),
        _ if has_failed => (
            Warning,
            "this is a virtual machine, in which ROCm needs a real card passed through",
            "Pass the whole card through, with PCIe atomics and Above 4G Decoding, or try it on \
             bare metal.",
        ),
        _ => (
            Note,
            "this is a virtual machine",
            "AMD supports KVM and ESXi for Instinct cards. Say so in any ticket.",
        ),
    };
    context.report(severity, message, advice, [sign].into_iter().chain(failed_start));
}
