//! Rejoins the lines that were wrapped, and parts those that were run together.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::LogicalLine;
use super::joined::{cuts, is_list_entry, starts_like_value};
use super::margin::{self, Margin};
use crate::grammar::around::stray::{self, Stray};
use crate::grammar::around::{crash, notice};
use crate::grammar::label::{self, Labelled};
use crate::grammar::{banner, value};
use crate::record::LimitExceeded;
use crate::transcript::{Line, LineCache, TERMINAL_WIDTH, Transcript};

type Emitted = Result<(), LimitExceeded>;

/// No terminal or mail program wraps narrower lines.
const NARROWEST_WRAP: usize = 40;
/// Sentinel for "this text is not wrapped". Set once a field's line exceeds the assumed width, so
/// later lines of exactly that width are not joined for that reason.
const UNWRAPPED: usize = usize::MAX;

/// Holds back a line that may have been wrapped until the next one tells.
pub struct Mender<'a> {
    held: Option<LogicalLine<'a>>,
    /// The width at which this text wraps, as far as is known.
    margin: usize,
    text: &'a Transcript<'a>,
    /// What the whole text shows of its margin. Few texts raise the question.
    surveyed: OnceCell<Option<Margin>>,
    /// Whether a line holds one label at most, and so need not be cut.
    are_single: LineCache<bool>,
}

impl<'a> Mender<'a> {
    pub fn new(text: &'a Transcript<'a>) -> Self {
        let (surveyed, are_single) = Default::default();
        Self { held: None, margin: TERMINAL_WIDTH, text, surveyed, are_single }
    }

    pub fn push(
        &mut self,
        line: Line<'a>,
        emit: &mut impl FnMut(LogicalLine<'a>) -> Emitted,
    ) -> Emitted {
        let surveyed = || *self.surveyed.get_or_init(|| Margin::survey(self.text));
        if let Some(held) = &mut self.held
            && let Some(glue) = glue(&held.line, &line, self.margin)
                .or_else(|| glue_at_margin(&held.line, &line, surveyed))
        {
            if glue.is_empty() && held.line.width > TERMINAL_WIDTH / 4 * 3 {
                self.margin = held.line.width;
            }
            held.line.text.to_mut().extend([glue, &line.text]);
            (held.line.width, held.line.padding) = (line.width, line.padding);
            (held.line.ends_text, held.line.unterminated) = (line.ends_text, line.unterminated);
            (held.last_number, held.line.is_interrupted) = (line.number, line.is_interrupted);
            return Ok(());
        }
        self.flush(emit)?;
        if line.text.len() > self.margin && label::leading(&line.text).is_some() {
            self.margin = UNWRAPPED;
        }
        let may_be_wrapped = line.width == self.margin || line.text.len() >= NARROWEST_WRAP
            // Mail moves a whole list to the next line if its first name does not fit.
            || line.text.ends_with("Extensions") || line.text.ends_with("Extensions:");
        let mended = LogicalLine { last_number: line.number, line };
        if may_be_wrapped {
            self.held = Some(mended);
            Ok(())
        } else {
            self.split_joined(mended, emit)
        }
    }

    pub fn flush(&mut self, emit: &mut impl FnMut(LogicalLine<'a>) -> Emitted) -> Emitted {
        self.held.take().map_or(Ok(()), |held| self.split_joined(held, emit))
    }

    /// Emits a line whole, or in pieces if it holds several labels.
    #[inline]
    fn split_joined(
        &mut self,
        mended: LogicalLine<'a>,
        emit: &mut impl FnMut(LogicalLine<'a>) -> Emitted,
    ) -> Emitted {
        let line = &mended.line;
        let is_single = self.are_single.get(line.key(), || cuts(&line.text).is_empty());
        if is_single { emit(mended) } else { emit_pieces(mended, emit) }
    }
}

/// What to put between two lines if the second continues the first.
fn glue(first: &Line, next: &Line, margin: usize) -> Option<&'static str> {
    // hipInfo draws a rule that is just as wide as a terminal.
    let fills_margin = first.width == margin && !first.text.starts_with("--------");
    let could_be_names = || margin::could_be_names(&next.text);
    let blank = if first.padding > 0 || next.indent > 0 { " " } else { "" };
    if fills_margin && !next.text.is_empty() && is_left_open(&first.text) {
        return Some(blank);
    }
    // Only a list goes on short of the margin, and no name in it begins with a capital.
    let may_continue_list =
        || !next.text.starts_with(|c: char| c.is_ascii_uppercase()) && could_be_names();
    if next.text.is_empty() || !(fills_margin || may_continue_list()) || begins_a_line(&next.text) {
        return None;
    }
    // Join a full-width line unless it ends in two or more spaces. Even then, join if the next
    // starts with `0` or `(`: `cl_khr_fp64    ` + `0x400000 (1.0.0)`.
    if fills_margin && (first.padding <= 1 || next.text.starts_with(['0', '('])) {
        return Some(blank);
    }
    // Lists of names are the longest lines, so they wrap at any width, and mail wraps at blanks.
    let begins_a_name = margin::begins_a_name(&next.text);
    let is_cut_name = blank.is_empty()
        && first.width >= NARROWEST_WRAP
        && next.text.starts_with(|c: char| !c.is_uppercase());
    let continues_list = could_be_names()
        && (begins_a_name
            || is_cut_name && (next.text.contains('_') || first.width.abs_diff(margin) < 8))
        && margin::is_list(&first.text);
    continues_list.then_some(if begins_a_name { " " } else { blank })
}

/// Rejoins any wrapped value, but only if the wrap width can be inferred from the text's extension
/// lists. Without it, a continuation looks like unrelated output.
fn glue_at_margin(
    first: &Line,
    next: &Line,
    margin: impl FnOnce() -> Option<Margin>,
) -> Option<&'static str> {
    let is_version = next.text.starts_with("0x");
    let may_continue = (next.indent <= 1 && first.padding <= 1 || is_version)
        && !next.text.is_empty()
        && !begins_a_line(&next.text)
        && (label::leading(&first.text).is_some() || is_list_entry(&first.text));
    may_continue.then(margin)??.glue(first, next)
}

/// Whether the text ends within clinfo's JSON or one of its inline errors, whose rest may look
/// like anything.
fn is_left_open(text: &str) -> bool {
    const LONGEST_ERROR: usize = 200;
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_ERROR))..];
    text.starts_with("{ \"platforms\"")
        || tail
            .rsplit_once(" <")
            .is_some_and(|(_, error)| error.starts_with(char::is_lowercase) && !error.contains('>'))
}

