//! amd-smi: `static`, `list` and `metric` as text or JSON, the default table and the version line.

mod indented;
mod json;
mod overview;

use nom::bytes::complete::tag;
use nom::character::complete::char;

use super::pci_line::hex;
use super::rows::{self, Row, count, flag, mebibytes, text, word};
use super::{Layout, boxed, table};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::parsers::{accepts, parse};
use crate::grammar::{LineUse, Reader, target};
use crate::record::{DeviceKind, Dialect, Field, Fields, Lookup, Role, Tool, Value, Vendor, key};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[
    Layout { hints: &["GPU: ", "GPU:\u{a0}"], new_reader: boxed::<indented::TextReader> },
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
    Row::new("PCIE", "REPLAY_COUNT", key::LINK_REPLAYS, count),
    // The labels of ROCm 6.0.
    Row::new("BUS", "MAX_PCIE_LANES", key::LINK_MAX_WIDTH, count),
    Row::new("VRAM", "VRAM_SIZE_MB", key::MEMORY_BYTES, bare_mebibytes),
    Row::new("PCIE", "CURRENT_LANES", key::LINK_WIDTH, count),
    Row::new("PCIE", "CURRENT_SPEED", key::LINK_SPEED, bare_speed),
    Row::new("ECC", "TOTAL_UNCORRECTABLE", key::ECC_UNCORRECTABLE, count),
    Row::new("ECC", "TOTAL_CORRECTABLE", key::ECC_CORRECTABLE, count),
];

/// `metric --ecc-blocks` has these under the name of each block, such as `UMC` or `GFX`.
const BLOCK_ROWS: &[Row] = &[
    Row::part("", "UNCORRECTABLE_COUNT", key::ECC_UNCORRECTABLE),
    Row::part("", "DEFERRED_COUNT", key::ECC_DEFERRED),
    Row::part("", "CORRECTABLE_COUNT", key::ECC_CORRECTABLE),
    Row::part("", "UNCORRECTABLE", key::ECC_UNCORRECTABLE),
    Row::part("", "CORRECTABLE", key::ECC_CORRECTABLE),
];

/// The headings that show which command printed a run. `list` has none.
const COMMANDS: [(Dialect, &[&str]); 3] = [
    (Dialect::Static, &["ASIC", "BUS", "VBIOS", "IFWI", "DRIVER", "BOARD", "VRAM", "PARTITION"]),
    (Dialect::Metric, &["PCIE", "ECC", "ECC_BLOCKS", "ECC_BLOCK"]),
    (Dialect::Firmware, &["FW_LIST"]),
];

/// What the text and the JSON have in common: GPUs by number, with values under headings.
#[derive(Default)]
struct Tree {
    last_index: Option<u64>,
    /// False within the block of a network card or a CPU, which has an address and a serial too.
    is_in_gpu: bool,
    dialect: Option<Dialect>,
    /// The present GPU's error counts, summed over its blocks so far.
    block_sums: Fields,
    /// Whether the present GPU has printed N/A for its link's width, and for its error counts.
    unavailable: (bool, bool),
}

fn command_with(heading: &str) -> Option<Dialect> {
    let is_it = |known: &&str| known.eq_ignore_ascii_case(heading);
    COMMANDS.iter().find(|(_, headings)| headings.iter().any(is_it)).map(|(dialect, _)| *dialect)
}

impl Tree {
    /// False if the numbers start again, as they do in the next run.
    fn open_gpu(&mut self, builder: &mut DumpBuilder, index: u64, line: &Line) -> bool {
        if self.last_index.is_some_and(|last| index <= last) {
            return false;
        }
        *self = Self {
            last_index: Some(index),
            is_in_gpu: true,
            dialect: self.dialect,
            ..Self::default()
        };
        builder.open_device(new_gpu(line));
        builder.current().fields.push(key::SMI_INDEX, index, line.number);
        true
    }

    fn note_heading(&mut self, heading: &str) {
        self.dialect = self.dialect.or_else(|| command_with(heading));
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
        if rows::has_label(BLOCK_ROWS, path.1) {
            let role = rows::record(BLOCK_ROWS, &mut self.block_sums, path, printed, line);
            self.block_sums.iter().for_each(|sum| raise(fields, sum));
            return role;
        }
        let role = rows::record(ROWS, fields, path, printed, line);
        if path.0 == "GPU" && fields.has(key::PCI_ADDRESS) {
            self.dialect.get_or_insert(Dialect::List);
        }
        // A section that could not be read at all is one line: `ECC: N/A`.
        if printed.starts_with("N/A") {
            let is_any =
                |labels: [&str; 2]| labels.iter().any(|it| it.eq_ignore_ascii_case(path.1));
            self.unavailable.0 |= is_any(["PCIE", "WIDTH"]);
            self.unavailable.1 |= is_any(["ECC", "TOTAL_UNCORRECTABLE_COUNT"]);
            if self.unavailable == (true, true) {
                fields.offer(key::METRICS_UNAVAILABLE, true, line.number);
            }
        }
        role
    }
}

/// A GPU's total stands unless its blocks add up to more.
fn raise(fields: &mut Fields, sum: &Field) {
    if fields.get(&sum.name) < Some(&sum.value) {
        fields.0.retain(|total| total.name != sum.name);
        fields.0.push(sum.clone());
    }
}

fn new_gpu(line: &Line) -> Draft {
    let mut gpu = Draft::at(line.number);
    gpu.fields.push(key::KIND, DeviceKind::Gpu.as_str(), line.number);
    gpu.fields.push(key::VENDOR, Vendor::Amd.as_str(), line.number);
    gpu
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

/// ROCm 6.0 prints a size in JSON without its unit.
fn bare_mebibytes(printed: &str) -> Option<Value> {
    mebibytes(&format!("{} MB", rows::number(printed)?))
}

/// ROCm 6.0 prints a link's speed as `32` or `32 GT/s`, and later tools always with the unit.
fn bare_speed(printed: &str) -> Option<Value> {
    Some(format!("{} GT/s", word(printed)?).into())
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
