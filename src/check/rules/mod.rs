//! The rules that need code, one to a file. `data/rules.toml` explains each of them, and
//! `data/problems/` has those that need none.

mod apu_small_memory;
mod capacity_short;
mod card_counters;
mod clover_no_images;
mod compute_unit_mismatch;
mod container_devices;
mod dkms_broken;
mod dkms_on_apu;
mod driver_refused_gpu;
mod duplicate_host;
mod duplicate_platform;
mod ecc_errors;
mod expectation;
mod firmware_drift;
mod generic_name;
mod gpu_count_short;
mod gpu_hang;
mod gpu_hardware_error;
mod gpu_page_fault;
mod host_silent;
mod host_unreachable;
mod hsa_init_failed;
mod igpu_plus_dgpu;
mod kernel_unsupported;
mod kfd_permission;
mod kfd_unusable;
mod link_degraded;
mod lost_readings;
mod missing_kernels;
mod missing_library;
mod mixed_targets;
mod module_not_loaded;
mod no_fp64;
mod no_gpu_agent;
mod non_amd_host;
mod numa_memory_uneven;
mod nvidia_legacy;
mod opencl_build_broken;
mod opencl_cpu_only;
mod opencl_misses_gpu;
mod override_active;
mod partition_mode;
mod release_mismatch;
mod run_failed;
mod rusticl_not_enabled;
mod target_dropped;
mod target_unsupported;
mod unlike_peers;
mod virtual_machine;
mod wrong_driver;
mod wrong_framework_build;
mod wsl;

use super::context::Context;
use crate::known::RuleId::{self, *};
use Scope::*;

/// What every rule uses.
mod prelude {
    pub use crate::check::Severity::{Error, Note, Warning};
    pub use crate::check::context::{Context, field, is_overridden, sentences, system_field};
    pub use crate::check::requests::NextCommand;
    pub use crate::check::{Clue, Confidence, Finding, Severity};
    pub use crate::machine::Component;
    pub(crate) use crate::record::{
        Argument, Event, EventKind as Seen, Key, Lookup, Symptom, Text, ToText, Tool, Vendor, key,
        text,
    };
}

/// What a rule may read.
#[derive(PartialEq)]
pub enum Scope {
    /// Only what equal machines share: the configuration and the events. The rule runs once for
    /// all of them, on a machine that has no name, addresses, exact sizes, counters or fleet.
    Configuration,
    Host,
}

type Check = fn(&mut Context);

pub const CHECKS: &[(RuleId, Scope, Check)] = &[
    (ApuSmallMemory, Host, apu_small_memory::check),
    (CapacityShort, Host, capacity_short::check),
    (CloverNoImages, Configuration, clover_no_images::check),
    (ComputeUnitMismatch, Configuration, compute_unit_mismatch::check),
    (ContainerDevices, Configuration, container_devices::check),
    (DkmsBroken, Configuration, dkms_broken::check),
    (DkmsOnApu, Configuration, dkms_on_apu::check),
    (DriverRefusedGpu, Configuration, driver_refused_gpu::check),
    (DuplicateHost, Host, duplicate_host::check),
    (DuplicatePlatform, Configuration, duplicate_platform::check),
    (EccErrors, Host, ecc_errors::check),
    (EccErrors, Host, card_counters::check_memory),
    (Expectation, Host, expectation::check),
    (FirmwareDrift, Configuration, firmware_drift::check),
    (GenericName, Configuration, generic_name::check),
    (GpuCountShort, Host, gpu_count_short::check),
    (GpuHang, Configuration, gpu_hang::check),
    (GpuHardwareError, Host, gpu_hardware_error::check),
    (GpuPageFault, Configuration, gpu_page_fault::check),
    (HostSilent, Host, host_silent::check),
    (HostUnreachable, Configuration, host_unreachable::check),
    (HsaInitFailed, Configuration, hsa_init_failed::check),
    (IgpuPlusDgpu, Configuration, igpu_plus_dgpu::check),
    (KernelUnsupported, Configuration, kernel_unsupported::check),
    (KfdPermission, Configuration, kfd_permission::check),
    (KfdUnusable, Configuration, kfd_unusable::check),
    (LinkDegraded, Host, link_degraded::check),
    (LinkDegraded, Host, card_counters::check_link),
    (MissingKernels, Configuration, missing_kernels::check),
    (MissingLibrary, Configuration, missing_library::check),
    (MixedTargets, Configuration, mixed_targets::check),
    (ModuleNotLoaded, Configuration, module_not_loaded::check),
    (NoFp64, Configuration, no_fp64::check),
    (NoGpuAgent, Configuration, no_gpu_agent::check),
    (NonAmdHost, Configuration, non_amd_host::check),
    (NumaMemoryUneven, Host, numa_memory_uneven::check),
    (NvidiaLegacy, Configuration, nvidia_legacy::check),
    (OpenclBuildBroken, Configuration, opencl_build_broken::check),
    (OpenclCpuOnly, Configuration, opencl_cpu_only::check),
    (OpenclMissesGpu, Host, opencl_misses_gpu::check),
    (OverrideActive, Configuration, override_active::check),
    (PartitionMode, Configuration, partition_mode::check),
    (ReleaseMismatch, Configuration, release_mismatch::check),
    (RunFailed, Host, run_failed::check),
    (RunFailed, Host, lost_readings::check_runs),
    (RusticlNotEnabled, Configuration, rusticl_not_enabled::check),
    (TargetDropped, Configuration, target_dropped::check),
    (TargetUnsupported, Configuration, target_unsupported::check),
    (UnlikePeers, Host, unlike_peers::check),
    (VirtualMachine, Configuration, virtual_machine::check),
    (WrongDriver, Configuration, wrong_driver::check),
    (WrongFrameworkBuild, Configuration, wrong_framework_build::check),
    (Wsl, Configuration, wsl::check),
];
