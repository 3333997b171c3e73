use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::GpuPageFault,
    summary: "A GPU touched an address that is not mapped",
    explanation: "The kernel logged a `page fault`, or the runtime printed `Memory access \
        fault by GPU`.\n\n\
        Alone it is a note, since it is usually the bug of one program or library. It is a \
        warning when a timeout or a reset follows, and is then the fault to report.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/383",
        "https://github.com/ROCm/legacy-rocm-build/issues/2766",
    ],
    caused_by: &[RuleId::FirmwareBad],
    check,
};

fn check(context: &mut Context) {
    let Some(fault) = context.event(Seen::PageFault) else { return };
    let hang = context.hang().filter(|_| context.hang_or_page_fault() == Some(fault));
    let (severity, message) = match hang {
        Some(_) => (Warning, "a GPU touched an address that is not mapped, and then hung"),
        None if context.complaint(Crashed).is_some() => {
            (Warning, "a GPU touched an address that is not mapped, even under clinfo or rocminfo")
        }
        None => (Note, "a GPU touched an address that is not mapped"),
    };
    context.report(
        severity,
        message,
        "If one program does it, `AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3` names the kernel: reduce \
         the program and report it. If all do, update the firmware package and the kernel.",
        [fault].into_iter().chain(hang).map(Clue::from),
    );
}
