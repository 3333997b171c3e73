//! Single lines around a dump that say something of the host.

use serde::{Deserialize, Serialize};

use super::spelled_enum;

/// One line that says something of the host, such as a kernel message or a form's ROCm version.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Observation {
    /// The path as given, with `!/` before an archive's member.
    pub source: Option<String>,
    pub host: Option<String>,
    pub kind: ObservationKind,
    /// What was understood of the line. It holds no time, user, host or home folder, so a
    /// redacted report can quote it and a repeated event has the same value.
    pub value: String,
    /// The physical line, from 1.
    pub line: u32,
    pub basis: Basis,
    /// The line itself, without colour, quoting or a logger's prefix.
    #[serde(skip)]
    pub text: String,
}

impl Observation {
    /// Joins a kernel message to its card's address: `GPU reset begin at 0000:03:00.0`.
    pub const AT: &str = " at ";

    /// The value without the card's address.
    pub fn subject(&self) -> &str {
        self.value.split_once(Self::AT).map_or(&self.value, |(subject, _)| subject)
    }
}

spelled_enum! {
    /// Who says so.
    pub enum Basis {
        /// A program printed it.
        Printed = "printed",
        /// A person wrote it, as in an issue form.
        Stated = "stated",
    }
}

spelled_enum! {
    /// What an observation is about.
    pub enum ObservationKind {
        /// The installed release: `6.4.1`, or `7.13.0a20260318` for a nightly build.
        RocmVersion = "rocm-version",
        /// The release of an installed package that has no version in its name.
        RocmPackage = "rocm-package",
        /// A release that may be the one in use: a folder's, or one of several in a form.
        RocmHint = "rocm-hint",
        /// The running kernel: `6.8.0-51-generic`.
        KernelVersion = "kernel-version",
        /// The operating system: `Ubuntu 24.04.1`.
        Os = "os",
        /// A boot or module option that bears on amdgpu: `nomodeset`.
        KernelOption = "kernel-option",
        /// The host is a guest of this: `KVM`.
        Hypervisor = "hypervisor",
        /// The system is said to run under WSL.
        Wsl = "wsl",
        /// An issue form names a processor of the Ryzen AI series, which has a GPU of its own.
        RyzenAi = "ryzen-ai",
        /// Secure Boot is on.
        SecureBoot = "secure-boot",
        /// A row of `dkms status` for amdgpu: `added`, or `installed for KERNEL`.
        DkmsStatus = "dkms-status",
        /// The version of AMD's DKMS driver.
        DkmsDriver = "dkms-driver",
        /// Whose build DKMS speaks of: `amdgpu`, or `another module`.
        DkmsBuild = "dkms-build",
        /// DKMS could not build a module, which need not be amdgpu.
        DkmsFailed = "dkms-failed",
        /// Why amdgpu could not be loaded.
        ModuleRefused = "module-refused",
        /// A tool other than rocminfo says that amdgpu is not loaded.
        ModuleAbsent = "module-absent",
        /// The text has amdgpu's lines of a kernel log.
        KernelLog = "kernel-log",
        /// The ids of a card that amdgpu began to start.
        GpuProbed = "gpu-probed",
        /// The ids of a card that is ready for compute.
        GpuAdded = "gpu-added",
        /// The ids of a card that was skipped for lack of PCIe atomics.
        AtomicsRejected = "atomics-rejected",
        /// A card has no PCIe atomics, and starts all the same.
        AtomicsMissing = "atomics-missing",
        /// The runtime refused a kernel that needs PCIe atomics.
        HostcallRefused = "hostcall-refused",
        /// The name of a chip that the driver does not support for compute.
        ChipRefused = "chip-refused",
        /// A card was not added for compute, with no reason given.
        KfdFailed = "kfd-failed",
        /// amdgpu gave up on a card.
        GpuInitFailed = "gpu-init-failed",
        /// Some PCI device found no address space.
        BarUnassigned = "bar-unassigned",
        /// A firmware file that could not be loaded. Some are optional.
        FirmwareMissing = "firmware-missing",
        /// The step at which a card's start failed.
        InitStepFailed = "init-step-failed",
        /// A harmless line that is often blamed.
        SmuMismatch = "smu-mismatch",
        /// The version of the scheduler's firmware: `0x83`.
        MesFirmware = "mes-firmware",
        /// The date of the linux-firmware package: `20251125`.
        FirmwarePackage = "firmware-package",
        /// A GPU touched an address that is not mapped.
        PageFault = "page-fault",
        /// A job or a queue did not end.
        GpuHang = "gpu-hang",
        /// The driver reset a GPU.
        GpuReset = "gpu-reset",
        /// A card left the bus, overheated, or had an uncorrectable error.
        HardwareError = "hardware-error",
        /// An error of NVIDIA's driver: `Xid 79`.
        Xid = "xid",
        /// The branch of NVIDIA's driver that a card needs: `470`.
        LegacyDriver = "legacy-driver",
        /// A library has no code for the GPU.
        NoCode = "no-code",
        /// A program found no GPU.
        NoDevice = "no-device",
        /// An allocation on the GPU failed.
        OutOfMemory = "out-of-memory",
        /// A call to HIP or CUDA failed in a way that names no cause: `unspecified launch failure`.
        GpuCallFailed = "gpu-call-failed",
        /// A program crashed.
        Segfault = "segfault",
        /// A library of ROCm that the loader did not find.
        LibraryMissing = "library-missing",
        /// A symbol that one library of ROCm needs, and that another lacks.
        SymbolMissing = "symbol-missing",
        /// A part of the C++ library that hipcc did not find.
        HeaderMissing = "header-missing",
        /// The compiler did not find ROCm's bitcode.
        DeviceLibraryMissing = "device-library-missing",
        /// What PyTorch was built for: `cu124`, `cpu` or `rocm6.4`.
        TorchBuild = "torch-build",
        /// A framework asked for NVIDIA's driver, or has no GPU support.
        CudaRequired = "cuda-required",
        /// An error that only the runtime for WSL prints.
        WslFailure = "wsl-failure",
        /// A result that was computed on the GPU.
        WorkRan = "work-ran",
        /// A program was not allowed to open /dev/kfd.
        KfdDenied = "kfd-denied",
        /// The group that owns /dev/kfd.
        KfdGroup = "kfd-group",
        /// The group that an account is in, although it was not allowed to open /dev/kfd.
        InGroup = "in-group",
        /// rocminfo was run under sudo.
        RanAsRoot = "ran-as-root",
        /// A value of `HSA_OVERRIDE_GFX_VERSION` in a command or the environment.
        Override = "override",
        /// The command that started a container, with only its options for devices.
        ContainerRun = "container-run",
        /// A post of a thread begins. Its authors are numbered: `author 2`.
        Post = "post",
    }
}
