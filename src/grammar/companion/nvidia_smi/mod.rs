//! nvidia-smi: `-q`, `-L` and the default table.

mod overview;
mod query;

use nom::bytes::complete::{tag, take_till, take_until};
use nom::character::complete::{char, space1, u64};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::rows::text;
use super::{Layout, boxed, failure, pci_line};
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::parsers::parse;
use crate::grammar::{LineUse, Reader, value};
use crate::record::catalog::Syntax;
use crate::record::{
    Device, DeviceKind, DiagnosticCode, Dialect, Dump, Fields, Lookup, PciAddress, Role, Tool,
    Value, Vendor, key,
};
use crate::transcript::Line;

pub const LAYOUTS: &[Layout] = &[
    Layout { hints: &["NVSMI", "GPU 0000"], new_reader: boxed::<query::QueryReader> },
    Layout { hints: &["(UUID:"], new_reader: boxed::<ListReader> },
    Layout { hints: &["NVIDIA-SMI", "Disp.A"], new_reader: boxed::<overview::TableReader> },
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

fn uuid(printed: &str) -> Option<Value> {
    const LENGTH: usize = "GPU-0a1b2c3d-1111-2222-3333-444455556666".len();
    value::read(Syntax::Uuid, printed).ok()?.filter(|_| printed.len() == LENGTH)
}

/// Notes a figure in whose place nvidia-smi printed an error. False for any other value.
fn note_error(gpu: &mut Fields, value: &str, line: u32) -> bool {
    /// A few sensors can fail on a card that still computes, such as the fan's and the power's.
    const MOST_SENSORS: u64 = 3;
    match value.trim_matches(['[', ']']) {
        "GPU is lost" => gpu.offer(key::UNRESPONSIVE, true, line),
        "GPU requires reset" => gpu.offer(key::RECOVERY_ACTION, "Reset", line),
        "ERR!" | "Unknown Error" => match gpu.get_mut(key::UNREADABLE_FIGURES.name) {
            Some(Value::Int(count)) => {
                *count += 1;
                if *count > MOST_SENSORS {
                    gpu.offer(key::UNRESPONSIVE, true, line);
                }
            }
            _ => gpu.push(key::UNREADABLE_FIGURES, 1_u64, line),
        },
        _ => return false,
    }
    true
}

/// The card in `WARNING: infoROM is corrupted at gpu 0000:3B:00.0`, which follows a whole run.
pub fn corrupt_inforom(text: &str) -> Option<PciAddress> {
    parse(preceded(tag("WARNING: infoROM is corrupted at gpu "), pci_line::address), text)
}

pub fn note_inforom(run: &mut Dump, address: PciAddress, line: &Line) {
    let is_there =
        |gpu: &&mut Device| gpu.fields.pci_address().is_some_and(|it| it.is_same(address));
    if let Some(gpu) = run.devices.iter_mut().find(is_there) {
        gpu.fields.offer(key::INFOROM_CORRUPT, true, line.number);
        run.last_line = line.number;
        if !run.lines.is_empty() {
            run.lines.push(line.kept_as(Role::Field));
        }
    }
}
