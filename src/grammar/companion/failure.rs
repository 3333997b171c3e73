//! What amd-smi and nvidia-smi say when they cannot do their work.

use super::{Layout, boxed};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::{LineUse, Reader};
use crate::record::{DiagnosticCode, Dialect, Role, Tool};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[
    Layout {
        hints: &[
            "ERROR:root:",
            "Drivers not loaded",
            "amdsmi_exception",
            "NVIDIA-SMI",
            "NVML:",
            NO_GPU,
            LOST_GPU,
        ],
        new_reader: boxed::<FailureReader>,
    },
    Layout { hints: &AMD_SMI_FRAMES, new_reader: boxed::<TracebackReader> },
];

/// Each begins a line.
const FAILURES: [(Tool, &str); 9] = [
    (Tool::AmdSmi, "ERROR:root:Unable to get devices, driver not initialized"),
    (Tool::AmdSmi, "ERROR:root:Unable to detect any GPU devices"),
    (Tool::AmdSmi, "ERROR:root:Drivers not loaded (amdgpu"),
    (Tool::AmdSmi, "ERROR: Drivers not loaded (amdgpu"),
    (Tool::AmdSmi, "amdsmi.amdsmi_exception.AmdSmiLibraryException"),
    (Tool::NvidiaSmi, "NVIDIA-SMI has failed"),
    (Tool::NvidiaSmi, "Failed to initialize NVML"),
    (Tool::NvidiaSmi, LOST_GPU),
    (Tool::NvidiaSmi, NO_GPU),
];
pub const LOST_GPU: &str = "Unable to determine the device handle for";
/// Other programs begin sentences with these words, so they must be the whole line.
const NO_GPU: &str = "No devices were found";

#[derive(Default)]
struct FailureReader {
    tool: Option<Tool>,
}

impl Reader for FailureReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let is_said = |phrase| {
            if phrase == NO_GPU { line.text == phrase } else { line.text.starts_with(phrase) }
        };
        let Some((tool, _)) = FAILURES.into_iter().find(|(_, phrase)| is_said(*phrase)) else {
            return LineUse::Declined;
        };
        self.tool = Some(tool);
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
        (self.tool.unwrap_or(Tool::NvidiaSmi), None)
    }
}

/// The ends of the paths of amd-smi's own script, as a Python traceback quotes them.
const AMD_SMI_FRAMES: [&str; 2] = ["amd-smi\", line", "amdsmi_cli.py\", line"];

/// Reads from the frame of amd-smi's script to the exception that ends the traceback.
#[derive(Default)]
struct TracebackReader {
    is_open: bool,
    has_ended: bool,
}

impl Reader for TracebackReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let is_frame = line.text.starts_with("File \"");
        self.is_open |= is_frame && AMD_SMI_FRAMES.iter().any(|frame| line.text.contains(frame));
        let name = line.text.split(':').next().unwrap_or_default();
        let is_exception =
            !name.contains(' ') && (name.ends_with("Error") || name.ends_with("Exception"));
        match (self.is_open, is_exception) {
            (true, true) => {
                self.has_ended = true;
                builder.note(DiagnosticCode::Exception, line.number, &*line.text);
                LineUse::Taken(Role::Message)
            }
            (true, false) if is_frame => LineUse::Taken(Role::Unknown),
            _ => LineUse::Declined,
        }
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.has_ended
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (Tool::AmdSmi, None)
    }
}
