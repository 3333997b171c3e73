//! The DKMS driver did not build, or does not load.

use super::prelude::*;

const REBUILD: &str = "Install the headers of the running kernel, purge the packages and \
    /var/lib/dkms folders of older releases, and install amdgpu-dkms again.";

pub fn check(context: &mut Context) {
    let severity = context.severity_of_lost_card();
    let refusals =
        context.events(Seen::ModulePackageMissing).chain(context.events(Seen::ModuleRefused));
    if let Some(failure) = context.failed_builds().next() {
        let advice = sentences([
            (
                failure.kind != Seen::DkmsIncomplete,
                "The first error in make.log, under /var/lib/dkms/amdgpu, says why.",
            ),
            (true, REBUILD),
        ]);
        let message = text!("AMD's DKMS driver is broken: {what}", what = failure.value);
        context.report(severity, message, advice, context.failed_builds().map(Clue::from));
    } else if let Some(refusal) = refusals.clone().max_by_key(|refusal| refusal.value.len()) {
        let advice = match context.event(Seen::ModulePackageMissing) {
            Some(_) => {
                "Install the kernel's further modules, on Ubuntu with `sudo apt install \
                 linux-modules-extra-$(uname -r)`, and then amdgpu-dkms again."
            }
            None => REBUILD,
        };
        let message = text!("the amdgpu module does not load: {what}", what = refusal.value);
        context.report(severity, message, advice, refusals.map(Clue::from));
    } else if let Some(status) = context.first_of(&[Seen::DkmsStatus, Seen::DkmsInstalled])
        && context.installed_module().is_none()
    {
        let failed_start = context.failed_start();
        let was_never_built = context.event(Seen::DkmsInstalled).is_none()
            && context.machine.reports_a_problem()
            && !context.machine.lists_amd_gpu();
        if failed_start.is_some() || was_never_built {
            let clues = [status.into(), system_field(key::KERNEL_VERSION)];
            let message = "DKMS has not installed amdgpu for the running kernel";
            let finding =
                context.report(Error, message, REBUILD, clues.into_iter().chain(failed_start));
            finding.confidence = Confidence::Likely;
        }
    }
}
