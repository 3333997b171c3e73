use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::DriverRefusedGpu,
    summary: "The kernel driver gave up on a card",
    explanation: "The kernel log says that a chip is `not supported in kfd`, that it was `NOT \
        added due to errors`, or `Fatal error during GPU init`. The card never reaches the \
        runtime.\n\n\
        It is a warning when another GPU works. Missing firmware is left to `firmware-bad`, \
        and a card that is newer than the release to `target-unsupported`. `BAR ... no space` \
        alone proves nothing.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/3897",
        "https://github.com/ROCm/legacy-rocm-build/issues/6281",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let severity = context.severity_of_lost_card();
    for refusal in context.events(Seen::ChipRefused) {
        let chip = refusal.subject();
        // The driver knows newer chips only by the version of their graphics block.
        let advice = if chip.starts_with("GC IP") {
            "Use a newer kernel or amdgpu driver, which may know the chip."
        } else {
            "No setting helps: ROCm needs a newer card. Mesa's OpenCL or Vulkan may work on this one."
        };
        let message = format!("the driver does not support the {chip} chip for compute");
        context.report(severity, message, advice, [refusal.into()]);
    }
    if let Some(failure) = context.event(Seen::GpuInitFailed) {
        let has_closer_cause = context.event(Seen::FirmwareMissing).is_some()
            && !lacks_address_space(context)
            || context.card_newer_than_release().is_some();
        if !has_closer_cause {
            let place = failure.address().map(|at| format!(" at {at}")).unwrap_or_default();
            let steps = [Seen::BarUnassigned, Seen::InitStepFailed].map(|kind| context.event(kind));
            let lines = steps.into_iter().flatten().chain(context.events(Seen::GpuInitFailed));
            let message = format!("amdgpu failed to start the card{place}");
            context.report(
                severity,
                message,
                advice_after_fatal_error(context),
                lines.map(Clue::from),
            );
        }
    } else if let Some(failure) = context.event(Seen::KfdFailed)
        && context.first_of(&[Seen::ChipRefused, Seen::AtomicsRejected]).is_none()
    {
        context.report(
            severity,
            "the driver did not add a card for compute",
            "The lines just before this one in the kernel log give the reason. An old APU needs \
             the IOMMU enabled in the firmware; otherwise try a newer kernel.",
            [failure.into()],
        );
    }
}

/// Error -12 is ENOMEM.
pub(super) fn lacks_address_space(context: &Context) -> bool {
    context.events(Seen::GpuInitFailed).any(|failure| failure.subject().ends_with(" -12"))
}

fn advice_after_fatal_error(context: &Context) -> &'static str {
    if lacks_address_space(context) || context.event(Seen::BarUnassigned).is_some() {
        "The card found no address space. Enable Above 4G Decoding and resizable BAR in the \
         firmware's settings, or boot with `pci=realloc=off`."
    } else if context.event(Seen::InitStepFailed).is_some() {
        "Update the firmware package, rebuild the initramfs and power the host off and on. If the \
         same step fails again, try the card in another host."
    } else {
        "The lines just before this one in the kernel log give the reason. Power the host off and \
         on, and try a newer kernel and firmware package."
    }
}
