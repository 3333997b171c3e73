//! What events are about. `data/messages/` has the lines of each kind.

use super::{Symptom, spelled_enum};

/// What an event says of a machine's health.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventClass {
    Fact,
    /// It looks alarming, and proves nothing alone.
    Harmless,
    Failure(Symptom),
}

/// Defines the kinds in groups, so that none can be added without a class.
macro_rules! event_kinds {
    ($($class:expr => { $($(#[$doc:meta])* $kind:ident = $text:literal,)+ })+) => {
        spelled_enum! {
            pub enum EventKind { $($($(#[$doc])* $kind = $text,)+)+ }
        }

        impl EventKind {
            pub fn class(self) -> EventClass {
                use EventClass::*;
                match self { $($(Self::$kind)|+ => $class,)+ }
            }
        }
    };
}

event_kinds! {
    Fact => {
        /// The installed release: `6.4.1`, or `7.13.0a20260318` for a nightly build.
        RocmVersion = "rocm-version",
        /// The release of an installed package that has no version in its name.
        RocmPackage = "rocm-package",
        /// A release that may be the one in use: a folder's, or one of several in a form.
        RocmHint = "rocm-hint",
        KernelVersion = "kernel-version",
        Os = "os",
        /// A system that a path or a sentence points to.
        OsHint = "os-hint",
        /// A kernel that a sentence speaks of.
        KernelHint = "kernel-hint",
        /// A GPU that a person or a program's banner names, by `product`, `target` or both.
        GpuNamed = "gpu-named",
        /// A GPU that a sentence speaks of, which need not be the author's.
        GpuMentioned = "gpu-mentioned",
        /// A person names a processor that has a GPU of its own, with that GPU's `target`.
        ApuNamed = "apu-named",
        /// A boot or module option that bears on amdgpu: `amdttm.pages_limit=1024`.
        KernelOption = "kernel-option",
        /// An option that switches the driver off: `nomodeset`.
        DriverDisabled = "driver-disabled",
        DriverBlacklisted = "driver-blacklisted",
        /// The host is a guest of this: `KVM`.
        Hypervisor = "hypervisor",
        Wsl = "wsl",
        SecureBoot = "secure-boot",
        /// A row of `dkms status` that has amdgpu installed for a `kernel`.
        DkmsInstalled = "dkms-installed",
        /// Any other row of `dkms status` for amdgpu.
        DkmsStatus = "dkms-status",
        /// The version of AMD's DKMS driver.
        DkmsDriver = "dkms-driver",
        /// DKMS is building amdgpu, or is asked to.
        DkmsBuild = "dkms-build",
        OtherDkmsBuild = "other-dkms-build",
        /// The text has amdgpu's lines of a kernel log.
        KernelLog = "kernel-log",
        /// The text has lines of NVIDIA's driver, or of software that found it.
        NvidiaDriver = "nvidia-driver",
        /// The kernel's first line after a boot, or `uptime -s` with the local time when it `booted`.
        Boot = "boot",
        /// amdgpu began to start a card with this `chip`.
        GpuProbed = "gpu-probed",
        /// A card with this `chip` is ready for compute.
        GpuAdded = "gpu-added",
        /// The version of the scheduler's firmware: `0x83`.
        MesFirmware = "mes-firmware",
        /// The date of the linux-firmware package: `20251125`.
        FirmwarePackage = "firmware-package",
        /// What PyTorch was built for: `cu124` or `cpu`, or `rocm6.4` with its `release`.
        TorchBuild = "torch-build",
        /// An installed wheel that holds code for one `target` or one `family` of them.
        DeviceWheel = "device-wheel",
        /// The text shows that Python is in use.
        Python = "python",
        /// A result that was computed on the GPU.
        WorkRan = "work-ran",
        /// The `group` that owns /dev/kfd.
        KfdGroup = "kfd-group",
        /// The `group` that an account is in, although it was not allowed to open /dev/kfd.
        InGroup = "in-group",
        /// rocminfo was run under sudo.
        RanAsRoot = "ran-as-root",
        /// A value of `HSA_OVERRIDE_GFX_VERSION` in a command or the environment.
        Override = "override",
        /// A container was started by an `engine`, with these `devices`.
        ContainerRun = "container-run",
        /// A line that a row of `data/problems/` looks for.
        Sign = "sign",
        /// A report's finding that rests on what the report lacks, such as the host's past.
        ReportedFinding = "reported-finding",
        /// A person wrote the text, in an issue form or in prose.
        Ticket = "ticket",
        /// The title asks for a feature or for documentation.
        Request = "request",
        /// The text speaks of a GPU or its software.
        AboutGpus = "about-gpus",
        /// A post of a thread begins. Its authors are numbered: `author 2`.
        Post = "post",
        /// An unknown line with a word such as `cannot`, which may or may not tell of a failure.
        Alarm = "alarm",
        /// The text has more different messages of one sort than are kept.
        Overflow = "overflow",
    }
    Harmless => {
        /// No rule needs to tell it from other harmless lines.
        Noise = "noise",
        /// A card has no PCIe atomics, and starts all the same.
        AtomicsMissing = "atomics-missing",
        /// Some PCI device found no address space.
        BarUnassigned = "bar-unassigned",
        /// A firmware `file` could not be loaded. Some are optional.
        FirmwareMissing = "firmware-missing",
        /// A PCIe port had an error, which matters only if a GPU is behind it.
        PortError = "port-error",
        SmuMismatch = "smu-mismatch",
        NameTableMissing = "name-table-missing",
        /// A tool lacks a `library` that is not ROCm's.
        ToolLibraryMissing = "tool-library-missing",
        /// rocminfo could not look up a `group`.
        GroupUnknown = "group-unknown",
        /// AMD's clinfo says with an error that a platform has no device.
        PlatformEmpty = "platform-empty",
    }
    Failure(Symptom::ModuleFailure) => {
        /// The kernel refuses the signature of amdgpu.
        ModuleUnsigned = "module-unsigned",
        /// amdgpu, or a module that it needs, is in a package that is not installed.
        ModulePackageMissing = "module-package-missing",
        ModuleRefused = "module-refused",
        /// DKMS could not build some module for a `kernel`.
        DkmsFailed = "dkms-failed",
        /// DKMS lacks the kernel's headers, or a file of its own.
        DkmsIncomplete = "dkms-incomplete",
        /// The package of AMD's DKMS driver did not install.
        DkmsNotInstalled = "dkms-not-installed",
    }
    Failure(Symptom::NoModule) => {
        ModuleAbsent = "module-absent",
    }
    Failure(Symptom::NoKfd) => {
        KfdDenied = "kfd-denied",
        /// rocminfo says that the account is not in the `group` that owns /dev/kfd.
        NotInGroup = "not-in-group",
        /// /dev/kfd did not open, for a `reason` other than permissions.
        KfdUnusable = "kfd-unusable",
    }
    Failure(Symptom::NoRuntime) => {
        HsaFailed = "hsa-failed",
        OverrideRefused = "override-refused",
        /// The runtime finds the kernel driver too old.
        DriverTooOld = "driver-too-old",
        /// The runtime does not know a GPU.
        GpuUnknown = "gpu-unknown",
        WslRefusedGpu = "wsl-refused-gpu",
    }
    Failure(Symptom::NoOpencl) => {
        NoPlatform = "no-platform",
    }
    Failure(Symptom::NoDevice) => {
        NoDevice = "no-device",
        /// A framework asked for NVIDIA's driver, or has no GPU support.
        CudaRequired = "cuda-required",
    }
    Failure(Symptom::NoLibrary) => {
        /// The loader did not find a `library` of ROCm.
        LibraryMissing = "library-missing",
    }
    Failure(Symptom::NoCode) => {
        /// A library has no code for the GPU, whose `target` it may name.
        NoCode = "no-code",
    }
    Failure(Symptom::OutOfMemory) => {
        OutOfMemory = "out-of-memory",
    }
    Failure(Symptom::PageFault) => {
        /// A program was stopped because its GPU touched an address that is not mapped.
        PageFault = "page-fault",
        /// The kernel logged the same, or another fault of one program.
        ProgramFault = "program-fault",
    }
    Failure(Symptom::Hang) => {
        /// A job or a queue did not end.
        GpuHang = "gpu-hang",
        GpuReset = "gpu-reset",
    }
    Failure(Symptom::DriverTrouble) => {
        /// A fault of a card itself. Its action says how grave that is.
        HardwareError = "hardware-error",
        /// NVIDIA's driver did not get a card, since another driver has it.
        DriverTaken = "driver-taken",
        /// A card with this `chip` was skipped for lack of PCIe atomics.
        AtomicsRejected = "atomics-rejected",
        /// The driver does not support a chip for compute.
        ChipRefused = "chip-refused",
        /// A card was not added for compute, with no reason given.
        KfdFailed = "kfd-failed",
        /// amdgpu gave up on a card.
        GpuInitFailed = "gpu-init-failed",
        /// The step at which a card's start failed.
        InitStepFailed = "init-step-failed",
        /// The branch of NVIDIA's driver that a card needs: `470`.
        LegacyDriver = "legacy-driver",
        UnknownDriverError = "unknown-driver-error",
    }
    Failure(Symptom::Install) => {
        UnknownInstallError = "unknown-install-error",
    }
    Failure(Symptom::Build) => {
        UnknownBuildError = "unknown-build-error",
    }
    Failure(Symptom::Crash) => {
        /// A call to HIP or CUDA failed in a way that names no cause: `unspecified launch failure`.
        GpuCallFailed = "gpu-call-failed",
        Segfault = "segfault",
        /// A status code of HIP, HSA, OpenCL, CUDA or one of their libraries.
        UnknownStatus = "unknown-status",
        UnknownCrash = "unknown-crash",
    }
    Failure(Symptom::ProgramError) => {
        /// clinfo could not build its test kernel.
        TestKernelFailed = "test-kernel-failed",
        UnknownError = "unknown-error",
        /// The head of a traceback, which stands in for its last line where that is cut off.
        UnknownTraceback = "unknown-traceback",
    }
    Failure(Symptom::ToolFailure) => {
        ToolMissing = "tool-missing",
        ToolCrashed = "tool-crashed",
        /// Someone had to interrupt it.
        ToolHung = "tool-hung",
        /// amd-smi or nvidia-smi could not reach the driver or a GPU.
        SmiFailed = "smi-failed",
        ToolFailed = "tool-failed",
        Unreachable = "unreachable",
        TimedOut = "timed-out",
    }
}

impl EventKind {
    pub fn symptom(self) -> Option<Symptom> {
        if let EventClass::Failure(symptom) = self.class() { Some(symptom) } else { None }
    }

    /// Whether gpudb knows only the shape of such a line, and not the message.
    pub fn is_unknown(self) -> bool {
        use EventKind::*;
        matches!(
            self,
            UnknownDriverError
                | UnknownInstallError
                | UnknownBuildError
                | UnknownStatus
                | UnknownCrash
                | UnknownError
                | UnknownTraceback
                | Alarm
        )
    }
}
