//! The ids of findings. Each names the problem, never the cure, and scripts depend on its spelling.

use crate::record::spelled_enum;

spelled_enum! {
    pub enum RuleId {
        ApuSmallMemory = "apu-small-memory",
        CloverNoImages = "clover-no-images",
        ComputeUnitMismatch = "compute-unit-mismatch",
        DuplicatePlatform = "duplicate-platform",
        Expectation = "expectation",
        FirmwareDrift = "firmware-drift",
        GenericName = "generic-name",
        GpuCountShort = "gpu-count-short",
        HostUnreachable = "host-unreachable",
        HsaInitFailed = "hsa-init-failed",
        IgpuPlusDgpu = "igpu-plus-dgpu",
        KfdPermission = "kfd-permission",
        KfdUnusable = "kfd-unusable",
        MixedTargets = "mixed-targets",
        ModuleNotLoaded = "module-not-loaded",
        NoFp64 = "no-fp64",
        NoGpuAgent = "no-gpu-agent",
        NoOpenclPlatform = "no-opencl-platform",
        NonAmdHost = "non-amd-host",
        NumaMemoryUneven = "numa-memory-uneven",
        NvidiaLegacy = "nvidia-legacy",
        OpenclBuildBroken = "opencl-build-broken",
        OpenclCpuOnly = "opencl-cpu-only",
        OpenclMissesGpu = "opencl-misses-gpu",
        OverrideActive = "override-active",
        PartitionMode = "partition-mode",
        RunFailed = "run-failed",
        RusticlNotEnabled = "rusticl-not-enabled",
        StackMismatch = "stack-mismatch",
        TargetDropped = "target-dropped",
        TargetUnsupported = "target-unsupported",
        Wsl = "wsl",
        XnackMode = "xnack-mode",
    }
}
