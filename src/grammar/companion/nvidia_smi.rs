//! nvidia-smi: `-q`, `-L` and the default table.

use nom::bytes::complete::{tag, take_till, take_until};
use nom::character::complete::{char, space1, u64};
use nom::combinator::all_consuming;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::rows::{self, Row, count, flag, mebibytes, text, word};
use super::{Layout, boxed, failure, pci_line, table};
use crate::grammar::around::{notice, stray};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::parsers::parse;
use crate::grammar::value;
use crate::grammar::{LineUse, Reader, label};
use crate::record::catalog::Syntax;
use crate::record::{
    DeviceKind, DiagnosticCode, Dialect, Fields, PciAddress, Role, Tool, Value, Vendor, key,
};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[
    Layout { hints: &["NVSMI", "GPU 0000"], new_reader: boxed::<QueryReader> },
    Layout { hints: &["(UUID:"], new_reader: boxed::<ListReader> },
    Layout { hints: &["NVIDIA-SMI", "Disp.A"], new_reader: boxed::<TableReader> },
];

const HEAD_ROWS: &[Row] = &[
    Row::new("", "Driver Version", key::DRIVER_VERSION, word),
    Row::new("", "KMD Version", key::DRIVER_VERSION, word),
];

/// Errors are counted since the driver was loaded (`Volatile`) and over the card's life.
const ROWS: &[Row] = &[
    Row::new("GPU", "Product Name", key::NAME, text),
    Row::new("", "Serial Number", key::SERIAL, word),
    Row::new("", "GPU UUID", key::UUID, uuid),
    Row::new("", "VBIOS Version", key::VBIOS_VERSION, word),
    Row::new("", "Board Part Number", key::PART_NUMBER, word),
    // Older drivers print the board's number under this label, and newer ones the chip's.
    Row::new("", "GPU Part Number", key::PART_NUMBER, word),
    Row::new("MIG Mode", "Current", key::MIG_ENABLED, flag),
    Row::new("PCI", "Device Id", key::PCI_DEVICE_ID, device_id),
    Row::new("Link Width", "Max", key::LINK_MAX_WIDTH, count),
    Row::new("Link Width", "Current", key::LINK_WIDTH, count),
    Row::new("PCIe Generation", "Current", key::LINK_SPEED, link_speed),
    Row::new("FB Memory Usage", "Total", key::MEMORY_BYTES, mebibytes),
    Row::new("ECC Mode", "Current", key::ECC_ENABLED, flag),
    Row::part("Volatile Single Bit", "Total", key::ECC_CORRECTABLE),
    Row::part("Volatile", "SRAM Correctable", key::ECC_CORRECTABLE),
    Row::part("Volatile", "DRAM Correctable", key::ECC_CORRECTABLE),
    Row::part("Volatile Double Bit", "Total", key::ECC_UNCORRECTABLE),
    Row::part("Volatile", "SRAM Uncorrectable", key::ECC_UNCORRECTABLE),
    Row::part("Volatile", "SRAM Uncorrectable Parity", key::ECC_UNCORRECTABLE),
    Row::part("Volatile", "SRAM Uncorrectable SEC-DED", key::ECC_UNCORRECTABLE),
    Row::part("Volatile", "DRAM Uncorrectable", key::ECC_UNCORRECTABLE),
    Row::part("Aggregate Double Bit", "Total", key::ECC_LIFETIME_UNCORRECTABLE),
    Row::part("Aggregate", "SRAM Uncorrectable", key::ECC_LIFETIME_UNCORRECTABLE),
    Row::part("Aggregate", "SRAM Uncorrectable Parity", key::ECC_LIFETIME_UNCORRECTABLE),
    Row::part("Aggregate", "SRAM Uncorrectable SEC-DED", key::ECC_LIFETIME_UNCORRECTABLE),
    Row::part("Aggregate", "DRAM Uncorrectable", key::ECC_LIFETIME_UNCORRECTABLE),
    Row::part("Retired Pages", "Single Bit ECC", key::ECC_RETIRED_PAGES),
    Row::part("Retired Pages", "Double Bit ECC", key::ECC_RETIRED_PAGES),
    Row::new("Retired Pages", "Pending", key::ECC_REPAIR_PENDING, flag),
    Row::new("Retired Pages", "Pending Page Blacklist", key::ECC_REPAIR_PENDING, flag),
    Row::part("Remapped Rows", "Correctable Error", key::ECC_REMAPPED_ROWS),
    Row::part("Remapped Rows", "Uncorrectable Error", key::ECC_REMAPPED_ROWS),
    Row::new("Remapped Rows", "Pending", key::ECC_REPAIR_PENDING, flag),
    Row::new("Remapped Rows", "Remapping Failure Occurred", key::ECC_REPAIR_FAILED, flag),
];

