//! AMD's OpenCL platform lacks a GPU.

use super::prelude::*;

const ADVICE: &str = "Run `AMD_LOG_LEVEL=4 clinfo`, which names the cause. Known ones are a comgr \
    that does not match its LLVM and, on ROCm 3.x, a missing libtinfo5.";

pub fn check(context: &mut Context) {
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
        for gpu in agents.filter(|gpu| !gpu.words(key::OPENCL_PLATFORMS).any(is_amd)) {
            let name = gpu.text(key::ISA).unwrap_or(gpu.model());
            let place = gpu
                .text(key::PCI_ADDRESS)
                .filter(|_| !is_empty)
                .map(|address| text!(" at {address}", address))
                .unwrap_or_default();
            let message =
                text!("{name}{place} is in rocminfo but not on AMD's OpenCL platform", name, place);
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
