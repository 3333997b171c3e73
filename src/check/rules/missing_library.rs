use super::prelude::*;
use crate::record::Status;

pub const RULE: Rule = Rule {
    id: RuleId::MissingLibrary,
    summary: "A library or header that ROCm needs was not found",
    explanation: "The loader could not open a library of ROCm, or one that rocminfo or clinfo \
        needs. Or the compiler found no `cmath`, or no device library.\n\n\
        `libhsa-amd-aqlprofile64.so` is a note, since tools go on without it. So is an OpenCL \
        driver that is left over beside one that works.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/3081",
        "https://github.com/ROCm/legacy-rocm-build/issues/3660",
    ],
    caused_by: &[],
    check,
};

const INSTALL_THE_LIBRARY: &str = "Install the package that has this library. If the file is \
    there, as in /opt/rocm/lib, add its folder with `ldconfig` or `LD_LIBRARY_PATH`. After an \
    upgrade, look for a program left over from the old release.";

fn check(context: &mut Context) {
    let has_opencl_gpu = context.gpus_of(Tool::Clinfo).next().is_some();
    for (library, clue) in libraries(context) {
        if super::release_mismatch::other_major(context, library).is_some() {
            continue;
        }
        let is_spare = library.contains("aqlprofile") || library.contains("ocl") && has_opencl_gpu;
        let (severity, message) = match is_spare {
            true => (Note, format!("{library} was not found, which most programs can do without")),
            false => (Error, format!("the loader did not find {library}")),
        };
        context.report(severity, message, INSTALL_THE_LIBRARY, [clue]);
    }
    if let Some(header) = context.event(Seen::HeaderMissing) {
        context.report(
            Error,
            format!("the compiler did not find the C++ library ({})", header.value),
            "clang uses the newest GCC that is installed. Install that version's C++ library, as \
             with `libstdc++-12-dev`; `ls /usr/lib/gcc/*` shows the number.",
            [header.into()],
        );
    }
    if let Some(error) = context.event(Seen::DeviceLibraryMissing) {
        context.report(
            Error,
            "the compiler did not find ROCm's device library",
            "Unset `ROCM_PATH`, or set it to the folder that holds ROCm's bin and lib. If there is \
             no amdgcn/bitcode below it, install rocm-device-libs.",
            [error.into()],
        );
    }
}

/// The libraries of ROCm that any program lacked, and any that a failed tool lacked.
pub(super) fn libraries<'a>(context: &Context<'a>) -> Vec<(&'a str, Clue)> {
    let events = context.events(Seen::LibraryMissing).map(|event| (&*event.value, event.into()));
    let failed =
        context.machine.configuration.runs.iter().filter(|run| run.status == Status::Failed);
    let of_tools = failed.filter_map(lacked_by).map(|name| (name, Clue::Complaint(LibraryMissing)));
    events.chain(of_tools).collect()
}

/// The library in `...: libhsakmt.so.1: cannot open shared object file: No such file ...`.
pub(super) fn lacked_by(run: &crate::machine::Run) -> Option<&str> {
    run.complaints.iter().find_map(|(_, message)| {
        let (before, _) = message.split_once(": cannot open shared object file")?;
        before.rsplit([' ', '/']).next().filter(|library| !library.contains("aqlprofile"))
    })
}
