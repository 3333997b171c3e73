//! The known lines: the rows of `data/messages/`, and the patterns of `data/problems/`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Captures;
use serde::Deserialize;

use super::kernel;
use super::pattern::{Prefilter, TablePattern};
use super::prose::{self, Setting};
use crate::known::PROBLEMS;
use crate::record::{Action, Basis, Event, EventClass, EventKind, Lasts, group_by, tsv};

/// The shapes come last, since they count only where no other row has explained the line.
const TABLES: [&str; 7] = [
    include_str!("../../data/messages/facts.tsv"),
    include_str!("../../data/messages/programs.tsv"),
    include_str!("../../data/messages/kernel.tsv"),
    include_str!("../../data/messages/harmless.tsv"),
    include_str!("../../data/messages/amdgpu.tsv"),
    include_str!("../../data/messages/nvidia.tsv"),
    include_str!("../../data/messages/shapes.tsv"),
];

/// Each match looks at the whole line again, so without a bound the time would be quadratic.
const MOST_MATCHES: usize = 16;
/// A longer value was not understood: its pattern ran on into other text.
const LONGEST_VALUE: usize = 100;

/// Where a line counts. data/messages/README.md explains each.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Output,
    Kernel,
    Stray,
    Ticket,
    Prose,
    Anywhere,
}

#[derive(Deserialize)]
pub struct Row {
    pub kind: EventKind,
    pub place: Place,
    pub after: Option<&'static str>,
    pattern: &'static str,
    value: &'static str,
    action: Option<Action>,
    lasts: Option<Lasts>,
    #[cfg(test)]
    pub example: &'static str,
    #[cfg(test)]
    pub gives: &'static str,
}

pub struct Message {
    pub row: Row,
    pub pattern: TablePattern,
    after: Option<TablePattern>,
}

pub static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let message = |row: Row| Message {
        pattern: TablePattern::new(row.pattern),
        after: row.after.map(TablePattern::new),
        row,
    };
    TABLES.into_iter().flat_map(tsv::rows).chain(sign_rows()).map(message).collect()
});

static PREFILTER: LazyLock<Prefilter> = LazyLock::new(|| {
    Prefilter::new(MESSAGES.iter().map(|it| it.after.as_ref().unwrap_or(&it.pattern)))
});

fn sign_rows() -> impl Iterator<Item = Row> {
    let row = |name: &'static str, (pattern, is_prose)| Row {
        kind: EventKind::Sign,
        place: if is_prose { Place::Anywhere } else { Place::Output },
        after: None,
        pattern,
        value: name,
        action: None,
        lasts: None,
        #[cfg(test)]
        example: "",
        #[cfg(test)]
        gives: "",
    };
    let rows = PROBLEMS.iter().flat_map(|it| it.patterns().map(move |line| row(&it.name, line)));
    group_by(rows, |row| (row.pattern, row.place == Place::Anywhere))
        .into_iter()
        .filter_map(|equal| equal.into_iter().next())
}

/// The patterns and values of all rows. Their words are the programs' own, and are not redacted.
pub fn known_wordings() -> impl Iterator<Item = &'static str> {
    MESSAGES.iter().flat_map(|message| [message.row.pattern, message.row.value])
}

/// Whether the event is a line that matches this pattern of a known problem.
pub fn is_sign(event: &Event, pattern: &str) -> bool {
    event.kind == EventKind::Sign && event.get("pattern") == Some(&digest(pattern))
}

/// Tells texts apart without keeping them, since they may be private.
fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..8].to_owned()
}

/// The rows that a line may match.
#[derive(Clone, Default)]
pub struct Candidates(Vec<usize>);

impl Candidates {
    pub fn of(line: &str) -> Self {
        Self(PREFILTER.candidates(line))
    }

