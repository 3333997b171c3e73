use super::prelude::*;
use crate::record::units;

pub const RULE: Rule = Rule {
    id: RuleId::ApuSmallMemory,
    summary: "An integrated GPU can use little memory",
    explanation: "An APU's global pool is 2 GiB or less; the threshold is gpudb's own. The \
        firmware's reservation, or the kernel's limit on shared memory, caps allocations. Pools \
        are views of the same memory and must not be added up.\n\n\
        It is only a note beside a discrete GPU, and for a gfx1151 that shows about 15.5 GiB or \
        half of the RAM, which matters if its owner expects far more. Programs that use unified \
        memory are not affected.",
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
    for gpu in context.gpus().filter(|gpu| gpu.flag(key::APU) == Some(true) && gpu.has(key::ISA)) {
        let Some(memory) = gpu.int(key::MEMORY_BYTES) else { continue };
        let clues = [field(gpu, key::MEMORY_BYTES)];
        let is_capped = |ram: u64| {
            memory.abs_diff(ram / 2) < ram / 50
                || (15 << 30..16 << 30).contains(&memory) && ram > 2 * memory
        };
        if memory <= SMALL {
            context.report(
                if context.gpus().any(|gpu| gpu.flag(key::APU) == Some(false)) {
                    Note
                } else {
                    Warning
                },
                format!("the integrated GPU has only {}", units::size(memory)),
                "Enlarge the UMA buffer in the firmware's settings, or use kernel 6.10 or later \
                 and raise `ttm.pages_limit`.",
                clues,
            );
        } else if gpu.target() == Some("gfx1151")
            && context.machine.system().int(key::RAM_BYTES).is_some_and(is_capped)
        {
            context.report(
                Note,
                "the integrated GPU can use half of the RAM or less",
                "If you expect more, use a newer kernel with its own amdgpu driver, and raise \
                 `ttm.pages_limit`.",
                clues,
            );
        }
    }
}
