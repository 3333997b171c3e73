//! `nvidia-smi -q`: values under nested headings.

use nom::bytes::complete::tag;
use nom::combinator::all_consuming;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::{note_error, open_gpu, uuid};
use crate::grammar::around::{notice, stray};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::companion::pci_line;
use crate::grammar::companion::rows::{self, Row, count, flag, mebibytes, text, word};
use crate::grammar::parsers::parse;
use crate::grammar::{LineUse, Reader, label};
use crate::record::{Dialect, Fields, PciAddress, Role, Tool, Value, key};
use crate::transcript::Line;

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
    Row::new("", "Replays Since Reset", key::LINK_REPLAYS, count),
    Row::new("", "GPU Recovery Action", key::RECOVERY_ACTION, recovery_action),
    Row::new("", "Reset Required", key::RECOVERY_ACTION, reset_if_yes),
    Row::new("", "Drain and Reset Recommended", key::RECOVERY_ACTION, reset_if_yes),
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
    Row::new("", "Channel Repair Pending", key::ECC_REPAIR_PENDING, flag),
    Row::new("", "TPC Repair Pending", key::ECC_REPAIR_PENDING, flag),
    Row::new("", "Unrepairable Memory", key::ECC_REPAIR_FAILED, flag),
    Row::new("", "SRAM Threshold Exceeded", key::ECC_REPAIR_FAILED, flag),
];

#[derive(Default)]
pub struct QueryReader {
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
            Some(gpu) => match note_error(&mut gpu.fields, value, line.number) {
                true => Role::Field,
                false => rows::record(ROWS, &mut gpu.fields, (&self.heading, label), value, line),
            },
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

/// `Reset`, `Reboot` or `Drain and Reset`. A sound card has `None`.
fn recovery_action(printed: &str) -> Option<Value> {
    text(printed).filter(|_| printed != "None")
}

/// Older drivers have flags in place of a recovery action.
fn reset_if_yes(printed: &str) -> Option<Value> {
    (printed == "Yes").then(|| "Reset".into())
}
