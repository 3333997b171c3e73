//! A GPU touched an address that is not mapped.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let Some(fault) = context.first_of(&[Seen::PageFault, Seen::ProgramFault]) else { return };
    let hang = context.hang().filter(|_| context.hang_or_page_fault() == Some(fault));
    let (severity, message) = match hang {
        Some(_) => (Warning, "a GPU touched an address that is not mapped, and then hung"),
        None if context.event(Seen::ToolCrashed).is_some() => {
            (Warning, "a GPU touched an address that is not mapped, even under clinfo or rocminfo")
        }
        None => (Note, "a GPU touched an address that is not mapped"),
    };
    let advice = match context.machine.is_nvidia_host() {
        true => "The card itself is not at fault. Report it to whoever wrote the program.",
        false => {
            "If one program does it, `AMD_SERIALIZE_KERNEL=3 AMD_LOG_LEVEL=3` names the kernel: \
             reduce the program and report it. If all do, update the firmware package and the kernel."
        }
    };
    let crash = context.event(Seen::ToolCrashed).filter(|crash| crash.line == fault.line);
    context.report(
        severity,
        message,
        advice,
        [fault].into_iter().chain(hang).chain(crash).map(Clue::from),
    );
}
