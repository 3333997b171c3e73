//! The tools that gpudb reads. All that the other steps know of one is its [`ToolSpec`].

use super::spelled_enum;

spelled_enum! {
    /// The program that printed a dump. They are in order of trust.
    #[non_exhaustive]
    pub enum Tool {
        /// ROCm's list of HSA agents.
        Rocminfo = "rocminfo",
        /// Either of the two programs that list OpenCL devices.
        Clinfo = "clinfo",
        /// The device list that ROCm's benchmark clients open with.
        HipBanner = "hip-banner",
    }
}

spelled_enum! {
    pub enum Vendor {
        Amd = "amd",
        Nvidia = "nvidia",
        Intel = "intel",
        Arm = "arm",
        Qualcomm = "qualcomm",
        Apple = "apple",
        Hygon = "hygon",
        Broadcom = "broadcom",
        Imagination = "imagination",
    }
}

pub(crate) struct ToolSpec {
    /// What a user types to run it. Many programs print a HIP banner, so that has none.
    pub command: Option<&'static str>,
    /// Phrases that begin a line of its output. What stands before one is a host's label or a
    /// logger's prefix.
    pub openers: &'static [&'static str],
    pub sees: Sees,
    /// Whether a GPU that it can see, and that its complete output lacks, is really absent.
    pub proves_absence: bool,
}

/// Whose GPUs a tool lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sees {
    Only(Vendor),
    /// Those of the vendors whose OpenCL drivers are installed.
    OpenclPlatforms,
}

impl Sees {
    pub fn only_vendor(self) -> Option<Vendor> {
        match self {
            Self::Only(vendor) => Some(vendor),
            Self::OpenclPlatforms => None,
        }
    }
}

impl Tool {
    pub(crate) fn spec(self) -> &'static ToolSpec {
        match self {
            Self::Rocminfo => &ToolSpec {
                command: Some("rocminfo"),
                openers: &[
                    "ROCk module",
                    "WSL environment detected",
                    "Unable to open /dev/kfd",
                    "hsa api call failure",
                    "HSA System Attributes",
                    "Runtime Version:",
                    "Marketing Name:",
                    "Compute Unit:",
                ],
                sees: Sees::Only(Vendor::Amd),
                proves_absence: true,
            },
            Self::Clinfo => &ToolSpec {
                command: Some("clinfo"),
                openers: &[
                    "Number of platforms",
                    "Number of devices",
                    "Platform Name",
                    "Device Name",
                    "Board name:",
                    "ERROR: clGet",
                    "#PLATFORMS",
                    "Platform #0:",
                    "{ \"platforms\"",
                    "{ \\\"platforms\\\"",
                ],
                sees: Sees::OpenclPlatforms,
                proves_absence: true,
            },
            Self::HipBanner => &ToolSpec {
                command: None,
                openers: &["Query device "],
                sees: Sees::Only(Vendor::Amd),
                proves_absence: true,
            },
        }
    }

    /// The tool that a command runs.
    pub(crate) fn run_by(command: &str) -> Option<Self> {
        Self::all().find(|tool| tool.spec().command == Some(command))
    }

    pub(crate) fn commands() -> impl Iterator<Item = &'static str> {
        Self::all().filter_map(|tool| tool.spec().command)
    }
}
