//! The table that nvidia-smi prints when it is given no arguments.

use super::{note_error, open_gpu};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::companion::rows::{self, count, word};
use crate::grammar::companion::table;
use crate::grammar::{LineUse, Reader};
use crate::record::{Dialect, Fields, Role, Tool, key};
use crate::transcript::Line;

#[derive(Default)]
pub struct TableReader {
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
        let role = match cells[..] {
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
                table::record_name(fields, without_mode(name), number);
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
        };
        if let Some(gpu) = builder.devices.last_mut() {
            // A row with no GPU's number, such as the one for MIG, is part of the GPU above it.
            line.text
                .matches("ERR!")
                .for_each(|error| _ = note_error(&mut gpu.fields, error, number));
        }
        LineUse::Taken(role)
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