    fn messages(&self) -> impl Iterator<Item = &'static Message> {
        self.0.iter().map(|index| &MESSAGES[*index])
    }

    /// The rows for the next line, as `uname -r` gives that for a bare `6.8.0-51-generic`.
    pub fn questions(&self, line: &str) -> Vec<&'static Message> {
        let is_asked = |message: &&Message| {
            message.after.as_ref().is_some_and(|after| after.regex().is_match(line.as_bytes()))
        };
        self.messages().filter(is_asked).collect()
    }

    /// The messages in the line, each with the place in which it counts. `is_wanted` chooses by
    /// the bytes that matched.
    pub fn read(
        &self,
        line: &str,
        setting: Setting,
        is_wanted: &dyn Fn(&Range<usize>) -> bool,
    ) -> Vec<(Event, Place)> {
        let mut found: Vec<(Event, Place)> = Vec::new();
        for message in self.messages().filter(|message| message.after.is_none()) {
            let Row { kind, place, .. } = message.row;
            let settles = |earlier: &Event| match kind {
                EventKind::Sign => false,
                _ if kind.is_unknown() => earlier.kind.class() != EventClass::Fact,
                _ => earlier.kind == kind,
            };
            let is_unwanted = kind == EventKind::KernelLog && setting.has_kernel_log
                || kind == EventKind::Alarm && setting.is_kernels
                || (kind.is_unknown() || place == Place::Stray) && setting.is_in_dump
                || place == Place::Prose && !setting.is_prose;
            if !is_unwanted && !found.iter().any(|(earlier, _)| settles(earlier)) {
                // People paste the driver's lines without their prefix, and logs never lack it.
                let is_bare = |event: &Event| {
                    place == Place::Kernel
                        && !setting.is_kernels
                        && message.is_bare(line, &event.matched)
                };
                let placed =
                    |event| if is_bare(&event) { (event, Place::Ticket) } else { (event, place) };
                found.extend(message.read(line, setting, is_wanted).map(placed));
            }
        }
        found
    }
}

impl Message {
    /// Whether a known failure of the driver begins the line, with no log's prefix before it.
    fn is_bare(&self, line: &str, matched: &Range<usize>) -> bool {
        let kind = self.row.kind;
        matched.start == 0
            && kind.symptom().is_some()
            && !kind.is_unknown()
            && !kernel::has_prefix(line)
    }

    pub fn answer(&self, line: &str) -> Option<Event> {
        self.event(&self.pattern.regex().captures(line.as_bytes())?, line, Basis::Printed)
    }

    fn read(
        &self,
        line: &str,
        setting: Setting,
        is_wanted: &dyn Fn(&Range<usize>) -> bool,
    ) -> impl Iterator<Item = Event> {
        let event = move |captures: Captures| {
            let matched = Some(captures.get_match().range()).filter(is_wanted)?;
            let basis = match self.row.place {
                Place::Anywhere | Place::Prose => Basis::Stated,
                Place::Kernel if setting.is_kernels || kernel::opens(line) => {
                    prose::basis_in_log(line, &matched)?
                }
                Place::Kernel if self.is_bare(line, &matched) => {
                    prose::basis(line, &matched, setting)?
                }
                Place::Kernel if !kernel::has_prefix(line.get(..matched.end)?) => None?,
                _ => prose::basis(line, &matched, setting)?,
            };
            self.event(&captures, line, basis)
        };
        // A line is one failure, however often it names one. It may hold several facts.
        let is_fact = self.row.kind.class() == EventClass::Fact;
        let regex = self.pattern.regex();
        let all = regex.is_match(line.as_bytes()).then(|| regex.captures_iter(line.as_bytes()));
        let events = all.into_iter().flatten().take(MOST_MATCHES).filter_map(event);
        events.take(if is_fact && self.row.kind != EventKind::KernelLog { MOST_MATCHES } else { 1 })
    }

    fn event(&self, captures: &Captures, line: &str, basis: Basis) -> Option<Event> {
        let Row { kind, place, action, lasts, .. } = self.row;
        let short = |bytes: &[u8]| {
            str::from_utf8(bytes).ok().filter(|it| it.len() <= LONGEST_VALUE).map(str::to_owned)
        };
        let mut value = Vec::new();
        captures.expand(self.row.value.as_bytes(), &mut value);
        let matched = captures.get_match().range();
        let mut event = Event { action, lasts, matched, ..Event::new(kind, short(&value)?, basis) };
        for name in self.pattern.regex().capture_names().flatten() {
            let caught = captures.name(name).and_then(|group| short(group.as_bytes()));
            event.values.extend(caught.map(|caught| (name.to_owned(), caught)));
        }
        if place == Place::Kernel && kind.class() != EventClass::Fact {
            event.address = kernel::address(line);
        }
        Some(match kind {
            EventKind::Sign => event.with("pattern", digest(self.row.pattern)),
            _ if kind.is_unknown() => event.with("shape", digest(&shape(line))),
            _ => event,
        })
    }
}

/// The words of a line that hold no digit, so that `ring 3 failed (-110)` is the same message
/// whatever its numbers, its time and its card.
fn shape(line: &str) -> String {
    let said = line.split_once("kernel: ").map_or(line, |(_, said)| said);
    let words = said.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
}