/// `head` holds what the run printed once for all its GPUs.
fn open_gpu<'a>(builder: &'a mut DumpBuilder, head: &Fields, line: &Line) -> &'a mut Fields {
    let mut gpu = Draft::at(line.number);
    gpu.fields.push(key::KIND, DeviceKind::Gpu.as_str(), line.number);
    gpu.fields.push(key::VENDOR, Vendor::Nvidia.as_str(), line.number);
    gpu.fields.0.extend(head.iter().cloned());
    builder.open_device(gpu);
    &mut builder.current().fields
}

#[derive(Default)]
struct QueryReader {
    is_open: bool,
    has_values: bool,
    head: Fields,
    attached: Option<u64>,
    heading: String,
    /// `Volatile` or `Aggregate`, which older chips divide by `Single Bit` and `Double Bit`.
    period: String,
    /// MIG devices print their own memory and errors before the GPU's.
    is_in_mig_device: bool,
    /// That of the first line, and whether any has been deeper. A paste can lose all indents.
    indent: usize,
    is_indented: bool,
}

impl Reader for QueryReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let text = &*line.text;
        let (is_title, address) = (text.trim_matches('=') == "NVSMI LOG", parse(gpu_heading, text));
        if is_title && self.is_open {
            return LineUse::NextRun;
        }
        if is_title || address.is_some() {
            (self.is_open, self.indent, self.is_in_mig_device) = (true, line.indent, false);
            if let Some(address) = address {
                let fields = open_gpu(builder, &self.head, line);
                fields.push(key::PCI_ADDRESS, address.to_string(), line.number);
                self.heading = "GPU".into();
            }
            return LineUse::Taken(Role::Heading);
        }
        let is_deeper = line.indent > self.indent;
        if !self.is_open || self.is_indented && !is_deeper {
            return LineUse::Declined;
        }
        let role = match text.split_once(" : ") {
            Some((label, value)) => self.value(builder, label.trim_end(), value.trim(), line),
            None if (is_deeper || !after_break) && is_heading(text) => self.enter(text),
            None if is_deeper && !after_break => Role::Unknown,
            None => return LineUse::Declined,
        };
        self.is_indented |= is_deeper;
        LineUse::Taken(role)
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.has_values
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        if self.attached != Some(builder.devices.len() as u64) {
            builder.note_missing(builder.last_line, "some of the attached GPUs, or their count");
        }
        (Tool::NvidiaSmi, Some(Dialect::Query))
    }
}

impl QueryReader {
    fn enter(&mut self, heading: &str) -> Role {
        self.is_in_mig_device |= heading == "MIG Device";
        if self.is_in_mig_device {
            return Role::Unknown;
        }
        if matches!(heading, "Volatile" | "Aggregate") {
            heading.clone_into(&mut self.period);
        }
        self.heading = match heading {
            "Single Bit" | "Double Bit" => format!("{} {heading}", self.period),
            _ => heading.to_owned(),
        };
        rows::heading_role(ROWS, &self.heading)
    }

    fn value(&mut self, builder: &mut DumpBuilder, label: &str, value: &str, line: &Line) -> Role {
        self.is_in_mig_device &= !matches!(label, "Accounting Mode" | "Serial Number");
        let role = match builder.devices.last_mut() {
            _ if self.is_in_mig_device => Role::Unknown,
            Some(gpu) => rows::record(ROWS, &mut gpu.fields, (&self.heading, label), value, line),
            None if label == "Attached GPUs" => {
                self.attached = rows::number(value);
                Role::Field
            }
            None => rows::record(HEAD_ROWS, &mut self.head, ("", label), value, line),
        };
        self.has_values |= role == Role::Field;
        role
    }
}

/// `GPU 00000000:04:00.0`
fn gpu_heading(input: &str) -> IResult<&str, PciAddress> {
    all_consuming(preceded(tag("GPU "), pci_line::address)).parse(input)
}

/// `Link Width`: a few words that no dump prints.
fn is_heading(text: &str) -> bool {
    stray::is_label_like(text)
        && !text.contains("  ")
        && label::leading(text).is_none()
        && notice::recognise(text).is_none()
}

#[derive(Default)]
struct ListReader {
    last_index: Option<u64>,
}

