//! The rules, one to a file. Each holds its own explanation, which `check --explain` prints and
//! docs/checks.md is generated from.

use super::context::Context;
pub use id::RuleId;

/// What every rule uses.
mod prelude {
    pub use super::{Rule, RuleId};
    pub use crate::check::Clue;
    pub use crate::check::Severity::{Error, Note, Warning};
    pub use crate::check::context::{Context, field, is_overridden, system_field};
    pub use crate::machine::Component;
    pub use crate::record::DiagnosticCode::*;
    pub use crate::record::{Key, Lookup, Tool, Vendor, key};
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

impl Rule {
    pub fn of(id: RuleId) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id == id)
    }
}

mod apu_small_memory;
mod clover_no_images;
mod compute_unit_mismatch;
mod duplicate_platform;
mod firmware_drift;
mod generic_name;
mod gpu_count_short;
mod host_unreachable;
mod hsa_init_failed;
mod id;
mod igpu_plus_dgpu;
mod kfd_permission;
mod kfd_unusable;
mod mixed_targets;
mod module_not_loaded;
mod no_fp64;
mod no_gpu_agent;
mod no_opencl_platform;
mod non_amd_host;
mod numa_memory_uneven;
mod nvidia_legacy;
mod opencl_build_broken;
mod opencl_cpu_only;
mod opencl_misses_gpu;
mod override_active;
mod partition_mode;
mod run_failed;
mod rusticl_not_enabled;
mod stack_mismatch;
mod target_dropped;
mod target_unsupported;
mod wsl;
mod xnack_mode;

/// Roughly from the most frequent to the least.
pub static RULES: &[Rule] = &[
    target_unsupported::RULE,
    module_not_loaded::RULE,
    kfd_permission::RULE,
    opencl_misses_gpu::RULE,
    igpu_plus_dgpu::RULE,
    hsa_init_failed::RULE,
    no_opencl_platform::RULE,
    kfd_unusable::RULE,
    no_gpu_agent::RULE,
    apu_small_memory::RULE,
    override_active::RULE,
    clover_no_images::RULE,
    wsl::RULE,
    target_dropped::RULE,
    duplicate_platform::RULE,
    opencl_cpu_only::RULE,
    rusticl_not_enabled::RULE,
    opencl_build_broken::RULE,
    nvidia_legacy::RULE,
    gpu_count_short::RULE,
    mixed_targets::RULE,
    no_fp64::RULE,
    non_amd_host::RULE,
    stack_mismatch::RULE,
    xnack_mode::RULE,
    firmware_drift::RULE,
    partition_mode::RULE,
    compute_unit_mismatch::RULE,
    generic_name::RULE,
    numa_memory_uneven::RULE,
    host_unreachable::RULE,
    run_failed::RULE,
];
