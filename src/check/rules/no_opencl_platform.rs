use super::prelude::*;
use super::run_failed::{INSTALL_THE_LIBRARY, missing_library};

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
        let (message, advice) = match context.machine.run(Tool::Clinfo).and_then(missing_library) {
            Some(library) => (
                format!("no OpenCL platform could be loaded, since {library} was not found"),
                INSTALL_THE_LIBRARY,
            ),
            None => (
                "no OpenCL platform is installed, or none could be loaded".to_owned(),
                "Install the OpenCL runtime of the GPU's vendor. On Linux, check that the files in \
                 /etc/OpenCL/vendors name libraries that exist, and any `OCL_ICD_VENDORS` setting.",
            ),
        };
        context.report(
            if context.gpus_of(Tool::Rocminfo).next().is_some() { Warning } else { Error },
            message,
            advice,
            [Clue::Complaint(NoPlatform), Clue::Complaint(LibraryMissing)],
        );
    }
}