impl Reader for ListReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        // No line of this layout has a fixed start, so a logger's prefix may still be there.
        let unprefixed = &line.text[line.text.find("GPU ").unwrap_or(0)..];
        let Some((index, name, printed_uuid)) = parse(list_entry, unprefixed) else {
            // This takes the place of a GPU that has left the bus, and the list goes on.
            if self.last_index.is_some() && line.text.starts_with(failure::LOST_GPU) {
                builder.note(DiagnosticCode::SmiFailed, line.number, &*line.text);
                return LineUse::Taken(Role::Message);
            }
            // MIG devices are slices of the GPU above them.
            let is_slice = self.last_index.is_some() && line.text.contains("(UUID: MIG-");
            return if is_slice { LineUse::Taken(Role::Unknown) } else { LineUse::Declined };
        };
        if self.last_index.is_some_and(|last| index <= last) {
            return LineUse::NextRun;
        }
        self.last_index = Some(index);
        let fields = open_gpu(builder, &Fields::default(), line);
        fields.push(key::SMI_INDEX, index, line.number);
        fields.offer_value(key::NAME, text(name), line.number);
        fields.offer_value(key::UUID, uuid(printed_uuid), line.number);
        LineUse::Taken(Role::Field)
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        true
    }

    fn conclude(&mut self, _builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        (Tool::NvidiaSmi, Some(Dialect::List))
    }
}

/// `GPU 0: Quadro K4200 (UUID: GPU-0a1b2c3d-1111-2222-3333-444455556666)`
fn list_entry(input: &str) -> IResult<&str, (u64, &str, &str)> {
    let index = delimited(tag("GPU "), u64, (char(':'), space1));
    let uuid = delimited(tag(" (UUID: "), take_till(|c| c == ')'), char(')'));
    (index, take_until(" (UUID: "), uuid).parse(input)
}

#[derive(Default)]
struct TableReader {
    is_open: bool,
    has_ended: bool,
    head: Fields,
}

impl Reader for TableReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let Some(cells) = table::cells(line) else { return LineUse::Declined };
        let first = cells.first().copied().unwrap_or_default();
        let is_title = first.starts_with("NVIDIA-SMI ");
        if self.is_open && (is_title || first.starts_with("AMD-SMI ")) {
            return LineUse::NextRun;
        }
        self.is_open |= is_title || cells.get(1).is_some_and(|cell| cell.starts_with("Bus-Id"));
        self.has_ended = table::is_later_box(first);
        let number = line.number;
        LineUse::Taken(match cells[..] {
            _ if !self.is_open => return LineUse::Declined,
            _ if is_title => {
                let labels = ["Driver Version:", "KMD Version:"];
                let driver = labels.iter().find_map(|label| table::labelled(first, label));
                self.head.offer_value(key::DRIVER_VERSION, driver.and_then(word), number);
                Role::Field
            }
            // `|   0  Quadro K4200     Off  | 00000000:04:00.0  On |      N/A |`
            [_, place, errors, ..]
                if let Some((index, name)) = table::index(first)
                    && let Some(address) = rows::address(place) =>
            {
                let errors = errors.rsplit(' ').next().and_then(count);
                let fields = open_gpu(builder, &self.head, line);
                fields.push(key::SMI_INDEX, index, number);
                fields.offer_value(key::NAME, table::whole_name(without_mode(name)), number);
                fields.offer_value(key::PCI_ADDRESS, Some(address), number);
                fields.offer_value(key::ECC_UNCORRECTABLE, errors, number);
                Role::Field
            }
            // `| 30%  41C  P8  14W / 110W |  210MiB /  4035MiB |  0%  Default |`
            [_, usage, ..]
                if let Some(total) = table::total_memory(usage)
                    && let Some(gpu) = builder.devices.last_mut() =>
            {
                gpu.fields.offer_value(key::MEMORY_BYTES, Some(total), number);
                Role::Field
            }
            _ => Role::Heading,
        })
    }

    fn is_confirmed(&self, _builder: &DumpBuilder) -> bool {
        self.is_open
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        if !self.has_ended {
            builder.note_missing(builder.last_line, "the box of processes that ends the table");
        }
        (Tool::NvidiaSmi, Some(Dialect::Table))
    }
}

/// The name shares its cell with the persistence mode, or on Windows the driver model.
fn without_mode(cell: &str) -> &str {
    match cell.rsplit_once(' ') {
        Some((name, "On" | "Off" | "N/A" | "ERR!" | "WDDM" | "TCC" | "MCDM")) => name.trim_end(),
        _ => cell,
    }
}

fn uuid(printed: &str) -> Option<Value> {
    const LENGTH: usize = "GPU-0a1b2c3d-1111-2222-3333-444455556666".len();
    value::read(Syntax::Uuid, printed).ok()?.filter(|_| printed.len() == LENGTH)
}

/// `0x11B410DE` has the device in its high half, and the vendor in its low.
fn device_id(printed: &str) -> Option<Value> {
    rows::number(printed).filter(|ids| ids & 0xffff == 0x10de).map(|ids| Value::Int(ids >> 16))
}

/// A PCIe generation, in the unit that amd-smi prints.
fn link_speed(generation: &str) -> Option<Value> {
    const SPEEDS: [&str; 6] = ["2.5", "5", "8", "16", "32", "64"];
    let speed = SPEEDS.get(generation.parse::<usize>().ok()?.checked_sub(1)?)?;
    Some(format!("{speed} GT/s").into())
}
