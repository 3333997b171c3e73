//! OpenCL offers no GPU.

use super::prelude::*;
use crate::record::{DeviceKind, Status};

pub fn check(context: &mut Context) {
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
