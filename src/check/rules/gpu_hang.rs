use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::GpuHang,
    summary: "A GPU hung, or was reset",
    explanation: "A ring or a queue timed out, the MES scheduler did not respond, the driver \
        reset a GPU, or the runtime printed `GPU Hang`. The lines name no cause, so any \
        finding about the driver comes first.\n\n\
        Lines about suspend and resume are not hangs.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/6018",
        "https://github.com/ROCm/legacy-rocm-build/issues/3265",
    ],
    caused_by: &[RuleId::FirmwareBad, RuleId::GpuPageFault],
    check,
};

fn check(context: &mut Context) {
    let Some(first) = context.hang() else { return };
    let lines = context.events(Seen::GpuHang).chain(context.events(Seen::GpuReset));
    let place = lines.clone().find_map(Event::address).map(|at| format!("the GPU at {at}"));
    let is_mes_on_apu = lines.clone().any(|line| line.value.starts_with("MES"))
        && context.main_gpus().iter().any(|gpu| gpu.flag(key::APU) == Some(true));
    let advice = [
        (true, "Update the kernel and the firmware package."),
        (is_mes_on_apu, "On an APU, also try the boot option `amdgpu.cwsr_enable=0`."),
        (true, "If it goes on, report the first error and a program that causes it."),
        (
            context.event(Seen::SmuMismatch).is_some(),
            "The line about the SMU's version is harmless.",
        ),
    ];
    context.report(
        Warning,
        format!("{} hung ({})", place.as_deref().unwrap_or("a GPU"), first.subject()),
        sentences(advice) + " " + &context.ask_for(&[NextCommand::Dmesg]),
        lines.map(Clue::from),
    );
}
