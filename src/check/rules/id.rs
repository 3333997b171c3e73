//! The ids of findings. Each names the problem, never the cure, and scripts depend on its spelling.

use crate::record::spelled_enum;

spelled_enum! {
    pub enum RuleId {
        ApuSmallMemory = "apu-small-memory",
        CapacityShort = "capacity-short",
        CloverNoImages = "clover-no-images",
        ComputeUnitMismatch = "compute-unit-mismatch",
        ContainerDevices = "container-devices",
        DkmsBroken = "dkms-broken",
        DkmsOnApu = "dkms-on-apu",
        DriverRefusedGpu = "driver-refused-gpu",
        DuplicateHost = "duplicate-host",
        DuplicatePlatform = "duplicate-platform",
        EccErrors = "ecc-errors",
        Expectation = "expectation",
        FirmwareBad = "firmware-bad",
        FirmwareDrift = "firmware-drift",
        GenericName = "generic-name",
        GpuCountShort = "gpu-count-short",
        GpuHang = "gpu-hang",
        GpuHardwareError = "gpu-hardware-error",
        GpuPageFault = "gpu-page-fault",
        HostSilent = "host-silent",
        HostUnreachable = "host-unreachable",
        HsaInitFailed = "hsa-init-failed",
        IgpuPlusDgpu = "igpu-plus-dgpu",
        KernelUnsupported = "kernel-unsupported",
        KfdPermission = "kfd-permission",
        KfdUnusable = "kfd-unusable",
        LinkDegraded = "link-degraded",
        MissingKernels = "missing-kernels",
        MissingLibrary = "missing-library",
        MixedTargets = "mixed-targets",
        ModuleNotLoaded = "module-not-loaded",
        NoFp64 = "no-fp64",
        NoGpuAgent = "no-gpu-agent",
        NoOpenclPlatform = "no-opencl-platform",
        NonAmdHost = "non-amd-host",
        NumaMemoryUneven = "numa-memory-uneven",
        NvidiaDriverTooNew = "nvidia-driver-too-new",
        NvidiaLegacy = "nvidia-legacy",
        OpenclBuildBroken = "opencl-build-broken",
        OpenclCpuOnly = "opencl-cpu-only",
        OpenclMissesGpu = "opencl-misses-gpu",
        OverrideActive = "override-active",
        PartitionMode = "partition-mode",
        PcieAtomics = "pcie-atomics",
        ReleaseMismatch = "release-mismatch",
        RunFailed = "run-failed",
        RusticlNotEnabled = "rusticl-not-enabled",
        SecureBoot = "secure-boot",
        StackMismatch = "stack-mismatch",
        TargetDropped = "target-dropped",
        TargetUnsupported = "target-unsupported",
        UnlikePeers = "unlike-peers",
        VirtualMachine = "virtual-machine",
        WrongDriver = "wrong-driver",
        WrongFrameworkBuild = "wrong-framework-build",
        Wsl = "wsl",
        XnackMode = "xnack-mode",
    }
}

impl RuleId {
    /// Whether it says that hardware is lost or failing, which is a case for the vendor.
    pub fn is_about_hardware(self) -> bool {
        matches!(
            self,
            Self::GpuCountShort
                | Self::CapacityShort
                | Self::GpuHardwareError
                | Self::EccErrors
                | Self::LinkDegraded
        )
    }
}
