//! The ways in which a machine is seen to fail, and which of them follow from which.

use super::spelled_enum;

spelled_enum! {
    /// Each comes before all that follow from it.
    pub enum Symptom {
        /// The driver could not be built or loaded.
        ModuleFailure = "module-failure",
        NoModule = "no-module",
        /// The driver lacks a firmware file that a card needs.
        NoFirmware = "no-firmware",
        /// The driver gave up on a card.
        FailedProbe = "failed-probe",
        /// /dev/kfd does not open.
        NoKfd = "no-kfd",
        /// The HSA runtime does not start.
        NoRuntime = "no-runtime",
        /// The runtime starts, and lists no GPU.
        NoGpu = "no-gpu",
        NoLibrary = "no-library",
        /// AMD's OpenCL platform lacks a GPU, or there is no platform.
        NoOpencl = "no-opencl",
        /// OpenCL has only CPUs.
        NoOpenclGpu = "no-opencl-gpu",
        /// One tool lists a card that another lacks.
        CardMissing = "card-missing",
        /// A program finds no GPU.
        NoDevice = "no-device",
        NoCode = "no-code",
        OutOfMemory = "out-of-memory",
        PageFault = "page-fault",
        Hang = "hang",
        /// The GPU's driver logs an error.
        DriverTrouble = "driver-trouble",
        /// A package manager stops.
        Install = "install",
        /// A compiler or a linker stops.
        Build = "build",
        /// A program crashes, or a call to the GPU fails.
        Crash = "crash",
        /// A program ends with any other error.
        ProgramError = "program-error",
        /// rocminfo, clinfo or one of their companions fails.
        ToolFailure = "tool-failure",
    }
}

impl Symptom {
    fn effects(self) -> &'static [Self] {
        use Symptom::*;
        match self {
            ModuleFailure => &[NoModule, Install],
            NoModule | NoFirmware => &[FailedProbe],
            FailedProbe => &[NoKfd, DriverTrouble],
            NoKfd => &[NoRuntime],
            NoRuntime => &[NoGpu],
            NoGpu => &[NoOpencl, NoDevice],
            NoOpencl => &[NoOpenclGpu, CardMissing, Crash],
            PageFault => &[Hang],
            Hang => &[DriverTrouble, Crash],
            NoDevice | NoLibrary | NoCode | OutOfMemory | NoOpenclGpu => &[Crash],
            Install => &[Build],
            Build | Crash => &[ProgramError],
            CardMissing | DriverTrouble | ProgramError | ToolFailure => &[],
        }
    }

    /// Whether this symptom brings the other about, as a missing module does a missing GPU.
    pub fn leads_to(self, other: Self) -> bool {
        self.effects().iter().any(|effect| *effect == other || effect.leads_to(other))
    }
}
