use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::FirmwareBad,
    summary: "The GPU's firmware is missing, or known to be faulty",
    explanation: "The driver could not load a firmware file and then gave up on the card. Or \
        the firmware's version is known to cause hangs and page faults on this target.\n\n\
        A missing file alone may be an optional one, a version means nothing on another \
        target, and `SMU driver if version not matched` is harmless.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5724",
        "https://github.com/ROCm/legacy-rocm-build/issues/912",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let failure = context.hang_or_page_fault().map(Clue::from);
    for (row, version) in context.bad_versions(RULE.id) {
        let name = if row.component == "mes" { "MES firmware" } else { row.component };
        let target = row.target.unwrap_or("this GPU");
        context.report(
            if failure.is_some() || row.warns_alone { Warning } else { Note },
            format!("{name} {} has a known fault on {target}", row.versions),
            row.advice(),
            [version].into_iter().chain(failure.clone()),
        );
    }
    // The last file that was asked for is the one that the driver could not do without.
    if let Some(file) = context.events(Seen::FirmwareMissing).last()
        && let Some(fatal) = context.event(Seen::GpuInitFailed)
        && !super::driver_refused_gpu::lacks_address_space(context)
        && context.card_newer_than_release().is_none()
    {
        context.report(
            context.severity_of_lost_card(),
            format!("the driver gave up on a card after it could not load {}", file.subject()),
            "Install or update the firmware package (linux-firmware, or amdgpu-dkms-firmware with \
             the DKMS driver), rebuild the initramfs and reboot.",
            [file.into(), fatal.into()],
        );
    }
}
