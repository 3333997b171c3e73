use super::prelude::*;
use crate::hardware::{Version, systems};

pub const RULE: Rule = Rule {
    id: RuleId::Wsl,
    summary: "ROCm cannot use the GPU under WSL",
    explanation: "Under WSL the runtime refused the GPU, failed, or listed none. Either it \
        cannot reach the Windows driver, or the GPU, that driver, the distribution and the \
        ROCm release are not a supported combination. rocminfo, the kernel's name or an issue \
        form shows WSL. Advice about DKMS or groups does not apply.\n\n\
        A listed GPU is healthy, unless AMD excludes it under WSL or a program then fails to \
        reach it, which is a warning.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5106",
        "https://github.com/ROCm/legacy-rocm-build/issues/3561",
        "https://github.com/ROCm/legacy-rocm-build/issues/4435",
        "https://github.com/ROCm/librocdxg/issues/34",
    ],
    caused_by: &[RuleId::NonAmdHost],
    check,
};

const REACH_THE_DRIVER: &str = "Install librocdxg, through which ROCm reaches the Windows driver, \
    and before ROCm 7.13 also set `HSA_ENABLE_DXG_DETECTION=1`.";
const INSTALL_THE_EDITION: &str = "This release reaches the Windows driver only in its WSL \
    edition: `amdgpu-install --usecase=wsl,rocm --no-dkms`.";
const MATCH_THE_MATRIX: &str = "Match the GPU, the Windows driver, the distribution and the ROCm \
    release to AMD's compatibility matrix for WSL. Only some releases support it.";
const FIRST_WITH_LIBROCDXG: Version = Version { major: 7, minor: 2 };

fn check(context: &mut Context) {
    let Some(sign) = context.wsl() else { return };
    let failed_start = context.failed_start();
    if failed_start.is_some() || context.has_no_gpu_agent() {
        let clues = [sign, Clue::Complaint(UnsupportedGpu)].into_iter().chain(failed_start);
        let message = "under WSL, the runtime found no GPU that it supports";
        return context.report(Error, message, advice(context), clues);
    }
    if let Some(error) = context.event(Seen::WslFailure) {
        let message = "under WSL, the runtime could not get memory from the Windows driver";
        context.report(Warning, message, "ROCm under WSL needs Windows 11.", [error.into()]);
    }
    let releases = context.releases();
    let versions = releases.versions();
    for target in context.used_targets() {
        let name = target.name;
        if versions.is_empty() || !versions.iter().all(|it| systems::wsl_lacks(name, *it)) {
            continue;
        }
        let remedy = systems::first_wsl_release(name)
            .map_or("Use Linux itself".to_owned(), |first| {
                format!("Move to ROCm {first} or later")
            });
        context.report(
            if context.work_ran() { Note } else { Warning },
            format!("{releases} does not support {name} under WSL"),
            format!("{remedy}. An override does not help, since the Windows driver decides."),
            target.clues().chain([sign.clone(), context.release_clue()]),
        );
    }
    if let Some(error) = context.event(Seen::NoDevice) {
        context.report(
            Warning,
            "under WSL, rocminfo finds the GPU and a program does not",
            "A wheel brings a runtime for Linux itself. Delete its libhsa-runtime64.so, as in \
             torch/lib, so that the one in /opt/rocm/lib is used.",
            [sign, error.into()],
        );
    }
}

fn advice(context: &Context) -> String {
    let release = context.release();
    let first_step = match release {
        _ if context.complaint(UnsupportedGpu).is_some() => "",
        Some(release) if systems::has_no_wsl_edition(release) => "This release has no WSL edition.",
        Some(release) if release.series < FIRST_WITH_LIBROCDXG => INSTALL_THE_EDITION,
        _ => REACH_THE_DRIVER,
    };
    format!("{first_step} {MATCH_THE_MATRIX}")
}
