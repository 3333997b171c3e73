//! A GPU hung, or was reset.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let Some(first) = context.hang() else { return };
    let lines = context.events(Seen::GpuHang).chain(context.events(Seen::GpuReset));
    let address = lines.clone().find_map(|line| line.address);
    let gpu = address.map_or("a GPU".into(), |address| text!("the GPU at {address}", address));
    let is_mes_on_apu = lines.clone().any(|line| line.get("scheduler").is_some())
        && context.main_gpus().iter().any(|gpu| gpu.flag(key::APU) == Some(true));
    let advice = sentences([
        (true, "Update the kernel and the firmware package."),
        (is_mes_on_apu, "On an APU, also try the boot option `amdgpu.cwsr_enable=0`."),
        (true, "If it goes on, report the first error and a program that causes it."),
        (
            context.event(Seen::SmuMismatch).is_some(),
            "The line about the SMU's version is harmless.",
        ),
    ]);
    let advice = advice.then(context.ask_for(&[NextCommand::Dmesg]));
    let message = text!("{gpu} hung ({how})", gpu, how = first.value);
    context.report(Warning, message, advice, lines.map(Clue::from));
}
