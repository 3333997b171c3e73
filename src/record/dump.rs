//! A dump: what one run of one tool printed.

use serde::Serialize;

use super::{Diagnostic, Fields, Lookup, Tool, key, spelled_enum};

/// What one run of one tool printed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Dump {
    /// The path as given, with `!/` before an archive's member.
    /// `None` from [`parse`](crate::parse).
    pub source: Option<String>,
    /// The host, where a label in the text or the path names one.
    pub host: Option<String>,
    /// What follows `rocminfo - ` or `clinfo - ` on a line above the dump.
    pub title: Option<String>,
    /// `None` for a host that could not be reached.
    pub tool: Option<Tool>,
    /// The layout, where enough was printed to tell.
    pub dialect: Option<Dialect>,
    /// Whether the run worked and all of it is there.
    pub status: Status,
    /// The HSA runtime's version, which is not ROCm's.
    pub runtime_version: Option<String>,
    /// One for each OpenCL platform.
    pub platforms: Vec<Platform>,
    /// Agents or devices, in printed order.
    pub devices: Vec<Device>,
    /// What the tool complained of, and what could not be read.
    pub diagnostics: Vec<Diagnostic>,
    /// What belongs to no platform or device, such as rocminfo's system attributes.
    pub fields: Fields,
    /// The physical line of the source on which the dump begins, from 1.
    pub first_line: u32,
    /// The physical line on which it ends.
    pub last_line: u32,
    /// Empty unless the reader was asked to keep them.
    #[serde(skip)]
    pub(crate) lines: Vec<DumpLine>,
    /// What was typed to run the tool, such as `sudo rocminfo`, where the text shows it.
    #[serde(skip)]
    pub(crate) command: Option<String>,
}

spelled_enum! {
    /// The layout of a dump.
    #[non_exhaustive]
    pub enum Dialect {
        /// rocminfo of any generation.
        Rocminfo = "rocminfo",
        /// AMD's clinfo: `Label: value`.
        Amd = "amd",
        /// The distributions' clinfo: two columns.
        Columns = "columns",
        /// `clinfo --raw`.
        Raw = "raw",
        /// `clinfo --json`.
        Json = "json",
        /// `clinfo --list`, `amd-smi list` or `nvidia-smi -L`.
        List = "list",
        /// The HIP device banner.
        Banner = "banner",
        /// hipInfo.
        HipInfo = "hipInfo",
        /// `amd-smi static`.
        Static = "static",
        /// `nvidia-smi -q`.
        Query = "query",
        /// What amd-smi or nvidia-smi prints when it is given no arguments.
        Table = "table",
        /// `amd-smi metric`.
        Metric = "metric",
        /// `amd-smi firmware`.
        Firmware = "firmware",
        /// `amd-smi version`.
        Version = "version",
    }
}

spelled_enum! {
    /// How much of a run is there, ordered from best to worst.
    #[non_exhaustive]
    pub enum Status {
        /// Nothing is visibly missing.
        Complete = "complete",
        /// Something is visibly missing; a diagnostic says what.
        Partial = "partial",
        /// The run listed nothing and showed an error, or zero platforms.
        Failed = "failed",
    }
}

spelled_enum! {
    /// What a device is, by its type line.
    #[non_exhaustive]
    pub enum DeviceKind {
        /// A processor, or one NUMA node of it.
        Cpu = "cpu",
        /// A GPU, or one die or partition of it.
        Gpu = "gpu",
        /// An NPU, DSP or FPGA.
        Accelerator = "accelerator",
    }
}

/// An OpenCL platform.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Platform {
    /// As printed. Two platforms can share it.
    pub name: Option<String>,
    /// The number of devices that it announced.
    pub device_count: Option<u64>,
    /// Its `CL_PLATFORM_` properties.
    pub fields: Fields,
}

