//! PyTorch is not the build for ROCm.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let has_nvidia = context.machine.gpus().any(|gpu| gpu.vendor() == Some(Vendor::Nvidia));
    if has_nvidia || context.machine.is_nvidia_host() {
        return;
    }
    let error = context.event(Seen::CudaRequired);
    let builds = context.events(Seen::TorchBuild);
    let is_for_rocm = |build: &Event| build.get("release").is_some();
    let wrong = builds.clone().find(|build| !is_for_rocm(build));
    // A text with both builds compares them, or shows the mistake mended.
    if error.is_none() && (wrong.is_none() || builds.clone().any(is_for_rocm)) {
        return;
    }
    let message = match wrong {
        Some(build) => {
            text!("PyTorch is the {value} build, which cannot use an AMD GPU", value = build.value)
        }
        None => "PyTorch was not built for ROCm".into(),
    };
    context.report(
        if error.is_some() { Error } else { Warning },
        message,
        "Uninstall torch, torchvision and torchaudio, and install them from a ROCm wheel index. \
         `torch.version.hip` is then set.",
        wrong.into_iter().chain(error).map(Clue::from),
    );
}
