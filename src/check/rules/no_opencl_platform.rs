use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::NoOpenclPlatform,
    summary: "The OpenCL loader found no driver",
    explanation: "clinfo counts zero platforms, or stops with `clGetPlatformIDs(-1001)`. A \
        `dlerror:` line, if there is one, names the missing library.\n\n\
        Where rocminfo shows a working GPU this is only a warning, since the host may need nothing \
        but HIP. clinfo may also have run in a sandbox that the application does not use.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1324",
        "https://github.com/KhronosGroup/OpenCL-Guide/issues/33",
    ],
    caused_by: &[RuleId::ModuleNotLoaded, RuleId::KfdPermission, RuleId::KfdUnusable],
    check,
};

fn check(context: &mut Context) {
    if context.complaint(NoPlatform).is_some() {
        context.report(
            if context.gpus_of(Tool::Rocminfo).next().is_some() { Warning } else { Error },
            "no OpenCL platform is installed, or none could be loaded",
            "Install the OpenCL runtime of the GPU's vendor. Check that the files in \
             /etc/OpenCL/vendors name libraries that exist, and any `OCL_ICD_VENDORS` setting.",
            [Clue::Complaint(NoPlatform), Clue::Complaint(LibraryMissing)],
        );
    }
}