fn begins_a_line(text: &str) -> bool {
    let is_label = |line: Labelled| {
        !line.label.is_common_word()
            || line.value.is_empty() && line.label.heading.is_some()
            || starts_like_value(line.value)
    };
    let is_list_item = || {
        text.contains(" 0x")
            && text.starts_with(char::is_alphabetic)
            && text
                .split(' ')
                .next()
                .is_some_and(|name| name.starts_with("cl_") || name.starts_with("__"))
            && value::versioned(text).is_some()
    };
    label::leading(text).is_some_and(is_label)
        || is_list_item()
        || stray::classify(text) != Stray::Other
        || text.starts_with(['*', '['])
        || is_list_entry(text)
        || notice::recognise(text).is_some()
        || crash::victim(text).is_some()
        || banner::is_line(text)
}

#[cold]
fn emit_pieces<'a>(
    mended: LogicalLine<'a>,
    emit: &mut impl FnMut(LogicalLine<'a>) -> Emitted,
) -> Emitted {
    let LogicalLine { line, last_number } = mended;
    let cuts = cuts(&line.text);
    let starts = std::iter::once(0).chain(cuts.iter().copied());
    for (start, end) in starts.zip(cuts.iter().copied().chain([line.text.len()])) {
        let text = line.text[start..end].trim_matches([' ', '\t', '=', '*']);
        let ends_text = line.ends_text && end == line.text.len();
        let unterminated = line.unterminated && ends_text;
        let is_interrupted = line.is_interrupted && end == line.text.len();
        let text = Cow::Owned(text.to_owned());
        let piece = Line { text, ends_text, unterminated, is_interrupted, ..line };
        emit(LogicalLine { line: piece, last_number })?;
    }
    Ok(())
}
