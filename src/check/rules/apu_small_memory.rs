//! An integrated GPU can use little memory.

use super::prelude::*;
use crate::record::units;

const SMALL: u64 = 2 << 30;

pub fn check(context: &mut Context) {
    if context.gpus().any(|gpu| gpu.flag(key::APU) == Some(false)) {
        return;
    }
    for gpu in context.gpus().filter(|gpu| gpu.flag(key::APU) == Some(true) && gpu.has(key::ISA)) {
        let Some(memory) = gpu.int(key::MEMORY_BYTES) else { continue };
        let failure = context.event(Seen::OutOfMemory);
        let is_capped = |ram: u64| {
            memory.abs_diff(ram / 2) < ram / 50
                || (15 << 30..16 << 30).contains(&memory) && ram > 2 * memory
        };
        // Half is the kernel's default, which surprises only those who bought the RAM for the GPU.
        let may_expect_more = failure.is_some() || gpu.target() == Some("gfx1151");
        let mut symptom = None;
        let message = if memory <= SMALL {
            text!("the integrated GPU has only {memory}", memory = units::size(memory))
        } else if may_expect_more
            && context.machine.system().int(key::RAM_BYTES).is_some_and(is_capped)
        {
            "the integrated GPU can use half of the RAM or less".into()
        } else if failure.is_some() && gpu.target() != Some("gfx942") {
            symptom = Some(Symptom::OutOfMemory);
            text!("the integrated GPU ran out of its {memory}", memory = units::size(memory))
        } else {
            continue;
        };
        context
            .report(
                if failure.is_some() { Warning } else { Note },
                message,
                advice(context, memory),
                [field(gpu, key::MEMORY_BYTES)].into_iter().chain(failure.map(Clue::from)),
            )
            .symptom = symptom;
    }
}

fn advice(context: &Context, memory: u64) -> Text {
    sentences([
        (true, "For more, raise the boot option `ttm.pages_limit`, on kernel 6.10 or later."),
        (has_idle_option(context), "The kernel's own driver ignores `amdttm.` options."),
        (memory <= SMALL, "Or enlarge the UMA buffer in the firmware's settings."),
    ])
}

fn has_idle_option(context: &Context) -> bool {
    let mut options = context.events(Seen::KernelOption);
    context.dkms().is_none() && options.any(|option| option.get("module") == Some("amdttm"))
}
