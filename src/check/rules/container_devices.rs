use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::ContainerDevices,
    summary: "The container was not given the GPU's devices",
    explanation: "A `docker run` or `podman run` lacks /dev/kfd or /dev/dri, and a failed \
        start follows it. Rootless podman also fails when it is given one render node of \
        several.\n\n\
        A command with no failure after it, or with `--privileged`, proves nothing.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/3144",
        "https://github.com/ROCm/rocm-install-on-linux/blob/docs/6.2.4/docs/how-to/docker.rst",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

/// Options that bring the devices in without naming them.
const ALL_DEVICES: [&str; 4] = ["--privileged", "/dev:/dev", "amd.com/gpu", "--runtime"];

fn check(context: &mut Context) {
    let failure = context.failed_start().or(context.event(Seen::NoDevice).map(Clue::from));
    let Some(failure) = failure else { return };
    for command in context.events(Seen::ContainerRun) {
        let has = |option: &&str| command.value.contains(option);
        let lacking: Vec<_> = ["/dev/kfd", "/dev/dri"].into_iter().filter(|it| !has(it)).collect();
        let is_rootless_with_one_node =
            command.value.starts_with("podman") && command.value.matches("renderD").count() == 1;
        let message = if ALL_DEVICES.iter().any(has) {
            continue;
        } else if !lacking.is_empty() {
            format!("the container was started without {}", lacking.join(" and "))
        } else if is_rootless_with_one_node && context.complaint(HsaCallFailed).is_some() {
            "rootless podman was given one render node, and the runtime needs them all".to_owned()
        } else {
            continue;
        };
        context.report(
            Error,
            message,
            "Start it with `--device /dev/kfd --device /dev/dri`. To limit it to one GPU, set \
             `ROCR_VISIBLE_DEVICES`.",
            [command.into(), failure.clone()],
        );
    }
}
