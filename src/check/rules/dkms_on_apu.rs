//! The DKMS driver is installed on a Ryzen APU.

use super::prelude::*;

const TARGETS: [&str; 5] = ["gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"];

const ADVICE: &str = "Remove amdgpu-dkms and amdgpu-dkms-firmware, and reboot into a recent \
    kernel. Install ROCm with `amdgpu-install --no-dkms`.";

pub fn check(context: &mut Context) {
    let Some(dkms) = context.dkms().filter(|_| context.wsl().is_none()) else { return };
    let [card] = &context.cards()[..] else { return };
    let Some(target) = card.target.filter(|target| TARGETS.contains(target)) else { return };
    let failed_start = context.failed_start().filter(|_| context.module_absence().is_none());
    let failed_build = context.failed_builds().next();
    let (severity, failure) = match (failed_start, context.hang_or_page_fault().or(failed_build)) {
        (Some(failure), _) => (Error, Some(failure)),
        (None, Some(failure)) => (Warning, Some(failure.into())),
        (None, None) => (Note, None),
    };
    let message =
        text!("the integrated {target} has the DKMS driver, and not the kernel's own", target);
    context.report(severity, message, ADVICE, [card.clue.clone(), dkms].into_iter().chain(failure));
}
