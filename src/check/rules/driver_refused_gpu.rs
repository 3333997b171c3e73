//! The kernel driver gave up on a card.

use super::prelude::*;

const ENOMEM: i32 = -12;

pub fn check(context: &mut Context) {
    let severity = context.severity_of_lost_card();
    for refusal in context.events(Seen::ChipRefused) {
        // The driver knows newer chips only by the version of their graphics block.
        let advice = match refusal.get("block") {
            Some(_) => "Use a newer kernel or amdgpu driver, which may know the chip.",
            None => {
                "No setting helps: ROCm needs a newer card. Mesa's OpenCL or Vulkan may work on this one."
            }
        };
        let message =
            text!("the driver does not support the {chip} chip for compute", chip = refusal.value);
        context.report(severity, message, advice, [refusal.into()]);
    }
    if let Some(line) = context.event(Seen::DriverTaken) {
        let message =
            "NVIDIA's driver did not get a card, because another, such as nouveau, has it";
        let advice = "`lspci -k` names the driver in use. If that is nouveau, put `blacklist nouveau` \
            in a file under /etc/modprobe.d, rebuild the initramfs and reboot.";
        // A host may keep some of its cards for guests.
        let has_card = context.gpus_of(Tool::NvidiaSmi).next().is_some();
        let finding =
            context.report(if has_card { Warning } else { Error }, message, advice, [line.into()]);
        finding.explains = &[Symptom::FailedProbe, Symptom::ToolFailure];
    }
    let steps = [Seen::InitStepFailed, Seen::GpuInitFailed];
    if let Some(failure) =
        context.event(Seen::GpuInitFailed).or(context.event(Seen::InitStepFailed))
    {
        let place = failure.address.map(|address| text!(" at {address}", address));
        let message = text!("amdgpu failed to start the card{place}", place);
        let bar = context.event(Seen::BarUnassigned).map(Clue::from);
        let lines: Vec<_> =
            bar.into_iter().chain(steps.into_iter().flat_map(|it| context.lines(it))).collect();
        let (advice, is_cause) = advice(context);
        let finding = context.report(severity, message, advice, lines);
        match is_cause {
            true => finding.explains = &[Symptom::NoFirmware],
            false => finding.symptom = Some(Symptom::FailedProbe),
        }
    } else if let Some(failure) = context.event(Seen::KfdFailed) {
        let advice = "The lines just before this one in the kernel log give the reason. An old APU \
            needs the IOMMU enabled in the firmware; otherwise try a newer kernel.";
        let message = "the driver did not add a card for compute";
        context.report(severity, message, advice, [failure.into()]).symptom =
            Some(Symptom::FailedProbe);
    }
}

/// What to try, and whether the log has given the reason.
fn advice(context: &Context) -> (&'static str, bool) {
    let lacks_memory = context.events(Seen::GpuInitFailed).any(|it| it.errno() == Some(ENOMEM));
    let advice = if lacks_memory || context.event(Seen::BarUnassigned).is_some() {
        "The card found no address space. Enable Above 4G Decoding and resizable BAR in the \
         firmware's settings, or boot with `pci=realloc=off`."
    } else if context.event(Seen::InitStepFailed).is_some() {
        "Update the firmware package, rebuild the initramfs and power the host off and on. If the \
         same step fails again, try the card in another host."
    } else {
        "The lines just before this one in the kernel log give the reason. Power the host off and \
         on, and try a newer kernel and firmware package."
    };
    (advice, lacks_memory)
}
