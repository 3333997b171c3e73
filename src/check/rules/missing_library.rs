//! The loader did not find a library that ROCm needs.

use super::prelude::*;
use crate::record::group_by;

const ADVICE: &str = "Install the package that has this library. If the file is there, as in \
    /opt/rocm/lib, add its folder with `ldconfig` or `LD_LIBRARY_PATH`. After an upgrade, look for a \
    program left over from the old release.";

pub fn check(context: &mut Context) {
    let has_opencl_gpu = context.gpus_of(Tool::Clinfo).next().is_some();
    // Another OpenCL driver may serve the GPU, and this one be left over.
    let is_spare = |library: &str| library.contains("ocl") && has_opencl_gpu;
    for alike in group_by(context.missing_libraries(), |(library, _)| is_spare(library)) {
        let (first, line) = alike[0];
        let library = match (Argument::Quote.of(first), alike.len() - 1) {
            (library, 0) => library,
            (library, more) => text!("{library} and {more} more", library, more),
        };
        let (severity, message) = match is_spare(first) {
            true => (
                Note,
                text!("{library} was not found, which most programs can do without", library),
            ),
            false => (Error, text!("the loader did not find {library}", library)),
        };
        let is_of_these =
            |it: &&Event| alike.iter().any(|(name, _)| it.get("library") == Some(name));
        let lines = context.machine.events().iter().filter(is_of_these);
        let finding = context.report(severity, message, ADVICE, lines.map(Clue::from));
        if line.is_from(Tool::Clinfo) || first.contains("ocl") {
            finding.explains = &[Symptom::NoOpencl];
        }
    }
}
