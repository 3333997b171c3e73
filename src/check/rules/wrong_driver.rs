//! The card is kept from amdgpu.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let failed_start = context.failed_start().filter(|_| context.wsl().is_none());
    let cards = context.cards();
    let is_any_on_amdgpu = cards.iter().any(|card| card.driver == Some("amdgpu"));
    let severity = if failed_start.is_some() && !is_any_on_amdgpu { Error } else { Note };
    for card in cards {
        let (driver, advice) = match card.driver {
            Some(driver @ ("vfio-pci" | "pci-stub")) => (
                driver,
                "To use it on the host, take its id out of the vfio or pci-stub options in \
                 /etc/modprobe.d and on the kernel's command line, rebuild the initramfs and reboot.",
            ),
            Some(driver @ "radeon") => (
                driver,
                "ROCm needs amdgpu. A card that radeon takes is nearly always too old for ROCm.",
            ),
            _ => continue,
        };
        let message = text!(
            "the {name} card is in use by {driver}, and not by amdgpu",
            driver,
            name = card.name
        );
        context.report(severity, message, advice, [card.clue]);
    }
    for option in
        context.events(Seen::DriverDisabled).chain(context.events(Seen::DriverBlacklisted))
    {
        // A blacklist does not stop a module from being loaded by hand.
        let is_bypassed =
            option.kind == Seen::DriverBlacklisted && context.module_absence().is_none();
        let severity = if is_bypassed { Note } else { severity };
        context.report(
            severity,
            text!(
                "`{option}` keeps amdgpu from starting the card at boot",
                option = Argument::Quote.of(&option.value)
            ),
            "Unless that is meant, remove it from the kernel's command line or from \
             /etc/modprobe.d, rebuild the initramfs and reboot.",
            [option.into()].into_iter().chain(failed_start.clone().filter(|_| severity == Error)),
        );
    }
}
