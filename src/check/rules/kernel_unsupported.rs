//! The kernel does not suit the ROCm release.

use super::prelude::*;
use crate::hardware::{FullVersion, Version, systems};

pub fn check(context: &mut Context) {
    let Some(release) = context.release().filter(|_| context.wsl().is_none()) else { return };
    let hang = context.hang_or_page_fault().map(Clue::from);
    let Some(dkms) = context.dkms() else { return };
    let build = context.failed_builds().find_map(|failure| Some((failure.get("kernel")?, failure)));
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
        _ if context.failed_builds().next().is_some() => context.severity_of_lost_card(),
        _ if context.hang().is_some() => Warning,
        _ => Note,
    };
    let clues = [kernel_clue, context.release_clue(), dkms];
    context.report(
        severity,
        message,
        advice,
        clues
            .into_iter()
            .chain(failed_start.or(hang))
            .chain(context.failed_builds().take(1).map(Clue::from)),
    );
}

/// The message and the advice, if the kernel is beyond either end of AMD's list.
fn outside_list(context: &Context, kernel: Version, release: FullVersion) -> Option<(Text, Text)> {
    let rows = systems::listed_kernels(release);
    let own = rows.iter().find(|row| context.os().is_some_and(|os| row.is_for(os)));
    let newest = *rows.iter().flat_map(|row| &row.kernels).max()?;
    if kernel > newest {
        let listed = own.and_then(|row| row.kernels.last()).unwrap_or(&newest);
        let upgrade = systems::first_release_for(kernel)
            .map(|later| text!("move to ROCm {later} or later, ", later))
            .unwrap_or_default();
        return Some((
            text!(
                "kernel {kernel} is newer than any that ROCm {release} lists for its DKMS driver",
                kernel,
                release
            ),
            text!(
                "Boot kernel {listed}, {upgrade}or remove amdgpu-dkms and use the kernel's own \
                 driver (`amdgpu-install --no-dkms`).",
                listed,
                upgrade
            ),
        ));
    }
    let (os, oldest) = own.and_then(|row| Some((row.os, *row.kernels.first()?)))?;
    (kernel < oldest).then(|| {
        (
            text!(
                "kernel {kernel} is older than any that ROCm {release} lists for {os}",
                kernel,
                release,
                os
            ),
            text!(
                "Install and boot kernel {oldest}, with its headers, so that DKMS builds for it.",
                oldest
            ),
        )
    })
}
