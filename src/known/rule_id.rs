//! The ids of findings. Each names the problem, never the cure, and scripts depend on its spelling.

use crate::record::spelled_enum;

spelled_enum! {
    /// In the order of `data/rules.toml`.
    pub enum RuleId {
        Wsl = "wsl",
        ContainerDevices = "container-devices",
        SecureBoot = "secure-boot",
        WrongDriver = "wrong-driver",
        PcieAtomics = "pcie-atomics",
        DriverRefusedGpu = "driver-refused-gpu",
        GpuHardwareError = "gpu-hardware-error",
        NvidiaDriverTooNew = "nvidia-driver-too-new",
        PackageRepository = "package-repository",
        PackageConflict = "package-conflict",
        SystemUnsupported = "system-unsupported",
        MissingPrerequisite = "missing-prerequisite",
        GraphicsStackMixed = "graphics-stack-mixed",
        PythonPackages = "python-packages",
        WrongPath = "wrong-path",
        KnownBug = "known-bug",
        OverrideActive = "override-active",
        FirmwareBad = "firmware-bad",
        KernelUnsupported = "kernel-unsupported",
        DkmsBroken = "dkms-broken",
        KfdPermission = "kfd-permission",
        DkmsOnApu = "dkms-on-apu",
        StackMismatch = "stack-mismatch",
        WrongFrameworkBuild = "wrong-framework-build",
        ReleaseMismatch = "release-mismatch",
        MissingLibrary = "missing-library",
        IgpuPlusDgpu = "igpu-plus-dgpu",
        MissingKernels = "missing-kernels",
        TargetUnsupported = "target-unsupported",
        TargetDropped = "target-dropped",
        ApuSmallMemory = "apu-small-memory",
        VirtualMachine = "virtual-machine",
        GpuAsleep = "gpu-asleep",
        ModuleNotLoaded = "module-not-loaded",
        KfdUnusable = "kfd-unusable",
        HsaInitFailed = "hsa-init-failed",
        NoGpuAgent = "no-gpu-agent",
        OpenclMissesGpu = "opencl-misses-gpu",
        NoOpenclPlatform = "no-opencl-platform",
        GpuPageFault = "gpu-page-fault",
        GpuHang = "gpu-hang",
        CloverNoImages = "clover-no-images",
        DuplicatePlatform = "duplicate-platform",
        OpenclCpuOnly = "opencl-cpu-only",
        RusticlNotEnabled = "rusticl-not-enabled",
        OpenclBuildBroken = "opencl-build-broken",
        NvidiaLegacy = "nvidia-legacy",
        GpuCountShort = "gpu-count-short",
        EccErrors = "ecc-errors",
        CapacityShort = "capacity-short",
        LinkDegraded = "link-degraded",
        FaultRecurs = "fault-recurs",
        SiteMessage = "site-message",
        Expectation = "expectation",
        DuplicateHost = "duplicate-host",
        HostSilent = "host-silent",
        MixedTargets = "mixed-targets",
        NoFp64 = "no-fp64",
        NonAmdHost = "non-amd-host",
        XnackMode = "xnack-mode",
        FirmwareDrift = "firmware-drift",
        PartitionMode = "partition-mode",
        ComputeUnitMismatch = "compute-unit-mismatch",
        GenericName = "generic-name",
        NumaMemoryUneven = "numa-memory-uneven",
        UnlikePeers = "unlike-peers",
        HostUnreachable = "host-unreachable",
        RunFailed = "run-failed",
        UnexplainedFailure = "unexplained-failure",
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
