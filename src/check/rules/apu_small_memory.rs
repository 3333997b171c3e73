use super::prelude::*;
use crate::record::units;

pub const RULE: Rule = Rule {
    id: RuleId::ApuSmallMemory,
    summary: "An integrated GPU can use little memory",
    explanation: "An APU's global pool is 2 GiB or less, about 15.5 GiB, or half of the RAM. \
        The firmware's reservation, or the kernel's limit on shared memory, caps allocations. \
        Pools are views of the same memory and must not be added up.\n\n\
        It is a warning only beside an allocation that failed, and nothing beside a discrete \
        GPU. Programs that use unified memory are not affected.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/2014",
        "https://github.com/ollama/ollama/issues/2637",
        "https://github.com/ROCm/legacy-rocm-build/issues/5444",
    ],
    caused_by: &[],
    check,
};

const SMALL: u64 = 2 << 30;

fn check(context: &mut Context) {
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
        let message = if memory <= SMALL {
            format!("the integrated GPU has only {}", units::size(memory))
        } else if may_expect_more
            && context.machine.system().int(key::RAM_BYTES).is_some_and(is_capped)
        {
            "the integrated GPU can use half of the RAM or less".to_owned()
        } else if failure.is_some() && gpu.target() != Some("gfx942") {
            format!("the integrated GPU ran out of its {}", units::size(memory))
        } else {
            continue;
        };
        context.report(
            if failure.is_some() { Warning } else { Note },
            message,
            advice(context, memory),
            [field(gpu, key::MEMORY_BYTES)].into_iter().chain(failure.map(Clue::from)),
        );
    }
}

fn advice(context: &Context, memory: u64) -> String {
    let known_fault = context.bad_versions(RULE.id).first().map(|(row, _)| row.fix);
    let has_idle_option = context.dkms().is_none()
        && context.events(Seen::KernelOption).any(|option| option.value.starts_with("amdttm."));
    sentences([
        (true, known_fault.unwrap_or_default()),
        (true, "For more, raise the boot option `ttm.pages_limit`, on kernel 6.10 or later."),
        (has_idle_option, "The kernel's own driver ignores `amdttm.` options."),
        (memory <= SMALL, "Or enlarge the UMA buffer in the firmware's settings."),
    ])
}
