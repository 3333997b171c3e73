//! What amd-smi and nvidia-smi say when they cannot reach the driver.

use super::{Layout, boxed};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::{LineUse, Reader};
use crate::record::{DiagnosticCode, Dialect, Role, Tool};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[Layout {
    hints: &["ERROR:root:Unable", "NVIDIA-SMI", "NVML:", LOST_GPU],
    new_reader: boxed::<FailureReader>,
}];

/// Each begins a line.
const AMD_SMI: &[&str] = &[
    "ERROR:root:Unable to get devices, driver not initialized",
    "ERROR:root:Unable to detect any GPU devices",
];
const NVIDIA_SMI: &[&str] = &["NVIDIA-SMI has failed", "Failed to initialize NVML", LOST_GPU];
pub const LOST_GPU: &str = "Unable to determine the device handle for";

#[derive(Default)]
struct FailureReader {
    is_amd_smi: bool,
}

impl Reader for FailureReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let begins_line = |phrase: &&str| line.text.starts_with(phrase);
        self.is_amd_smi = AMD_SMI.iter().any(begins_line);
        if !self.is_amd_smi && !NVIDIA_SMI.iter().any(begins_line) {
            return LineUse::Declined;
        }
        builder.note(DiagnosticCode::SmiFailed, line.number, &*line.text);
        LineUse::Taken(Role::Message)
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        true
    }

    fn has_ended(&self) -> bool {
        true
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (if self.is_amd_smi { Tool::AmdSmi } else { Tool::NvidiaSmi }, None)
    }
}
