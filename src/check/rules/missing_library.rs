//! The loader did not find a library that ROCm needs.

use super::prelude::*;

const ADVICE: &str = "Install the package that has this library. If the file is there, as in \
    /opt/rocm/lib, add its folder with `ldconfig` or `LD_LIBRARY_PATH`. After an upgrade, look for a \
    program left over from the old release.";

pub fn check(context: &mut Context) {
    let has_opencl_gpu = context.gpus_of(Tool::Clinfo).next().is_some();
    for (library, line) in context.missing_libraries() {
        // Another OpenCL driver may serve the GPU, and this one be left over.
        let (severity, message) = match library.contains("ocl") && has_opencl_gpu {
            true => (
                Note,
                text!("{library} was not found, which most programs can do without", library),
            ),
            false => (
                Error,
                text!("the loader did not find {library}", library = Argument::Quote.of(library)),
            ),
        };
        let same_line =
            context.machine.events().iter().filter(|it| it.get("library") == Some(library));
        let finding = context.report(severity, message, ADVICE, same_line.map(Clue::from));
        if line.is_from(Tool::Clinfo) || library.contains("ocl") {
            finding.explains = &[Symptom::NoOpencl];
        }
    }
}
