use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::OpenclMissesGpu,
    summary: "AMD's OpenCL platform lacks a GPU",
    explanation: "rocminfo lists a GPU that AMD's OpenCL platform does not. The kernel side works, \
        and the OpenCL layer refused the device.\n\n\
        With clinfo alone an empty AMD platform is less certain, and beside another vendor's GPU \
        it is probably a leftover driver. Dumps from different users, containers or days can \
        disagree for no fault of the machine.",
    sources: &[
        "https://github.com/ROCm/ROCm-OpenCL-Runtime/issues/144",
        "https://github.com/ROCm/legacy-rocm-build/issues/1063",
        "https://github.com/ROCm/legacy-rocm-build/issues/1810",
    ],
    caused_by: &[
        RuleId::ModuleNotLoaded,
        RuleId::KfdPermission,
        RuleId::KfdUnusable,
        RuleId::HsaInitFailed,
        RuleId::NoGpuAgent,
        RuleId::StackMismatch,
        RuleId::Wsl,
    ],
    check,
};

const ADVICE: &str = "Run `AMD_LOG_LEVEL=4 clinfo`, which names the cause. Known ones are a comgr \
    that does not match its LLVM and, on ROCm 3.x, a missing libtinfo5.";

fn check(context: &mut Context) {
    let own_platforms = || context.platforms().iter().filter(|platform| is_amd(&platform.name));
    let Some(platform) = own_platforms().next() else { return };
    let is_empty = own_platforms().all(|platform| platform.device_count == Some(0));
    let clue = Clue::Platform(platform.name.clone());
    let agents = context.gpus_of(Tool::Rocminfo);
    if agents.clone().next().is_none() && is_empty {
        let serves_other_vendor = context.gpus().next().is_some()
            && context.gpus().all(|gpu| gpu.vendor() != Some(Vendor::Amd));
        if serves_other_vendor {
            let advice = "If the machine has no AMD GPU, remove AMD's file from \
                /etc/OpenCL/vendors. If it has, `rocminfo` will say more.";
            context.report(
                Note,
                "AMD's OpenCL platform has no device, and may be a leftover",
                advice,
                [clue],
            );
        } else {
            context.report(
                Warning,
                "AMD's OpenCL platform has no device; rocminfo would show \
                whether the kernel side works",
                ADVICE,
                [clue],
            );
        }
    } else if is_empty || context.is_whole(Tool::Clinfo) {
        // `target-dropped` explains an absent gfx803.
        for gpu in agents.filter(|gpu| {
            !gpu.words(key::OPENCL_PLATFORMS).any(is_amd) && gpu.target() != Some("gfx803")
        }) {
            let name = gpu.text(key::ISA).unwrap_or(gpu.model());
            let place = gpu
                .text(key::PCI_ADDRESS)
                .filter(|_| !is_empty)
                .map(|address| format!(" at {address}"))
                .unwrap_or_default();
            let message = format!("{name}{place} is in rocminfo but not on AMD's OpenCL platform");
            context.report(
                if is_empty { Error } else { Warning },
                message,
                ADVICE,
                [field(gpu, key::NAME), clue.clone()],
            );
        }
    }
}

fn is_amd(platform: &str) -> bool {
    platform.starts_with("AMD")
}
