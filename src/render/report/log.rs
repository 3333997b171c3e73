//! The lines around a machine's dumps that gpudb matched: errors, kernel messages and commands.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::redact::Redactor;
use crate::check::{self, Evidence, Finding};
use crate::machine::Sources;
use crate::record::EventKind::{self, *};
use crate::record::{Event, Symptom};
use crate::render::document::{Block, LogBlock};

/// A log repeats itself, and the findings quote the lines that matter most.
const MOST_LINES: usize = 40;

pub struct Log {
    pub host: String,
    /// The first line of each event that is worth quoting.
    lines: Vec<(Event, Evidence)>,
    /// The index there of the line that best shows how the user's own program failed.
    error: Option<usize>,
    /// All that the rules can know of the lines, the release, kernel and system included.
    meaning: Vec<Event>,
}

impl Log {
    pub fn of(sources: &Sources) -> Self {
        let machine = &sources.built.machine;
        let events = machine.events().iter().filter(|event| event.complaint.is_none());
        let mut quoted = FxHashSet::default();
        let lines = events.clone().filter(|event| is_quoted(event));
        let lines = lines.filter(|event| quoted.insert((&event.source, event.line)));
        let lines: Vec<_> = lines.map(|event| (event.clone(), Evidence::from(event))).collect();
        let error = check::failures(machine)
            .into_iter()
            .filter(|it| !is_kernels(it.kind))
            .find_map(|error| {
                lines
                    .iter()
                    .position(|(it, _)| (&it.source, it.line) == (&error.source, error.line))
            });
        Self { host: machine.host.clone(), lines, error, meaning: events.cloned().collect() }
    }

    /// Adds findings to what a reader of the report is told.
    pub fn restate<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) {
        self.meaning.extend(findings.map(check::reported_event));
    }

    pub fn is_empty(&self) -> bool {
        self.meaning.is_empty()
    }

    pub fn redact(&mut self, redactor: &mut Redactor) {
        self.host = redactor.host(&self.host);
        self.lines.iter_mut().for_each(|(_, line)| redactor.evidence(line));
        let events = self.lines.iter_mut().map(|(event, _)| event).chain(&mut self.meaning);
        events.for_each(|event| *event = redactor.event(event, false));
    }

    /// The error that the user's own program ended with.
    pub fn error(&self) -> Option<&str> {
        let (event, line) = &self.lines[self.error?];
        // A bare `False` means something only with the line before it, which the value tells of.
        Some(if line.text.contains(' ') || event.value.is_empty() {
            &line.text
        } else {
            &event.value
        })
    }

    pub fn has_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Whether this is a line in which the kernel says that a card has failed.
    pub fn is_kernel_error(&self, text: &str) -> bool {
        let is_error = |event: &Event| {
            is_kernels(event.kind) || event.address.is_some() || event.action.is_some()
        };
        self.lines.iter().any(|(event, line)| line.text == text && is_error(event))
    }

    pub fn block(&self, names_host: bool) -> Block {
        Block::Log(LogBlock {
            host: names_host.then(|| self.host.clone()),
            lines: self.lines.iter().take(MOST_LINES).map(|(_, line)| line.clone()).collect(),
            omitted_lines: self.lines.len().saturating_sub(MOST_LINES),
            meaning: self.meaning.clone(),
        })
    }

    pub fn objects(&self) -> impl Iterator<Item = Json> {
        self.lines.iter().map(
            |(Event { kind, value, basis, .. }, Evidence { source, line, text, .. })| {
                json!({
                    "source": source, "host": self.host, "kind": kind, "value": value, "line": line,
                    "basis": basis, "text": text,
                })
            },
        )
    }
}

/// The others only show that there is a log or a ticket, or what the machine is. The report says
/// that elsewhere, and their lines are mostly a person's own words.
fn is_quoted(event: &Event) -> bool {
    const FACTS: [EventKind; 16] = [
        KernelOption,
        DriverDisabled,
        DriverBlacklisted,
        SecureBoot,
        DkmsInstalled,
        DkmsStatus,
        GpuProbed,
        GpuAdded,
        MesFirmware,
        FirmwarePackage,
        TorchBuild,
        KfdGroup,
        InGroup,
        RanAsRoot,
        Override,
        ContainerRun,
    ];
    let is_printed_sign = event.kind == Sign && event.basis == crate::record::Basis::Printed;
    event.kind.class() != crate::record::EventClass::Fact
        || is_printed_sign
        || FACTS.contains(&event.kind)
}

fn is_kernels(kind: EventKind) -> bool {
    kind == ProgramFault || kind.symptom() == Some(Symptom::DriverTrouble)
}
