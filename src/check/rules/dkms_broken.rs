use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::DkmsBroken,
    summary: "The DKMS driver did not build, or does not load",
    explanation: "DKMS failed to build amdgpu, or the module does not fit the running kernel, \
        as with `Unknown symbol`.\n\n\
        It is a warning when a GPU is listed, since the kernel's own driver may have taken \
        over. A status of `added`, or rows for other kernels only, counts only beside a failed \
        start. No row at all is no fault.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/3608",
        "https://github.com/ROCm/legacy-rocm-build/issues/1414",
    ],
    caused_by: &[RuleId::KernelUnsupported, RuleId::Wsl],
    check,
};

const REBUILD: &str = "Install the headers of the running kernel, purge the packages and \
    /var/lib/dkms folders of older releases, and install amdgpu-dkms again.";

fn check(context: &mut Context) {
    let severity = context.severity_of_lost_card();
    let refusals = context.events(Seen::ModuleRefused);
    let refusals = refusals.filter(|refusal| !refusal.value.to_lowercase().contains("key "));
    if let Some(failure) = failed_builds(context).next() {
        let advice = if failure.value.contains("missing") {
            REBUILD.to_owned()
        } else {
            format!("The first error in make.log, under /var/lib/dkms/amdgpu, says why. {REBUILD}")
        };
        let message = format!("AMD's DKMS driver is broken: {}", failure.value);
        context.report(severity, message, advice, failed_builds(context).map(Clue::from));
    } else if let Some(refusal) = refusals.clone().max_by_key(|refusal| refusal.value.len()) {
        let lacks_package = refusals.clone().any(|refusal| {
            refusal.value.contains("amd_iommu_") || refusal.value.ends_with("not found")
        });
        let advice = if lacks_package {
            "Install the kernel's further modules, on Ubuntu with `sudo apt install \
             linux-modules-extra-$(uname -r)`, and then amdgpu-dkms again."
        } else {
            REBUILD
        };
        let message = format!("the amdgpu module does not load: {}", refusal.value);
        context.report(severity, message, advice, refusals.map(Clue::from));
    } else if let Some(status) = context.event(Seen::DkmsStatus)
        && let Some(failed_start) = context.failed_start()
        && installed_module(context).is_none()
    {
        let clues = [status.into(), system_field(key::KERNEL_VERSION), failed_start];
        context.report(
            Error,
            "DKMS has not installed amdgpu for the running kernel",
            REBUILD,
            clues,
        );
    }
}

/// DKMS's errors, unless the text shows that they are about another module.
pub(super) fn failed_builds<'a>(
    context: &Context<'a>,
) -> impl Iterator<Item = &'a Event> + use<'a> {
    let mut builds = context.events(Seen::DkmsBuild).peekable();
    let is_amdgpu = builds.peek().is_none() || builds.any(|build| build.value == "amdgpu");
    context.events(Seen::DkmsFailed).filter(move |error| is_amdgpu || error.value.contains("-dkms"))
}

/// The row of `dkms status` that has amdgpu installed for the kernel that runs, or may run.
pub(super) fn installed_module<'a>(context: &Context<'a>) -> Option<&'a Event> {
    context.events(Seen::DkmsStatus).find(|row| {
        let kernel = row.value.strip_prefix("installed for ");
        kernel.is_some_and(|kernel| kernel.starts_with(context.kernel().unwrap_or_default()))
    })
}
