use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::NoOpenclPlatform,
    summary: "The OpenCL loader found no driver",
    explanation: "clinfo counts zero platforms, or stops with `clGetPlatformIDs(-1001)`. If a \
        `dlerror:` line names a library, the finding is `missing-library`.\n\n\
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
    let lacks_library = context.has_failed(Tool::Clinfo)
        && context.machine.run(Tool::Clinfo).and_then(super::missing_library::lacked_by).is_some();
    if context.complaint(NoPlatform).is_some() && !lacks_library {
        let run = context.in_which_run(Tool::Clinfo);
        context.report(
            if context.lists_amd_gpu() || !run.is_empty() { Warning } else { Error },
            format!("no OpenCL platform is installed, or none could be loaded{run}"),
            "Install the OpenCL runtime of the GPU's vendor. On Linux, check that the files in \
             /etc/OpenCL/vendors name libraries that exist, and any `OCL_ICD_VENDORS` setting.",
            [Clue::Complaint(NoPlatform), Clue::Complaint(LibraryMissing)],
        );
    }
}
