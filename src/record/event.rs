//! One message of a program, the kernel or a person, inside a dump or beside it.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{DiagnosticCode, EventKind, PciAddress, Tool, spelled_enum};

/// What a line says, and where it stands.
///
/// Two events are equal if they say the same, wherever and whenever they were printed. A log that
/// repeats last night's lines is therefore no change to its host.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// The path as given, with `!/` before an archive's member.
    pub source: Option<String>,
    pub host: Option<String>,
    pub kind: EventKind,
    /// A short form of the message for people, or the bare fact, such as a version. Like `values`
    /// it holds no time, user, host or home folder, so a redacted report can quote it.
    pub value: String,
    /// The physical line on which it first stands, from 1.
    pub line: u32,
    pub basis: Basis,
    /// What the named groups of its pattern caught, such as `target` and `errno`.
    pub values: BTreeMap<String, String>,
    /// The PCI device that a line of the kernel is about.
    pub address: Option<PciAddress>,
    pub action: Option<Action>,
    pub lasts: Option<Lasts>,
    /// Set if a tool's own dump holds the message.
    pub complaint: Option<Complaint>,
    /// The log's own stamp on the first line, as printed: `9021.337412` or `Mar 01 10:00:01`.
    pub time: Option<String>,
    pub count: u32,
    /// Where it stands for the last time, which tells whether it came before or after a boot.
    pub last_line: u32,
    /// The first line itself, without colour or quoting. This may be private.
    pub text: String,
    /// The bytes of `text` that the pattern matched.
    #[serde(skip)]
    pub matched: Range<usize>,
}

/// Which run a message is from, and what the run's reader took it for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Complaint {
    /// `None` for a host that did not answer.
    pub tool: Option<Tool>,
    pub code: DiagnosticCode,
}

spelled_enum! {
    /// Who says so.
    pub enum Basis {
        /// A program printed it.
        Printed = "printed",
        /// A person wrote it, as in an issue form.
        Stated = "stated",
    }
}

spelled_enum! {
    /// What a fault that the driver logged calls for, from the least to the most.
    pub enum Action {
        Nothing = "nothing",
        Reboot = "reboot",
        Cool = "cool",
        Reseat = "reseat",
        Replace = "replace",
    }
}

spelled_enum! {
    /// What ends a fault that the driver logged.
    pub enum Lasts {
        /// It is over once the log no longer has it.
        Log = "log",
        /// It is over once a later dump lists the card.
        Listed = "listed",
        /// It is over after the next boot.
        Boot = "boot",
        /// It stays with the card until that is replaced.
        Card = "card",
    }
}

impl Event {
    /// So many equal lines are a burst, where one or two may be chance.
    const BURST: u32 = 3;

    pub fn new(kind: EventKind, value: impl Into<String>, basis: Basis) -> Self {
        Self {
            source: None,
            host: None,
            kind,
            value: value.into(),
            line: 0,
            basis,
            values: BTreeMap::new(),
            address: None,
            action: None,
            lasts: None,
            complaint: None,
            time: None,
            count: 1,
            last_line: 0,
            text: String::new(),
            matched: 0..0,
        }
    }

    pub fn with(mut self, name: &str, value: impl Into<String>) -> Self {
        self.values.insert(name.to_owned(), value.into());
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The gfx target that the message names.
    pub fn target(&self) -> Option<&str> {
        self.get("target")
    }

    /// The kernel's negative error number, such as -12 for ENOMEM.
    pub fn errno(&self) -> Option<i32> {
        self.get("errno")?.parse().ok()
    }

    pub fn is_from(&self, tool: Tool) -> bool {
        self.complaint.is_some_and(|complaint| complaint.tool == Some(tool))
    }

    /// Equal for `ring 3 failed (-110)` and `ring 5 failed (-22)`. A known message has its value.
    pub fn shape(&self) -> &str {
        self.get("shape").unwrap_or(&self.value)
    }

    /// Whether it is a crash of the kernel or an uncorrected error of the host, and not a GPU's line.
    pub fn is_kernels_own(&self) -> bool {
        self.kind == EventKind::UnknownDriverError && self.get("kernel").is_some()
    }

    pub fn is_repeated(&self) -> bool {
        self.count >= Self::BURST
    }

    /// The line without the log's stamp and host, so that it reads the same on every host.
    pub fn quote(&self) -> &str {
        let stamp = self.time.as_ref().and_then(|time| self.text.split_once(time.as_str()));
        let Some((_, rest)) = stamp else { return &self.text };
        rest.split_once("kernel: ").map_or(rest, |(_, said)| said).trim_start_matches([']', ' '])
    }

    /// A copy that has its source, its host and its physical lines there.
    pub fn located(&self, source: &str, host: Option<&str>, physical: impl Fn(u32) -> u32) -> Self {
        Self {
            source: Some(source.to_owned()),
            host: host.map(str::to_owned),
            line: physical(self.line),
            last_line: physical(self.last_line),
            ..self.clone()
        }
    }

    fn meaning(&self) -> impl Eq + Hash {
        (self.kind, &self.value, self.basis, &self.values, self.address, self.complaint)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        self.meaning() == other.meaning()
    }
}

impl Eq for Event {}

impl Hash for Event {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.meaning().hash(state);
    }
}
