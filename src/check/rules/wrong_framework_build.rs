use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::WrongFrameworkBuild,
    summary: "PyTorch is not the build for ROCm",
    explanation: "PyTorch's version ends in `+cuNNN` or `+cpu`, or it asks for NVIDIA's \
        driver, and the machine shows no NVIDIA card. pip installs that build unless it is \
        told otherwise.\n\n\
        It is an error with such a message, and else a warning. ROCm's builds say `cuda` too, \
        which is no fault.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1759",
        "https://github.com/ROCm/legacy-rocm-build/issues/5668",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let has_nvidia = context.machine.gpus().any(|gpu| gpu.vendor() == Some(Vendor::Nvidia));
    if has_nvidia || context.first_of(&[Seen::Xid, Seen::LegacyDriver]).is_some() {
        return;
    }
    let error = context.event(Seen::CudaRequired);
    let builds = context.events(Seen::TorchBuild);
    let is_for_rocm = |build: &Event| build.value.starts_with("rocm");
    let wrong = builds.clone().find(|build| !is_for_rocm(build));
    // A text with both builds compares them, or shows the mistake mended.
    if error.is_none() && (wrong.is_none() || builds.clone().any(is_for_rocm)) {
        return;
    }
    let message = match wrong {
        Some(build) => format!("PyTorch is the {} build, which cannot use an AMD GPU", build.value),
        None => "PyTorch was not built for ROCm".to_owned(),
    };
    context.report(
        if error.is_some() { Error } else { Warning },
        message,
        "Uninstall torch, torchvision and torchaudio, and install them from a ROCm wheel index. \
         `torch.version.hip` is then set.",
        wrong.into_iter().chain(error).map(Clue::from),
    );
}
