use super::prelude::*;
use crate::hardware::{FullVersion, Version, systems};

pub const RULE: Rule = Rule {
    id: RuleId::KernelUnsupported,
    summary: "The kernel does not suit the ROCm release",
    explanation: "AMD's DKMS driver is in use on a kernel that is newer than all that AMD \
        lists for the release, or older than all for that system. Or the kernel is known to \
        break this release.\n\n\
        It is an error beside a failed start or a failed build, a warning beside a hang, and \
        else mostly a note. A new kernel with its own driver is no fault.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5085",
        "https://github.com/ROCm/legacy-rocm-build/issues/1663",
    ],
    caused_by: &[RuleId::Wsl, RuleId::SecureBoot, RuleId::ContainerDevices, RuleId::WrongDriver],
    check,
};

fn check(context: &mut Context) {
    let Some(release) = context.release().filter(|_| context.wsl().is_none()) else { return };
    let hang = context.hang_or_page_fault().map(Clue::from);
    let mut has_warned = false;
    for (row, kernel) in context.bad_versions(RULE.id) {
        // Without a hang or page fault, warn only if the patch version is known: a bare `ROCm 7.2`
        // could be a fixed 7.2.x.
        let is_warning = hang.is_some() || row.warns_alone && release.patch.is_some();
        has_warned |= is_warning;
        context.report(
            if is_warning { Warning } else { Note },
            format!(
                "kernel {} has a known fault with ROCm {release}",
                context.kernel().unwrap_or_default()
            ),
            row.advice(),
            [kernel, context.release_clue()].into_iter().chain(hang.clone()),
        );
    }
    let Some(dkms) = context.dkms() else { return };
    let build = super::dkms_broken::failed_builds(context)
        .find_map(|failure| Some((failure.value.strip_prefix("the build failed for ")?, failure)));
    let (kernel, kernel_clue) = match (build, context.kernel()) {
        (Some((kernel, failure)), _) => (kernel, failure.into()),
        (None, Some(kernel)) => (kernel, system_field(key::KERNEL_VERSION)),
        (None, None) => return,
    };
    let Some(kernel) = FullVersion::parse(kernel) else { return };
    let Some((message, advice)) = outside_list(context, kernel.series, release) else { return };
    let failed_start = context.failed_start();
    let severity = match () {
        _ if failed_start.is_some() => Error,
        _ if build.is_some() => context.severity_of_lost_card(),
        _ if has_warned => return,
        _ if context.hang().is_some() => Warning,
        _ => Note,
    };
    let clues = [kernel_clue, context.release_clue(), dkms];
    context.report(severity, message, advice, clues.into_iter().chain(failed_start.or(hang)));
}

/// The message and the advice, if the kernel is beyond either end of AMD's list.
fn outside_list(
    context: &Context,
    kernel: Version,
    release: FullVersion,
) -> Option<(String, String)> {
    let rows = systems::listed_kernels(release);
    let own = rows.iter().find(|row| context.os().is_some_and(|os| row.is_for(os)));
    let newest = *rows.iter().flat_map(|row| &row.kernels).max()?;
    if kernel > newest {
        let listed = own.and_then(|row| row.kernels.last()).unwrap_or(&newest);
        let upgrade = systems::first_release_for(kernel)
            .map(|later| format!("move to ROCm {later} or later, "))
            .unwrap_or_default();
        return Some((
            format!(
                "kernel {kernel} is newer than any that ROCm {release} lists for its DKMS driver"
            ),
            format!(
                "Boot kernel {listed}, {upgrade}or remove amdgpu-dkms and use the kernel's own \
                 driver (`amdgpu-install --no-dkms`)."
            ),
        ));
    }
    let (os, oldest) = own.and_then(|row| Some((row.os, *row.kernels.first()?)))?;
    (kernel < oldest).then(|| {
        (
            format!("kernel {kernel} is older than any that ROCm {release} lists for {os}"),
            format!(
                "Install and boot kernel {oldest}, with its headers, so that DKMS builds for it."
            ),
        )
    })
}
