//! amd-smi: `static`, `list` and `metric` as text or JSON, the default table and the version line.

mod json;
mod overview;

use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, space1, u64};
use nom::combinator::{all_consuming, rest, verify};
use nom::sequence::{preceded, separated_pair};
use nom::{IResult, Parser};

use super::pci_line::hex;
use super::rows::{self, Row, count, flag, mebibytes, text, word};
use super::{Layout, boxed, table};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::parsers::{accepts, parse};
use crate::grammar::{LineUse, Reader, label, target};
use crate::record::{DeviceKind, Dialect, Lookup, Role, Tool, Value, Vendor, key};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[
    Layout { hints: &["GPU: ", "GPU:\u{a0}"], new_reader: boxed::<TextReader> },
    Layout {
        hints: &["\"gpu\":", "\"gpu\\\":", "gpu&quot;:"],
        new_reader: boxed::<json::JsonReader>,
    },
    Layout { hints: &["GPU-Name", "AMD-SMI"], new_reader: boxed::<overview::TableReader> },
    Layout { hints: &["AMDSMI"], new_reader: boxed::<VersionReader> },
];

/// JSON has the same labels in lower case. A GPU's outermost labels stand under `GPU`.
const ROWS: &[Row] = &[
    Row::new("GPU", "BDF", key::PCI_ADDRESS, rows::address),
    Row::new("GPU", "UUID", key::UUID, uuid_from_list),
    Row::new("ASIC", "MARKET_NAME", key::NAME, market_name),
    Row::new("ASIC", "DEVICE_ID", key::PCI_DEVICE_ID, count),
    Row::new("ASIC", "REV_ID", key::PCI_REVISION, count),
    Row::new("ASIC", "ASIC_SERIAL", key::UUID, uuid_from_serial),
    Row::new("ASIC", "NUM_COMPUTE_UNITS", key::COMPUTE_UNITS, count),
    Row::new("ASIC", "TARGET_GRAPHICS_VERSION", key::ISA, isa),
    Row::new("BUS", "BDF", key::PCI_ADDRESS, rows::address),
    Row::new("BUS", "MAX_PCIE_WIDTH", key::LINK_MAX_WIDTH, count),
    Row::new("VBIOS", "PART_NUMBER", key::VBIOS_PART_NUMBER, word),
    Row::new("VBIOS", "VERSION", key::VBIOS_VERSION, word),
    Row::new("IFWI", "PART_NUMBER", key::VBIOS_PART_NUMBER, word),
    Row::new("IFWI", "VERSION", key::VBIOS_VERSION, word),
    Row::new("DRIVER", "VERSION", key::DRIVER_VERSION, driver_version),
    Row::new("DRIVER", "DRIVER_VERSION", key::DRIVER_VERSION, driver_version),
    Row::new("BOARD", "MODEL_NUMBER", key::PART_NUMBER, word),
    Row::new("BOARD", "PRODUCT_SERIAL", key::SERIAL, word),
    Row::new("RAS", "BAD_PAGE_THRESHOLD_EXCEEDED", key::ECC_REPAIR_FAILED, flag),
    Row::new("PARTITION", "COMPUTE_PARTITION", key::COMPUTE_PARTITION, word),
    Row::new("PARTITION", "ACCELERATOR_PARTITION", key::COMPUTE_PARTITION, word),
    Row::new("PARTITION", "MEMORY_PARTITION", key::MEMORY_PARTITION, word),
    Row::new("", "PARTITION_ID", key::PARTITION_ID, count),
    Row::new("VRAM", "SIZE", key::MEMORY_BYTES, mebibytes),
    Row::new("PCIE", "WIDTH", key::LINK_WIDTH, count),
    Row::new("PCIE", "SPEED", key::LINK_SPEED, text),
    Row::new("ECC", "TOTAL_UNCORRECTABLE_COUNT", key::ECC_UNCORRECTABLE, count),
    Row::new("ECC", "TOTAL_DEFERRED_COUNT", key::ECC_DEFERRED, count),
    Row::new("ECC", "TOTAL_CORRECTABLE_COUNT", key::ECC_CORRECTABLE, count),
];

/// The headings that show which command printed a run. `list` has none.
const COMMANDS: [(Dialect, &[&str]); 3] = [
    (Dialect::Static, &["ASIC", "BUS", "VBIOS", "IFWI", "DRIVER", "BOARD", "VRAM", "PARTITION"]),
    (Dialect::Metric, &["PCIE", "ECC"]),
    (Dialect::Firmware, &["FW_LIST"]),
];

/// What the text and the JSON have in common: GPUs by number, with values under headings.
#[derive(Default)]
struct Tree {
    last_index: Option<u64>,
    /// False within the block of a network card or a CPU, which has an address and a serial too.
    is_in_gpu: bool,
    dialect: Option<Dialect>,
}

impl Tree {
    /// False if the numbers start again, as they do in the next run.
    fn open_gpu(&mut self, builder: &mut DumpBuilder, index: u64, line: &Line) -> bool {
        if self.last_index.is_some_and(|last| index <= last) {
            return false;
        }
        (self.last_index, self.is_in_gpu) = (Some(index), true);
        builder.open_device(new_gpu(line));
        builder.current().fields.push(key::SMI_INDEX, index, line.number);
        true
    }

    fn note_heading(&mut self, heading: &str) {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(heading);
        let command = COMMANDS.iter().find(|(_, headings)| headings.iter().any(is_it));
        self.dialect = self.dialect.or(command.map(|(dialect, _)| *dialect));
    }

