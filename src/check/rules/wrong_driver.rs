use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::WrongDriver,
    summary: "The card is kept from amdgpu",
    explanation: "lspci shows an AMD card in use by `vfio-pci` or `radeon`, or amdgpu is \
        blacklisted or switched off by `nomodeset`.\n\n\
        It is an error beside a failed start, and else a note. `Kernel modules: radeon` only \
        lists a candidate.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/629",
        "https://github.com/ROCm/legacy-rocm-build/issues/691",
    ],
    caused_by: &[RuleId::TargetUnsupported, RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
    let failed_start = context.failed_start();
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
        let message = format!("the {} card is in use by {driver}, and not by amdgpu", card.name);
        context.report(severity, message, advice, [card.clue]);
    }
    for option in context.events(Seen::KernelOption) {
        let is_blacklist = option.value.contains("blacklist");
        if !is_blacklist && !matches!(&*option.value, "nomodeset" | "amdgpu.modeset=0") {
            continue;
        }
        // A blacklist does not stop a module from being loaded by hand.
        let is_bypassed = is_blacklist && context.module_absence().is_none();
        let severity = if is_bypassed { Note } else { severity };
        context.report(
            severity,
            format!("`{}` keeps amdgpu from starting the card at boot", option.value),
            "Unless that is meant, remove it from the kernel's command line or from \
             /etc/modprobe.d, rebuild the initramfs and reboot.",
            [option.into()].into_iter().chain(failed_start.clone().filter(|_| severity == Error)),
        );
    }
}
