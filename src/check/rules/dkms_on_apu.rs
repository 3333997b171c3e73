use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::DkmsOnApu,
    summary: "The DKMS driver is installed on a Ryzen APU",
    explanation: "The only GPU is that of a recent Ryzen processor, gfx1103 or gfx1150 to \
        gfx1153, and AMD's DKMS driver is in use. AMD supports these with the kernel's own \
        driver only.\n\n\
        It is an error when the runtime fails to start, a warning beside a hang or a page \
        fault, and else a note. `ROCk module is loaded` with no version is no sign of DKMS.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5433",
        "https://github.com/ROCm/legacy-rocm-build/issues/5982",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

const TARGETS: [&str; 5] = ["gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"];

fn check(context: &mut Context) {
    let cards = context.cards();
    let [card] = &cards[..] else { return };
    let Some(target) = card.target.filter(|target| TARGETS.contains(target)) else { return };
    let Some(dkms) = context.dkms() else { return };
    let failed_start = context.failed_start().filter(|_| context.module_absence().is_none());
    let (severity, failure) = match (failed_start, context.hang_or_page_fault()) {
        (Some(failure), _) => (Error, Some(failure)),
        (None, Some(failure)) => (Warning, Some(failure.into())),
        (None, None) => (Note, None),
    };
    context.report(
        severity,
        format!("the integrated {target} runs on the DKMS driver, and not on the kernel's own"),
        "Remove amdgpu-dkms and amdgpu-dkms-firmware, and reboot into a recent kernel. Install \
         ROCm with `amdgpu-install --no-dkms`.",
        [card.clue.clone(), dkms].into_iter().chain(failure),
    );
}
