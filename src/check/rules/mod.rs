//! The rules, one to a file. Each holds its own explanation, which `check --explain` prints and
//! docs/checks.md is generated from.

use super::context::Context;
use super::{Finding, Severity};
pub use id::RuleId;

/// What every rule uses.
mod prelude {
    pub use super::{Rule, RuleId};
    pub use crate::check::Severity::{Error, Note, Warning};
    pub use crate::check::context::{
        Context, NextCommand, field, is_overridden, sentences, system_field,
    };
    pub use crate::check::{Clue, Finding, Severity};
    pub use crate::machine::{Component, Event};
    pub use crate::record::DiagnosticCode::*;
    pub use crate::record::{Key, Lookup, ObservationKind as Seen, Tool, Vendor, key};
}

pub struct Rule {
    pub id: RuleId,
    pub summary: &'static str,
    /// The signal and its meaning, then the false alarms. Markdown.
    pub explanation: &'static str,
    /// Tickets that show the problem, the clearest first.
    pub sources: &'static [&'static str],
    /// The rules whose findings are the root cause of this one's, which is then left out.
    pub(super) caused_by: &'static [RuleId],
    pub(super) check: fn(&mut Context),
}

/// The ways in which the tools say that they got no GPU, without saying why.
const FAILED_START: [RuleId; 7] = [
    RuleId::ModuleNotLoaded,
    RuleId::KfdUnusable,
    RuleId::HsaInitFailed,
    RuleId::NoGpuAgent,
    RuleId::NoOpenclPlatform,
    RuleId::OpenclMissesGpu,
    RuleId::OpenclCpuOnly,
];

/// The rules that can say why.
const STOP_A_START: [RuleId; 14] = [
    RuleId::ContainerDevices,
    RuleId::DkmsBroken,
    RuleId::DkmsOnApu,
    RuleId::DriverRefusedGpu,
    RuleId::FirmwareBad,
    RuleId::KernelUnsupported,
    RuleId::NvidiaDriverTooNew,
    RuleId::PcieAtomics,
    RuleId::SecureBoot,
    RuleId::TargetDropped,
    RuleId::TargetUnsupported,
    RuleId::VirtualMachine,
    RuleId::WrongDriver,
    RuleId::Wsl,
];

impl Rule {
    pub fn of(id: RuleId) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id == id)
    }

    /// Whether `cause` is the root cause of this rule's finding of that severity. A `caused_by`
    /// finding must be at least as severe as this one, except `non-amd-host`. Any error in
    /// `STOP_A_START` also explains the `FAILED_START` rules.
    pub(super) fn follows_from(&self, cause: &Finding, severity: Severity) -> bool {
        let stops_start = cause.severity == Severity::Error && STOP_A_START.contains(&cause.id);
        let is_enough = cause.severity >= severity || cause.id == RuleId::NonAmdHost;
        stops_start && FAILED_START.contains(&self.id)
            || is_enough && self.caused_by.contains(&cause.id)
    }
}

mod apu_small_memory;
mod capacity_before;
mod capacity_short;
mod clover_no_images;
mod compute_unit_mismatch;
mod container_devices;
mod cut_off;
mod dkms_broken;
mod dkms_on_apu;
mod driver_refused_gpu;
mod duplicate_host;
mod duplicate_platform;
mod ecc_errors;
mod expectation;
mod firmware_bad;
mod firmware_drift;
mod generic_name;
mod gpu_count_short;
mod gpu_hang;
mod gpu_hardware_error;
mod gpu_page_fault;
mod host_silent;
mod host_unreachable;
mod hsa_init_failed;
mod id;
mod igpu_plus_dgpu;
mod kernel_unsupported;
mod kfd_permission;
mod kfd_unusable;
mod link_degraded;
mod lost_gpu;
mod missing_kernels;
mod missing_library;
mod mixed_targets;
mod module_not_loaded;
mod no_fp64;
mod no_gpu_agent;
mod no_opencl_platform;
mod non_amd_host;
mod numa_memory_uneven;
mod nvidia_driver_too_new;
mod nvidia_legacy;
mod opencl_build_broken;
mod opencl_cpu_only;
mod opencl_misses_gpu;
mod override_active;
mod partition_mode;
mod pcie_atomics;
mod release_mismatch;
mod run_failed;
mod rusticl_not_enabled;
mod secure_boot;
mod stack_mismatch;
mod target_dropped;
mod target_unsupported;
mod unlike_peers;
mod unlisted_gpu;
mod virtual_machine;
mod wrong_driver;
mod wrong_framework_build;
mod wsl;
mod xnack_mode;

/// Findings of one severity come in this order: causes before symptoms, and a cause that a line
/// states before one that is inferred.
pub static RULES: &[Rule] = &[
    kfd_permission::RULE,
    wsl::RULE,
    container_devices::RULE,
    secure_boot::RULE,
    wrong_driver::RULE,
    pcie_atomics::RULE,
    driver_refused_gpu::RULE,
    gpu_hardware_error::RULE,
    nvidia_driver_too_new::RULE,
    firmware_bad::RULE,
    kernel_unsupported::RULE,
    dkms_broken::RULE,
    dkms_on_apu::RULE,
    stack_mismatch::RULE,
    wrong_framework_build::RULE,
    release_mismatch::RULE,
    missing_library::RULE,
    override_active::RULE,
    igpu_plus_dgpu::RULE,
    missing_kernels::RULE,
    target_unsupported::RULE,
    target_dropped::RULE,
    apu_small_memory::RULE,
    virtual_machine::RULE,
    module_not_loaded::RULE,
    kfd_unusable::RULE,
    hsa_init_failed::RULE,
    no_gpu_agent::RULE,
    opencl_misses_gpu::RULE,
    no_opencl_platform::RULE,
    gpu_page_fault::RULE,
    gpu_hang::RULE,
    clover_no_images::RULE,
    duplicate_platform::RULE,
    opencl_cpu_only::RULE,
    rusticl_not_enabled::RULE,
    opencl_build_broken::RULE,
    nvidia_legacy::RULE,
    gpu_count_short::RULE,
    ecc_errors::RULE,
    capacity_short::RULE,
    link_degraded::RULE,
    expectation::RULE,
    duplicate_host::RULE,
    host_silent::RULE,
    mixed_targets::RULE,
    no_fp64::RULE,
    non_amd_host::RULE,
    xnack_mode::RULE,
    firmware_drift::RULE,
    partition_mode::RULE,
    compute_unit_mismatch::RULE,
    generic_name::RULE,
    numa_memory_uneven::RULE,
    unlike_peers::RULE,
    host_unreachable::RULE,
    run_failed::RULE,
];
