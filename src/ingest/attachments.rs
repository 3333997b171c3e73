//! A mail and its attachments are one ticket, which may show several machines as a thread does.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::prepare::Prepared;
use crate::read::name_in_thread;
use crate::record::{DeviceKind, Dump, Tool};

/// By a mail's name, what each of its machines has shown so far.
#[derive(Default)]
pub struct Attachments(FxHashMap<String, Vec<Vec<Hardware>>>);

/// The names of the processors and of the GPUs in one dump.
struct Hardware {
    tool: Option<Tool>,
    names: [Vec<String>; 2],
}

impl Hardware {
    fn of(dump: &Dump) -> Self {
        let names = |kind| {
            let devices = dump.devices.iter().filter(|device| device.kind == Some(kind));
            devices.filter_map(|it| it.marketing_name.clone().or_else(|| it.name.clone())).collect()
        };
        Self { tool: dump.tool, names: [DeviceKind::Cpu, DeviceKind::Gpu].map(names) }
    }

    /// A GPU that is missing from one run does not make another machine. Each tool has its own
    /// names, so only the runs of one can be compared.
    fn is_other_machine(&self, other: &Self) -> bool {
        let differ = |(one, other): (&Vec<String>, &Vec<String>)| {
            !one.is_empty() && !other.is_empty() && one.iter().all(|name| !other.contains(name))
        };
        self.tool == other.tool && self.names.iter().zip(&other.names).any(differ)
    }
}

impl Attachments {
    /// Renames an attachment to `NAME/machine-2` if it shows other hardware than an earlier one,
    /// whose dump it would otherwise replace.
    pub fn tell_apart(&mut self, text: &mut Prepared) -> Result<()> {
        if !matches!(&text.sightings[..], [(sighted, None)] if sighted.is_part_of_mail) {
            return Ok(());
        }
        let shown: Vec<_> = text.parsed()?.contents.dumps.iter().map(Hardware::of).collect();
        let Some(name) = text.sightings[0].0.hosts.first_mut() else { return Ok(()) };
        let machines = self.0.entry(name.clone()).or_default();
        let fits = |known: &Vec<Hardware>| {
            !known.iter().any(|old| shown.iter().any(|new| new.is_other_machine(old)))
        };
        let index = machines.iter().position(fits).unwrap_or(machines.len());
        machines.resize_with(machines.len().max(index + 1), Vec::new);
        machines[index].extend(shown);
        *name = name_in_thread(name, index as u32);
        Ok(())
    }
}
