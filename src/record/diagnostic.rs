//! What a tool complained of, and what the parser could not read.

use super::spelled_enum;

/// One complaint of the tool, or one thing that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of complaint.
    pub code: DiagnosticCode,
    /// The physical line of the source, from 1.
    pub line: u32,
    /// The tool's own words, or the parser's.
    pub message: String,
}

spelled_enum! {
    /// The kind of a [`Diagnostic`].
    #[non_exhaustive]
    pub enum DiagnosticCode {
        /// The amdgpu kernel module is not loaded or not live.
        ModuleNotLoaded = "module-not-loaded",
        /// `/dev/kfd` could not be opened.
        KfdOpenFailed = "kfd-open-failed",
        /// The user is not in the group that owns the device.
        NotInGroup = "not-in-group",
        /// The user or group could not be looked up.
        GroupLookupFailed = "group-lookup-failed",
        /// A call to the HSA runtime failed.
        HsaCallFailed = "hsa-call-failed",
        /// The WSL runtime refused the GPU.
        UnsupportedGpu = "unsupported-gpu",
        /// The kernel driver is too old for the runtime.
        IncompatibleKernel = "incompatible-kernel",
        /// The runtime does not know a GPU.
        UnrecognizedGpu = "unrecognized-gpu",
        /// `HSA_OVERRIDE_GFX_VERSION` has a value that the runtime refuses.
        InvalidOverride = "invalid-override",
        /// The runtime warned of something and carried on.
        RuntimeWarning = "runtime-warning",
        /// libdrm's table of product names was not found.
        NameTableMissing = "name-table-missing",
        /// A shared library could not be loaded.
        LibraryMissing = "library-missing",
        /// The OpenCL loader found no platform.
        NoPlatform = "no-platform",
        /// An OpenCL call failed and ended the run.
        OpenclCallFailed = "opencl-call-failed",
        /// A HIP call failed while the devices were listed.
        HipCallFailed = "hip-call-failed",
        /// amd-smi or nvidia-smi could not reach the driver, or one of its GPUs.
        SmiFailed = "smi-failed",
        /// clinfo's test kernel could not be built.
        BuildFailed = "build-failed",
        /// One property could not be queried.
        QueryFailed = "query-failed",
        /// The tool crashed or was killed.
        Crashed = "crashed",
        /// Someone pressed Ctrl-C while the tool had more to print, so it had hung.
        Interrupted = "interrupted",
        /// amd-smi ended in a Python exception.
        Exception = "exception",
        /// The shell did not find the tool.
        CommandNotFound = "command-not-found",
        /// The host could not be reached.
        Unreachable = "unreachable",
        /// The parallel shell gave up waiting.
        TimedOut = "timed-out",
        /// A host of a sweep answered with no dump.
        NoDump = "no-dump",
        /// Something that the layout calls for is not there.
        Missing = "missing",
        /// A mark such as `...` stands for text that was left out.
        Elided = "elided",
        /// Lines were wrapped in a way that could not be undone, so values may be cut short.
        Wrapped = "wrapped",
        /// A value could not be read.
        MalformedValue = "malformed-value",
        /// The text ends within a value.
        CutValue = "cut-value",
        /// A label is not in the field table, and is kept as `raw.<label>`.
        UnknownLabel = "unknown-label",
        /// Lines of a device whose opening line and name are lost.
        Fragment = "fragment",
        /// A line within the dump that the tool did not print.
        ForeignLine = "foreign-line",
    }
}

impl DiagnosticCode {
    /// Whether this tells of the machine, as opposed to the state of the text.
    pub(crate) fn is_about_machine(self) -> bool {
        use DiagnosticCode::*;
        !matches!(
            self,
            QueryFailed
                | Missing
                | Elided
                | Wrapped
                | MalformedValue
                | CutValue
                | UnknownLabel
                | Fragment
                | ForeignLine
        )
    }
}
