use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::SecureBoot,
    summary: "Secure Boot refuses the DKMS driver",
    explanation: "modprobe says `Key was rejected by service`. Or the module is not loaded, \
        although DKMS has installed it for the running kernel, and Secure Boot is on.\n\n\
        Once the module is loaded, neither Secure Boot nor `module verification failed` means \
        anything.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/4330",
        "https://github.com/ROCm/legacy-rocm-build/issues/4452",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

const ADVICE: &str = "Enrol the key that DKMS signs with (`sudo mokutil --import`, then confirm at \
    the next boot), or turn Secure Boot off in the firmware's settings.";

fn check(context: &mut Context) {
    let is_about_key = |refusal: &&Event| refusal.value.to_lowercase().contains("key ");
    if let Some(refusal) = context.events(Seen::ModuleRefused).find(is_about_key) {
        if context.severity_of_lost_card() == Error {
            let message = "Secure Boot refuses to load the amdgpu module";
            context.report(Error, message, ADVICE, [refusal.into()]);
        }
    } else if let Some(enabled) = context.event(Seen::SecureBoot)
        && let Some(absence) = context.module_absence()
        && let Some(installed) = super::dkms_broken::installed_module(context)
    {
        context.report(
            Error,
            "the DKMS driver is installed and not loaded, probably because Secure Boot is on",
            ADVICE,
            [enabled.into(), installed.into(), absence],
        );
    }
}
