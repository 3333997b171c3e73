//! The lines around a machine's dumps that gpudb matched: errors, kernel messages and commands.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::redact::Redactor;
use crate::check::{self, Evidence};
use crate::machine::{self, Event, Sources};
use crate::record::ObservationKind::{self, *};
use crate::record::key;
use crate::render::document::{Block, LogBlock};

/// A log repeats itself, and the findings quote the lines that matter most.
const MOST_LINES: usize = 40;

pub struct Log {
    pub host: String,
    /// The first line of each event.
    lines: Vec<(Event, Evidence)>,
    /// All that the rules can know of the lines, the release, kernel and system included.
    meaning: Vec<Event>,
}

impl Log {
    /// `None` if the machine has no observations.
    pub fn of(sources: &Sources) -> Option<Self> {
        let machine = &sources.built.machine;
        let dated = sources.observations.iter().map(|(at, found)| (*at, found));
        let fields = [key::OS, key::KERNEL_VERSION, key::ROCM_VERSION].into_iter();
        let facts = fields.filter_map(|key| machine::observation_of(key.name, dated.clone()));
        let facts = facts.map(Event::of).filter(|fact| !machine.events().contains(fact));
        let meaning: Vec<_> = facts.chain(machine.events().iter().cloned()).collect();

        let first_line = |event: &Event| {
            let (_, found) = dated.clone().find(|(_, found)| event.is(found))?;
            Some((event.clone(), check::observed_line(found)))
        };
        let mut quoted = FxHashSet::default();
        let lines = machine.events().iter().filter(|event| is_quoted(event.kind));
        let lines = lines.filter_map(first_line);
        let lines = lines.filter(|(_, line)| quoted.insert((line.source.clone(), line.line)));
        let log = Self { host: machine.host.clone(), lines: lines.collect(), meaning };
        (!log.meaning.is_empty()).then_some(log)
    }

    pub fn redact(&mut self, redactor: &mut Redactor) {
        self.host = redactor.host(&self.host);
        self.lines.iter_mut().for_each(|(_, line)| redactor.evidence(line));
    }

    /// The error that the user's own program ended with.
    pub fn error(&self) -> Option<&str> {
        let (_, line) = self.lines.iter().find(|(event, _)| is_program_error(event))?;
        Some(&line.text)
    }

    pub fn has_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Whether this is a line in which the kernel says that a card has failed.
    pub fn is_kernel_error(&self, text: &str) -> bool {
        self.lines.iter().any(|(event, line)| line.text == text && is_card_failure(event.kind))
    }

    pub fn block(&self, names_host: bool) -> Block {
        let shown = self.lines.iter().take(MOST_LINES).map(|(_, line)| line);
        let more = self.lines.len().saturating_sub(MOST_LINES);
        let more = (more > 0).then(|| format!("(and {more} more)"));
        Block::Log(LogBlock {
            host: names_host.then(|| self.host.clone()),
            lines: shown.map(|line| line.text.clone()).chain(more).collect(),
            meaning: self.meaning.clone(),
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = Json> {
        self.lines.iter().map(
            |(Event { kind, value, basis }, Evidence { source, line, text, .. })| {
                json!({
                    "source": source, "host": self.host, "kind": kind, "value": value, "line": line,
                    "basis": basis, "text": text,
                })
            },
        )
    }
}

/// The others only show that there is a log, or which release, system or build is meant.
fn is_quoted(kind: ObservationKind) -> bool {
    !matches!(kind, KernelLog | RocmHint | RocmPackage | DkmsBuild | Wsl | Hypervisor)
}

fn is_program_error(event: &Event) -> bool {
    match event.kind {
        // The kernel logs a page fault too, with the card's address.
        PageFault | GpuHang => event.address().is_none(),
        NoCode | NoDevice | OutOfMemory | GpuCallFailed | Segfault | LibraryMissing
        | HeaderMissing | DeviceLibraryMissing | CudaRequired | WslFailure | HostcallRefused
        | KfdDenied | DkmsFailed | ModuleRefused => true,
        _ => false,
    }
}

fn is_card_failure(kind: ObservationKind) -> bool {
    const ERRORS: [ObservationKind; 13] = [
        AtomicsRejected,
        ChipRefused,
        KfdFailed,
        GpuInitFailed,
        BarUnassigned,
        FirmwareMissing,
        InitStepFailed,
        PageFault,
        GpuHang,
        GpuReset,
        HardwareError,
        Xid,
        LegacyDriver,
    ];
    ERRORS.contains(&kind)
}
