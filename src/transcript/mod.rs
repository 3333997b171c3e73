//! From text to clean, numbered lines for each host.
//!
//! Host labels, JSON strings, colour, quoting and log prefixes come off here, once, for all
//! tools. [`split`] divides a sweep by host; [`read_lines`] cleans one host's text.

mod anchor;
mod bytes;
mod clean;
mod confirm;
mod hints;
mod label;
mod label_set;
mod line_map;
mod markup;
mod physical;
mod prefix;
mod repeats;
mod section;
mod strings;
mod survey;
mod sweep;

use std::borrow::Cow;
use std::ops::Range;

pub use anchor::{find_opener, has_opener, phrases};
pub use bytes::{find_colon, trim_blanks_start};
pub use confirm::may_have_labels;
pub use hints::Hints;
pub use line_map::LineMap;
pub use physical::{Physical, physical_lines};
pub use repeats::{LineCache, LineKey, Transcript};
pub use section::{Extract, Owner, Piece, Section};
pub use sweep::{split, split_pieces};

use crate::record::{DumpLine, LimitExceeded, Role, limits};
use clean::Cleaner;

/// The width at which terminals wrap unless they are told otherwise.
pub const TERMINAL_WIDTH: usize = 80;

/// The hyphens above and below a host's name in `clush -b`. dshbak prints one more.
pub const SEPARATOR: &str = "---------------";

/// More layers of quoting, colour and prefixes than any line has. Each look for one may scan the
/// whole line, so without a bound a line of `>` would take quadratic time.
const MOST_WRAPPERS: usize = 32;

/// One line as the tool printed it, as far as that can be restored.
#[derive(Debug, Clone, Default)]
pub struct Line<'a> {
    /// The physical line, from 1. Lines unpacked from one JSON string share it.
    pub number: u32,
    /// Without blanks at either end.
    pub text: Cow<'a, str>,
    pub indent: usize,
    /// The blanks that followed the text.
    pub padding: usize,
    /// In characters, blanks included.
    pub width: usize,
    /// The text ends within this line, so words may be missing.
    pub ends_text: bool,
    /// Nothing follows its last word either, so that may be cut.
    pub unterminated: bool,
    /// It is surely a line of the kernel's log, which few steps need to look at.
    pub is_kernels: bool,
    /// It ended in `^C`, which was taken off.
    pub is_interrupted: bool,
    /// The key of the physical line that this came from. Use [`Self::key`].
    pub source_key: Option<LineKey>,
}

impl Line<'_> {
    /// The line as a dump keeps it, for evidence and reports.
    pub fn kept_as(&self, role: Role) -> DumpLine {
        let Self { number, indent, .. } = *self;
        DumpLine { number, last_number: number, indent, text: self.text.to_string(), role }
    }

    /// Equal only for lines with equal text. A line that was repaired, joined or cut has none.
    #[inline]
    pub fn key(&self) -> Option<LineKey> {
        self.source_key.filter(|_| matches!(self.text, Cow::Borrowed(_)))
    }
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Calls `visit` with each line of one host's text. They are not collected, since a log may be
/// large and its dump small.
pub fn read_lines<'a>(
    text: &'a Transcript,
    visit: impl FnMut(Line<'a>) -> Result<(), LimitExceeded>,
) -> Result<(), LimitExceeded> {
    read_lines_except(text, &[], visit)
}

/// `skipped` are numbers of lines, in order.
pub fn read_lines_except<'a>(
    text: &'a Transcript,
    mut skipped: &[Range<u32>],
    mut visit: impl FnMut(Line<'a>) -> Result<(), LimitExceeded>,
) -> Result<(), LimitExceeded> {
    let survey = survey::survey(text);
    if survey.prefixes.len() > limits::LOG_PREFIXES {
        return Err(LimitExceeded::Prefixes);
    }
    let cleaner = Cleaner::new(survey.prefixes);
    let mut strings = strings::Unpacker::new(survey.has_json_strings);
    let has_bare_returns = has_bare_returns(text.distinct());
    let mut cleaned = LineCache::default();
    for (physical, source_key) in text.lines() {
        let Physical { number, text: raw, terminated, .. } = physical;
        skipped = &skipped[skipped.iter().take_while(|lines| lines.end <= number).count()..];
        if skipped.first().is_some_and(|lines| lines.start <= number) {
            continue;
        }
        if raw.len() > limits::LINE_BYTES {
            return Err(LimitExceeded::Line);
        }
        if survey.has_escapes
            && let Some(unpacked) = strings.unpack(raw)
        {
            for raw in unpacked.split_inclusive('\n') {
                let terminated = terminated || raw.ends_with('\n');
                let line = cleaner.clean(number, raw.trim_end_matches(['\r', '\n']), terminated);
                visit(Line { text: Cow::Owned(line.text.into_owned()), ..line })?;
            }
        } else if has_bare_returns {
            let mut parts = raw.split('\r').peekable();
            while let Some(part) = parts.next() {
                visit(cleaner.clean(number, part, terminated || parts.peek().is_some()))?;
            }
        } else {
            let line = cleaned.get(source_key, || cleaner.clean(number, raw, terminated));
            visit(Line { number, source_key, ..line })?;
        }
    }
    Ok(())
}

fn has_bare_returns(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
}
