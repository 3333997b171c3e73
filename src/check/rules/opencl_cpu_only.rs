use super::prelude::*;
use crate::record::{DeviceKind, Status};

pub const RULE: Rule = Rule {
    id: RuleId::OpenclCpuOnly,
    summary: "OpenCL offers no GPU",
    explanation: "Every OpenCL device is a CPU, or there is none. The GPU's OpenCL driver is \
        missing or failed to load; PoCL and Intel's CPU runtime only supply a CPU.\n\n\
        That is as it should be on a virtual machine or CI runner without a GPU.",
    sources: &[
        "https://github.com/hashcat/hashcat/issues/2069",
        "https://github.com/KhronosGroup/OpenCL-Guide/issues/33",
    ],
    caused_by: &[
        RuleId::OpenclMissesGpu,
        RuleId::TargetDropped,
        RuleId::ModuleNotLoaded,
        RuleId::KfdPermission,
        RuleId::KfdUnusable,
    ],
    check,
};

fn check(context: &mut Context) {
    let devices = context.machine.devices().filter(|device| device.is_seen_by(Tool::Clinfo));
    let is_complete = context
        .machine
        .run(Tool::Clinfo)
        .is_some_and(|run| run.status == Status::Complete && run.gpu_count == 0);
    if is_complete && devices.clone().all(|device| device.is(DeviceKind::Cpu)) {
        let message = if devices.clone().next().is_some() {
            "every OpenCL device is a CPU"
        } else {
            "no OpenCL platform has a device"
        };
        let platforms =
            context.platforms().iter().map(|platform| Clue::Platform(platform.name.clone()));
        let clues = devices.map(|device| field(device, key::CL_DEVICE_TYPE)).chain(platforms);
        context.report(
            Warning,
            message,
            "If the machine has a GPU, install its vendor's OpenCL runtime.",
            clues,
        );
    }
}
