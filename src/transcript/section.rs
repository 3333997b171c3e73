//! One owner's lines of a sweep. A section holds only where they start, so the text is in memory once.

use std::borrow::Cow;
use std::ops::Range;

use super::LineMap;
use super::physical::line_end;

/// Whose output a section is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// Several, where the collector folded equal output.
    Hosts(Vec<String>),
    /// A task or pod. It names no node, so it is appended to the name that the path gives.
    Task(String),
    /// The lines that carry no label.
    Unlabelled,
}

#[derive(Debug)]
pub struct Section {
    pub owner: Owner,
    /// Whether the sweep ran one of the tools, so that a section with no dump is a failure.
    pub expects_dump: bool,
    pub(super) starts: Vec<LineStart>,
}

/// Where the text of a line begins within its piece, past its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LineStart {
    pub number: u32,
    pub offset: u32,
}

/// Some whole lines of a text, with their numbers.
pub struct Piece<'a> {
    pub text: Cow<'a, str>,
    pub lines: Range<u32>,
}

impl<'a> Piece<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text: text.into(), lines: 1..u32::MAX }
    }
}

/// An owner's own lines, less the labels.
#[derive(Default)]
pub struct Extract {
    pub text: String,
    pub lines: LineMap,
}

impl Section {
    pub fn has_any_of(&self, lines: &Range<u32>) -> bool {
        !self.starts_in(lines).is_empty()
    }

    fn starts_in(&self, lines: &Range<u32>) -> &[LineStart] {
        let place = |number| self.starts.partition_point(|start| start.number < number);
        &self.starts[place(lines.start)..place(lines.end)]
    }

    /// Adds the section's lines of this piece. The pieces must come in order.
    pub fn extract(&self, piece: &Piece, into: &mut Extract) {
        /// A little more than a line of rocminfo has.
        const USUAL_LINE: usize = 64;
        let (starts, line_end) = (self.starts_in(&piece.lines), line_end(&piece.text));
        into.text.reserve(piece.text.len().min(starts.len() * USUAL_LINE));
        for start in starts {
            let rest = &piece.text[start.offset as usize..];
            match memchr::memchr(line_end, rest.as_bytes()) {
                Some(end) => {
                    into.text.push_str(&rest[..end]);
                    into.text.push('\n');
                }
                None => into.text.push_str(rest),
            }
            into.lines.push(start.number);
        }
    }
}
