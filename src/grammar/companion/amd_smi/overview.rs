//! The table that amd-smi prints when it is given no arguments.

use super::{driver_version, new_gpu};
use crate::grammar::builder::DumpBuilder;
use crate::grammar::companion::rows::{count, word};
use crate::grammar::companion::{pci_line, table};
use crate::grammar::{LineUse, Reader};
use crate::record::{Dialect, Fields, Role, Tool, Value, key};
use crate::transcript::Line;

#[derive(Default)]
pub struct TableReader {
    is_open: bool,
    has_ended: bool,
    /// From the head. The driver is every GPU's, and the VBIOS only the first's.
    head: Fields,
}

impl Reader for TableReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, _after_break: bool) -> LineUse {
        let Some(cells) = table::cells(line) else { return LineUse::Declined };
        let first = cells.first().copied().unwrap_or_default();
        let is_title = first.starts_with("AMD-SMI ");
        if self.is_open && (is_title || first.starts_with("NVIDIA-SMI ")) {
            return LineUse::NextRun;
        }
        self.is_open |= is_title || first.starts_with("BDF ") && first.ends_with("GPU-Name");
        self.has_ended = table::is_later_box(first);
        let number = line.number;
        LineUse::Taken(match cells[..] {
            _ if !self.is_open => return LineUse::Declined,
            [head] => {
                let driver = table::labelled(head, "amdgpu version:").and_then(driver_version);
                let vbios = table::labelled(head, "VBIOS version:").and_then(word);
                self.head.offer_value(key::DRIVER_VERSION, driver, number);
                self.head.offer_value(key::VBIOS_VERSION, vbios, number);
                Role::Heading
            }
            // `| 0000:1b:00.0    AMD Instinct MI300X | 0 %   41 °C   0   140/750 W |`
            [_, state] if let Ok((name, address)) = pci_line::address(first) => {
                let mut gpu = new_gpu(line);
                gpu.fields.push(key::PCI_ADDRESS, address.to_string(), number);
                table::record_name(&mut gpu.fields, name.trim(), number);
                gpu.fields.offer_value(key::ECC_UNCORRECTABLE, error_count(state), number);
                gpu.fields.0.extend(self.head.iter().cloned());
                self.head.0.retain(|field| field.name != key::VBIOS_VERSION.name);
                builder.open_device(gpu);
                Role::Field
            }
            // `|   0       3       2        SPX/NPS1 | 0 %    N/A    283/196592 MB |`
            [_, usage]
                if let Some((index, rest)) = table::index(first)
                    && let Some(gpu) = builder.devices.last_mut() =>
            {
                let modes = rest.rsplit(' ').next().filter(|modes| *modes != "N/A");
                let (compute, memory) = modes.and_then(|modes| modes.split_once('/')).unzip();
                gpu.fields.offer(key::SMI_INDEX, index, number);
                gpu.fields.offer_value(key::COMPUTE_PARTITION, compute.and_then(word), number);
                gpu.fields.offer_value(key::MEMORY_PARTITION, memory.and_then(word), number);
                gpu.fields.offer_value(key::MEMORY_BYTES, table::total_memory(usage), number);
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
        (Tool::AmdSmi, Some(Dialect::Table))
    }
}

/// The third figure of `0 %   41 °C   0   140/750 W`, in which any can be `N/A`.
fn error_count(cell: &str) -> Option<Value> {
    let is_unit = |word: &&str| *word == "%" || word.ends_with('C');
    cell.split_whitespace()
        .filter(|word| !is_unit(word))
        .nth(2)
        .filter(|word| !word.contains('/'))
        .and_then(count)
}
