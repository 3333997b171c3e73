//! The container was not given the GPU's devices.

use super::prelude::*;

/// Options that bring the devices in without naming them.
const ALL_DEVICES: [&str; 4] = ["--privileged", "/dev:/dev", "amd.com/gpu", "--runtime"];

pub fn check(context: &mut Context) {
    let failure = context.failed_start().or(context.event(Seen::NoDevice).map(Clue::from));
    // WSL has neither device.
    let Some(failure) = failure.filter(|_| context.wsl().is_none()) else { return };
    for command in context.events(Seen::ContainerRun) {
        let devices = command.get("devices").unwrap_or_default();
        let has = |option: &&str| devices.contains(option);
        let lacking: Vec<_> = ["/dev/kfd", "/dev/dri"].into_iter().filter(|it| !has(it)).collect();
        let is_rootless_with_one_node = command.get("engine") == Some("podman")
            && command.get("user") != Some("root")
            && devices.matches("renderD").count() == 1;
        let message = if ALL_DEVICES.iter().any(has) {
            continue;
        } else if !lacking.is_empty() {
            let devices = Text::join(lacking.into_iter().map(Text::from), " and ");
            text!("the container was started without {devices}", devices)
        } else if is_rootless_with_one_node && context.event(Seen::HsaFailed).is_some() {
            "rootless podman was given one render node, and the runtime needs them all".into()
        } else {
            continue;
        };
        let advice = "Start it with `--device /dev/kfd --device /dev/dri`. To limit it to one GPU, \
            set `ROCR_VISIBLE_DEVICES`.";
        context.report(Error, message, advice, [command.into(), failure.clone()]);
    }
}
