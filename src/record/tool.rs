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
        /// HIP's list of devices, which is the only one on Windows.
        HipInfo = "hipInfo",
        /// The device list that ROCm's benchmark clients open with.
        HipBanner = "hip-banner",
        /// AMD's management tool. [`parse`](crate::parse) does not return its runs.
        AmdSmi = "amd-smi",
        /// NVIDIA's management tool. [`parse`](crate::parse) does not return its runs.
        NvidiaSmi = "nvidia-smi",
        /// The list of PCI devices. [`parse`](crate::parse) does not return its runs.
        Lspci = "lspci",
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
    /// Phrases from within its lines, for a layout in which no line has a fixed beginning.
    pub marks: &'static [&'static str],
    pub sees: Sees,
    /// Whether a GPU that it can see, and that its complete output lacks, is really absent.
    pub proves_absence: bool,
    /// It tells of cards, and not of what a compute runtime can use.
    pub is_companion: bool,
}

/// Whose GPUs a tool lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sees {
    Only(Vendor),
    /// Those of the vendors whose OpenCL drivers are installed.
    OpenclPlatforms,
    /// Every card on the bus, whether or not a driver took it.
    Bus,
}

impl Sees {
    pub fn only_vendor(self) -> Option<Vendor> {
        match self {
            Self::Only(vendor) => Some(vendor),
            Self::OpenclPlatforms | Self::Bus => None,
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
                marks: &[],
                sees: Sees::Only(Vendor::Amd),
                proves_absence: true,
                is_companion: false,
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
                marks: &[],
                sees: Sees::OpenclPlatforms,
                proves_absence: true,
                is_companion: false,
            },
            Self::HipInfo => &ToolSpec {
                command: Some("hipInfo"),
                openers: &["multiProcessorCount:", "gcnArchName:"],
                marks: &[],
                sees: Sees::Only(Vendor::Amd),
                // Its text has no end mark, so a cut run looks whole.
                proves_absence: false,
                is_companion: false,
            },
            Self::HipBanner => &ToolSpec {
                command: None,
                openers: &["Query device "],
                marks: &[],
                sees: Sees::Only(Vendor::Amd),
                proves_absence: true,
                is_companion: false,
            },
            Self::AmdSmi => &ToolSpec {
                command: Some("amd-smi"),
                openers: &[
                    "MARKET_NAME:",
                    "\"market_name\":",
                    "\\\"market_name\\\":",
                    "BUILD_DATE:",
                    "PRODUCT_SERIAL:",
                    "KFD_ID:",
                    "REPLAY_COUNT:",
                    "TOTAL_CORRECTABLE_COUNT:",
                    "| AMD-SMI ",
                    "AMDSMI Tool:",
                ],
                marks: &[],
                sees: Sees::Only(Vendor::Amd),
                // Its text has no end mark, so a cut run looks whole.
                proves_absence: false,
                is_companion: true,
            },
            Self::NvidiaSmi => &ToolSpec {
                command: Some("nvidia-smi"),
                openers: &["Attached GPUs ", "GPU UUID ", "| NVIDIA-SMI ", "NVIDIA-SMI has failed"],
                marks: &["(UUID: GPU-"],
                sees: Sees::Only(Vendor::Nvidia),
                proves_absence: true,
                is_companion: true,
            },
            Self::Lspci => &ToolSpec {
                command: Some("lspci"),
                openers: &["Kernel driver in use:", "Kernel modules:"],
                marks: &[
                    "VGA compatible controller",
                    "Display controller",
                    "3D controller",
                    "Processing accelerators",
                ],
                sees: Sees::Bus,
                proves_absence: true,
                is_companion: true,
            },
        }
    }

    /// Whether it only adds to what rocminfo, clinfo and HIP show, as lspci does.
    pub(crate) fn is_companion(self) -> bool {
        self.spec().is_companion
    }

    /// The tool that a command runs.
    pub(crate) fn run_by(command: &str) -> Option<Self> {
        Self::all().find(|tool| tool.spec().command == Some(command))
    }

    pub(crate) fn commands() -> impl Iterator<Item = &'static str> {
        Self::all().filter_map(|tool| tool.spec().command)
    }
}