/// An HSA agent, an OpenCL device, or a device that HIP lists. What is unknown is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// From the device's type line.
    pub kind: Option<DeviceKind>,
    /// As printed: a model, a gfx target or a code name.
    pub name: Option<String>,
    /// rocminfo's marketing name, or clinfo's board name.
    pub marketing_name: Option<String>,
    /// The bare gfx target, such as `gfx90c`.
    pub isa: Option<String>,
    /// The XNACK mode that the target's name states.
    pub xnack: Option<bool>,
    /// The SRAM ECC mode that the target's name states.
    pub sramecc: Option<bool>,
    /// As printed. AMD's OpenCL counts pairs of units from gfx10 on.
    pub compute_units: Option<u64>,
    /// As printed.
    pub max_clock_mhz: Option<u64>,
    /// The wavefront or warp size.
    pub wavefront_size: Option<u64>,
    /// The PCI device id, never the vendor's.
    pub pci_device_id: Option<u64>,
    /// The OpenCL driver's version.
    pub driver_version: Option<String>,
    /// The largest GLOBAL pool, OpenCL's global memory, or a banner's rounded figure.
    pub memory_bytes: Option<u64>,
    /// `0000:04:00.0`, or `04:00.0` where the dump has no true domain.
    pub pci_address: Option<String>,
    /// In rocminfo's spelling where clinfo prints that one ASCII-coded.
    pub uuid: Option<String>,
    /// Only a companion's devices have one.
    #[serde(flatten)]
    pub(crate) board: Option<Board>,
    /// The names of the OpenCL extensions.
    pub extensions: Option<Vec<String>>,
    /// The index of its platform in [`Dump::platforms`].
    pub platform: Option<usize>,
    /// The physical line of the source on which it begins.
    pub line: u32,
    /// Everything that is known of it, the members above included.
    pub fields: Fields,
}

/// What a vendor's support asks for first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Board {
    serial: Option<String>,
    vbios_version: Option<String>,
}

impl Board {
    pub fn of(fields: &Fields) -> Self {
        let text = |key| fields.text(key).map(str::to_owned);
        Self { serial: text(key::SERIAL), vbios_version: text(key::VBIOS_VERSION) }
    }
}

impl Device {
    /// Copies the core fields, which every grammar names alike, into the typed members.
    pub(crate) fn from_fields(fields: Fields, platform: Option<usize>, line: u32) -> Self {
        let text = |key| fields.text(key).map(str::to_owned);
        Self {
            kind: fields.text(key::KIND).and_then(DeviceKind::from_spelling),
            name: text(key::NAME),
            marketing_name: text(key::MARKETING_NAME),
            isa: text(key::ISA),
            xnack: fields.flag(key::XNACK),
            sramecc: fields.flag(key::SRAMECC),
            compute_units: fields.int(key::COMPUTE_UNITS),
            max_clock_mhz: fields.int(key::MAX_CLOCK_MHZ),
            wavefront_size: fields.int(key::WAVEFRONT_SIZE),
            pci_device_id: fields.int(key::PCI_DEVICE_ID),
            driver_version: text(key::DRIVER_VERSION),
            memory_bytes: fields.int(key::MEMORY_BYTES),
            pci_address: text(key::PCI_ADDRESS),
            uuid: text(key::UUID),
            board: None,
            extensions: fields
                .value(key::EXTENSIONS)
                .map(|list| list.words().map(Into::into).collect()),
            platform,
            line,
            fields,
        }
    }
}

/// A line within a dump, with colour, quoting and prefixes taken off.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DumpLine {
    pub number: u32,
    /// The last physical line, which differs from the first when a terminal wrapped it.
    pub last_number: u32,
    pub indent: usize,
    pub text: String,
    pub role: Role,
}

spelled_enum! {
    /// What a line became.
    pub enum Role {
        Title = "title",
        Heading = "heading",
        Field = "field",
        Message = "message",
        Trailer = "trailer",
        Unknown = "unknown",
        Malformed = "malformed",
        Cut = "cut",
        Elision = "elision",
        Foreign = "foreign",
    }
}

impl Dump {
    pub(crate) fn is_companion(&self) -> bool {
        self.tool.is_some_and(Tool::is_companion)
    }

    /// Every field of the dump, its platforms and its devices.
    pub(crate) fn all_fields(&self) -> impl Iterator<Item = &Fields> {
        let platforms = self.platforms.iter().map(|platform| &platform.fields);
        let devices = self.devices.iter().map(|device| &device.fields);
        std::iter::once(&self.fields).chain(platforms).chain(devices)
    }

    /// Replaces each line number, for text that was taken out of a larger source.
    pub(crate) fn renumber(&mut self, physical: impl Fn(u32) -> u32) {
        let mut numbers = vec![&mut self.first_line, &mut self.last_line];
        let mut fields = vec![&mut self.fields];
        fields.extend(self.platforms.iter_mut().map(|platform| &mut platform.fields));
        for device in &mut self.devices {
            numbers.push(&mut device.line);
            fields.push(&mut device.fields);
        }
        numbers.extend(fields.into_iter().flat_map(|all| &mut all.0).map(|field| &mut field.line));
        numbers.extend(self.diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.line));
        for line in &mut self.lines {
            numbers.extend([&mut line.number, &mut line.last_number]);
        }
        for number in numbers {
            *number = physical(*number);
        }
    }
}