    fn record(
        &mut self,
        builder: &mut DumpBuilder,
        path: (&str, &str),
        printed: &str,
        line: &Line,
    ) -> Role {
        if !self.is_in_gpu {
            return Role::Unknown;
        }
        let fields = &mut builder.current().fields;
        let role = rows::record(ROWS, fields, path, printed, line);
        if path.0 == "GPU" && fields.has(key::PCI_ADDRESS) {
            self.dialect.get_or_insert(Dialect::List);
        }
        role
    }
}

fn new_gpu(line: &Line) -> Draft {
    let mut gpu = Draft::at(line.number);
    gpu.fields.push(key::KIND, DeviceKind::Gpu.as_str(), line.number);
    gpu.fields.push(key::VENDOR, Vendor::Amd.as_str(), line.number);
    gpu
}

#[derive(Default)]
struct TextReader {
    tree: Tree,
    heading: String,
    /// That of `GPU: 0`, and whether any line has been deeper. A paste can lose all indents.
    indent: usize,
    is_indented: bool,
}

impl Reader for TextReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let entry = parse(entry, &line.text);
        if let Some(index) = parse(gpu_heading, &line.text) {
            if !self.tree.open_gpu(builder, index, line) {
                return LineUse::NextRun;
            }
            (self.heading, self.indent) = ("GPU".into(), line.indent);
            return LineUse::Taken(Role::Heading);
        }
        let is_deeper = line.indent > self.indent;
        if self.tree.last_index.is_none() || label::leading(&line.text).is_some() {
            return LineUse::Declined;
        }
        let role = match entry {
            Some((head, _)) if head.ends_with("NIC") || matches!(head, "CPU" | "CORE") => {
                self.tree.is_in_gpu = false;
                Role::Unknown
            }
            _ if self.is_indented && !is_deeper => return LineUse::Declined,
            Some((heading, "")) => {
                self.tree.note_heading(heading);
                heading.clone_into(&mut self.heading);
                if self.tree.is_in_gpu { rows::heading_role(ROWS, heading) } else { Role::Unknown }
            }
            Some((label, value)) => {
                // A section that could not be read is one line: `ECC: N/A`.
                self.tree.note_heading(label);
                self.tree.record(builder, (&self.heading, label), value, line)
            }
            None if is_deeper && !after_break => Role::Unknown,
            None => return LineUse::Declined,
        };
        self.is_indented |= is_deeper;
        LineUse::Taken(role)
    }

    /// `GPU: 0` alone is common in prose and logs.
    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.tree.dialect.is_some()
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (Tool::AmdSmi, self.tree.dialect)
    }
}

/// `GPU: 0`
fn gpu_heading(input: &str) -> IResult<&str, u64> {
    all_consuming(preceded((tag("GPU:"), space1), u64)).parse(input)
}

/// `MARKET_NAME: AMD Instinct MI210`, or a heading such as `ASIC:` or `FW 0:`.
fn entry(input: &str) -> IResult<&str, (&str, &str)> {
    let label =
        take_while1(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || "_ ".contains(c));
    let label = verify(label, |label: &str| {
        label.starts_with(char::is_alphabetic) && !matches!(label, "ERROR" | "WARNING")
    });
    separated_pair(label, (char(':'), space0), rest).parse(input)
}

/// `AMDSMI Tool: 25.3.0+1a2b3c4 | AMDSMI Library version: 25.3.0 | ... | amdgpu version: 6.10.5`
#[derive(Default)]
struct VersionReader;

impl Reader for VersionReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        if !accepts(tag("AMDSMI Tool: "), &line.text) {
            return LineUse::Declined;
        }
        let driver = table::labelled(&line.text, "amdgpu version:").and_then(driver_version);
        builder.dump.fields.offer_value(key::KERNEL_DRIVER_VERSION, driver, line.number);
        LineUse::Taken(Role::Field)
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        true
    }

    fn has_ended(&self) -> bool {
        true
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (Tool::AmdSmi, Some(Dialect::Version))
    }
}

/// Where the module has no version, the tool prints the start of /proc/version: `Linuxver`.
fn driver_version(printed: &str) -> Option<Value> {
    word(printed).filter(|_| printed.starts_with(|c: char| c.is_ascii_digit()))
}

/// A card that libdrm has no name for gets its id.
fn market_name(printed: &str) -> Option<Value> {
    text(printed).filter(|_| !printed.starts_with("0x"))
}

/// Until ROCm 6.4 the tool printed targets such as `gfx9008` and `gfx11003`, which do not exist.
fn isa(printed: &str) -> Option<Value> {
    let is_misprint = |isa: &String| isa.starts_with("gfx9") && isa.len() > "gfx90a".len();
    target::bare(printed).filter(|isa| !is_misprint(isa)).map(Value::from)
}

/// The chip's serial `0xA1B2C3D4E5F60718` is rocminfo's UUID `GPU-a1b2c3d4e5f60718`.
fn uuid_from_serial(printed: &str) -> Option<Value> {
    let digits = printed.split(' ').next()?.strip_prefix("0x")?;
    agent_uuid(u64::from_str_radix(digits, 16).ok()?)
}

/// `a1ff740f-0000-1000-80b2-c3d4e5f60718` is that serial too, around the device id `740f`.
fn uuid_from_list(printed: &str) -> Option<Value> {
    let filler = (hex(6), tag("-0000-1000-80"));
    let (high, _, middle, _, low) = parse((hex(2), filler, hex(2), char('-'), hex(12)), printed)?;
    agent_uuid(high << 56 | middle << 48 | low)
}

/// A chip that has no serial gives all zeros or all ones.
fn agent_uuid(serial: u64) -> Option<Value> {
    (serial != 0 && serial != u64::MAX).then(|| format!("GPU-{serial:016x}").into())
}
