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

const ADVICE: &str = "Remove amdgpu-dkms and amdgpu-dkms-firmware, and reboot into a recent \
    kernel. Install ROCm with `amdgpu-install --no-dkms`.";

fn check(context: &mut Context) {
    let Some(dkms) = context.dkms() else { return };
    let failed_start = context.failed_start().filter(|_| context.module_absence().is_none());
    match &context.cards()[..] {
        [card] if let Some(target) = card.target.filter(|target| TARGETS.contains(target)) => {
            let (severity, failure) = match (failed_start, context.hang_or_page_fault()) {
                (Some(failure), _) => (Error, Some(failure)),
                (None, Some(failure)) => (Warning, Some(failure.into())),
                (None, None) => (Note, None),
            };
            let message =
                format!("the integrated {target} has the DKMS driver, and not the kernel's own");
            context.report(
                severity,
                message,
                ADVICE,
                [card.clue.clone(), dkms].into_iter().chain(failure),
            );
        }
        // A failed start shows no card, so the form's CPU is the only hint.
        [] if let Some((cpu, failure)) = context.event(Seen::RyzenAi).zip(failed_start) => {
            let message =
                "a Ryzen AI processor has the DKMS driver, which its GPU does not start with";
            context.report(Warning, message, ADVICE, [cpu.into(), dkms, failure]);
        }
        _ => {}
    }
}
