//! The known lines of `data/messages.tsv`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::{Reading, prose};
use crate::record::{Basis, Observation, ObservationKind, spelled_enum, tsv};

pub const TABLE: &str = include_str!("../../data/messages.tsv");

/// Each match looks at the whole line again, so without a bound the time would be quadratic.
const MOST_MATCHES: usize = 16;
/// A longer value was not understood: its pattern ran on into other text.
const LONGEST_VALUE: usize = 100;

spelled_enum! {
    /// Where a line counts. The table's head explains each.
    pub enum Place {
        Output = "output",
        Kernel = "kernel",
        Command = "command",
        Answer = "answer",
    }
}

struct Message {
    kind: ObservationKind,
    place: Place,
    phrase: &'static str,
    pattern: &'static str,
    value: &'static str,
    compiled: OnceLock<Regex>,
}

static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let message = |[kind, place, phrase, pattern, value]: [&'static str; 5]| Message {
        kind: ObservationKind::from_spelling(kind).expect("messages.tsv holds known kinds"),
        place: Place::from_spelling(place).expect("messages.tsv holds known places"),
        phrase,
        pattern,
        value,
        compiled: OnceLock::new(),
    };
    tsv::cells(TABLE).map(message).collect()
});

static ANSWERS: LazyLock<Vec<&Message>> =
    LazyLock::new(|| MESSAGES.iter().filter(|message| message.place == Place::Answer).collect());

/// An uptime, a clock or a driver's name: `[ 5.12]`, `08:02:11`, `amdgpu 0000:03:00.0:`.
static KERNEL_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\[\s*\+?\d+[.,]\d+\]|\d:\d\d:\d\d|\[drm[\]:]",
        r"|\b(?:kernel|amdgpu|kfd|NVRM|secureboot):|\b(?:amdgpu|pci) [\da-f]{4}:",
    ))
});

/// `0000:03:00.0`. NVIDIA's Xid lines leave out the function.
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b([\da-f]{4}:[\da-f]{2}:[\da-f]{2})(\.[0-7])?\b"));

/// Compiles a pattern in which a blank stands for any run of blanks. Its classes are ASCII's,
/// which are much quicker to compile.
pub fn pattern(text: &str) -> Regex {
    let mut builder = RegexBuilder::new(&text.replace(' ', r"(?:\s+)"));
    builder.unicode(false).build().expect("the tests compile every pattern")
}

/// The text of a group, or nothing if it took no part in the match.
pub fn group<'a>(captures: &Captures<'a>, index: usize) -> &'a str {
    captures.get(index).and_then(|group| str::from_utf8(group.as_bytes()).ok()).unwrap_or_default()
}

pub fn phrases() -> impl Iterator<Item = &'static str> {
    MESSAGES.iter().map(|message| message.phrase)
}

/// The messages in one line.
pub fn read(line: &str) -> Vec<Reading> {
    read_where(line, |_| true)
}

/// The messages that run across the place at which a terminal wrapped the line.
pub fn read_wrapped(line: &str, wrap: usize) -> Vec<Reading> {
    read_where(line, |found| found.start < wrap && wrap < found.end)
}

/// What a line means after the one before it, as a bare `6.8.0-51-generic` does after `uname -r`.
pub fn answers(previous: &str, line: &str) -> impl Iterator<Item = Reading> {
    let asked = ANSWERS.iter().filter(move |message| previous.ends_with(message.phrase));
    asked.flat_map(move |message| message.read(line, &|_| true))
}

fn read_where(line: &str, is_wanted: impl Fn(&Range<usize>) -> bool) -> Vec<Reading> {
    let mut readings: Vec<Reading> = Vec::new();
    for message in MESSAGES.iter().filter(|message| message.place != Place::Answer) {
        if line.contains(message.phrase) && readings.iter().all(|read| read.kind != message.kind) {
            readings.extend(message.read(line, &is_wanted));
        }
    }
    readings
}

impl Message {
    fn read(&self, line: &str, is_wanted: &dyn Fn(&Range<usize>) -> bool) -> Vec<Reading> {
        let regex = self.compiled.get_or_init(|| pattern(self.pattern));
        let reading = |captures: Captures| {
            let found = Some(captures.get_match().range()).filter(is_wanted)?;
            let (before, after) = (line.get(..found.start)?, line.get(found.end..)?);
            let basis = match self.place {
                Place::Answer => Basis::Printed,
                Place::Command => Basis::Stated,
                Place::Output => prose::basis(before, &line[found.clone()], after)?,
                Place::Kernel if !KERNEL_PREFIX.is_match(&line.as_bytes()[..found.end]) => None?,
                Place::Kernel => prose::basis(before, &line[found.clone()], after)?,
            };
            Some(Reading { kind: self.kind, value: self.value(&captures, line)?, basis })
        };
        regex.captures_iter(line.as_bytes()).take(MOST_MATCHES).filter_map(reading).collect()
    }

    fn value(&self, captures: &Captures, line: &str) -> Option<String> {
        let mut value = Vec::new();
        captures.expand(self.value.as_bytes(), &mut value);
        let words: Vec<_> = str::from_utf8(&value).ok()?.split_whitespace().collect();
        let mut value = words.join(" ");
        let is_about_a_card = self.place == Place::Kernel
            && !matches!(self.kind, ObservationKind::KernelLog | ObservationKind::KernelOption);
        if is_about_a_card && let Some(address) = ADDRESS.captures(line.as_bytes()) {
            let function = Some(group(&address, 2)).filter(|function| !function.is_empty());
            value.extend([Observation::AT, group(&address, 1), function.unwrap_or(".0")]);
        }
        (value.len() <= LONGEST_VALUE).then_some(value)
    }
}
