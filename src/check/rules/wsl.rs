//! ROCm cannot use the GPU under WSL.

use super::prelude::*;
use crate::hardware::{Version, systems};

const REACH_THE_DRIVER: &str = "Install librocdxg, through which ROCm reaches the Windows driver, \
    and before ROCm 7.13 also set `HSA_ENABLE_DXG_DETECTION=1`.";
const INSTALL_THE_EDITION: &str = "This release reaches the Windows driver only in its WSL \
    edition: `amdgpu-install --usecase=wsl,rocm --no-dkms`.";
const MATCH_THE_MATRIX: &str = "Match the GPU, the Windows driver, the distribution and the ROCm \
    release to AMD's compatibility matrix for WSL. Only some releases support it.";
const FIRST_WITH_LIBROCDXG: Version = Version { major: 7, minor: 2 };

pub fn check(context: &mut Context) {
    let Some(sign) = context.wsl() else { return };
    let failed_start = context.failed_start();
    if failed_start.is_some() || context.has_no_gpu_agent() {
        let clues = [sign]
            .into_iter()
            .chain(context.lines(Seen::WslRefusedGpu))
            .chain(failed_start)
            .chain(context.lines(Seen::ToolCrashed));
        let message = "under WSL, the runtime found no GPU that it supports";
        context.report(Error, message, advice(context), clues);
        return;
    }
    let releases = context.releases();
    let versions = releases.versions();
    for target in context.used_targets() {
        let name = target.name;
        if versions.is_empty() || !versions.iter().all(|it| systems::wsl_lacks(name, *it)) {
            continue;
        }
        let remedy = systems::first_wsl_release(name).map_or("Use Linux itself".into(), |first| {
            text!("Move to ROCm {first} or later", first)
        });
        context.report(
            // A GPU that is only named may be one of several, or one that is yet to be bought.
            if context.work_ran() || !context.machine.lists_amd_gpu() { Note } else { Warning },
            text!("{releases} does not support {name} under WSL", releases, name),
            text!("{remedy}. An override does not help, since the Windows driver decides.", remedy),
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

fn advice(context: &Context) -> Text {
    let release = context.release();
    let first_step = match release {
        _ if context.event(Seen::WslRefusedGpu).is_some() => "",
        // Only the edition for WSL says that it has detected it.
        _ if context.machine.system().text(key::ENVIRONMENT) == Some("wsl")
            && release.is_some_and(|it| it.series < FIRST_WITH_LIBROCDXG) =>
        {
            ""
        }
        Some(release) if systems::has_no_wsl_edition(release) => "This release has no WSL edition.",
        Some(release) if release.series < FIRST_WITH_LIBROCDXG => INSTALL_THE_EDITION,
        _ => REACH_THE_DRIVER,
    };
    Text::from(first_step).then(MATCH_THE_MATRIX)
}
