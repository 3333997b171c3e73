//! What people write in place of the part of a dump that they left out.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::one_of;
use nom::combinator::{eof, recognize, rest, verify};
use nom::{IResult, Parser};

use crate::grammar::label;
use crate::grammar::parsers::accepts;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Elision {
    /// `...`, `[snip]` or `(same as above)`: text is missing wherever this stands.
    Mark,
    /// `The other GPUs are identical, so I left them out`. After a dump's end it is mere prose.
    Sentence,
}

pub fn recognise(text: &str) -> Option<Elision> {
    const LONGEST: usize = 120;
    const MOST_WORDS_OF_MARK: usize = 4;
    if text.is_empty() || text.len() > LONGEST {
        return None;
    }
    if accepts(excerpt_line, text) {
        return Some(Elision::Mark);
    }
    let inner = text.trim_matches(|c| "[]()<>{}*-# ".contains(c));
    let lower = inner.to_lowercase();
    let (is_bracketed, has_dots, has_phrase) =
        (accepts(bracketed, text), has_dots(inner), has_phrase(&lower));
    let is_message = lower.contains("error") || lower.contains("warning");
    let is_elision = has_dots
        || (has_phrase || counts_devices(&lower)) && !is_message
        || is_bracketed && has_editing_word(&lower);
    let is_short = inner.split(' ').count() <= MOST_WORDS_OF_MARK;
    let is_mark =
        is_bracketed || inner.starts_with(['.', '…']) || is_short && (has_dots || has_phrase);
    is_elision.then_some(if is_mark { Elision::Mark } else { Elision::Sentence })
}

/// grep's `--` between matches, or a diff's `@@ -1 +1 @@` and `-  Compute Unit:   60`.
fn excerpt_line(input: &str) -> IResult<&str, &str> {
    let field = verify(label::labelled, |line| line.is_padded);
    alt((recognize((tag("--"), eof)), tag("@@ "), recognize((one_of("+-"), field)))).parse(input)
}

/// `[anything]`, `(anything)` or `<anything>`.
fn bracketed(input: &str) -> IResult<&str, &str> {
    let closed = verify(rest, |inner: &str| inner.ends_with([']', ')', '>']));
    recognize((one_of("[(<"), closed)).parse(input)
}

/// `...`, `…` or `. . .`, but not the path `../bin`.
fn has_dots(text: &str) -> bool {
    let is_dots =
        |word: &str| word.starts_with("..") && !word.contains('/') || word.starts_with(['…', '⋮']);
    text.split(' ').any(is_dots) || !text.is_empty() && text.chars().all(|c| c == '.' || c == ' ')
}

/// `agents 3 to 9 omitted`.
fn has_phrase(lower: &str) -> bool {
    const PHRASES: [&str; 14] = [
        "omitted",
        "snip",
        "skipped",
        "truncated",
        "elided",
        "identical",
        "and so on",
        "same as",
        "same for",
        "more agents",
        "more gpus",
        "other agents",
        "other gpus",
        "repeat",
    ];
    PHRASES.iter().any(|phrase| lower.contains(phrase))
}

/// `and 6 further GPUs`, but neither `no GPUs found` nor `GPUs: 8`.
fn counts_devices(lower: &str) -> bool {
    !lower.starts_with("no ")
        && !lower.contains(':')
        && words(lower).any(|word| matches!(word, "agents" | "gpus" | "etc"))
}

/// `cut`, `trimmed`, `the rest`: too common to mean an elision outside brackets.
fn has_editing_word(lower: &str) -> bool {
    const STARTS: [&str; 8] = ["skip", "cut", "removed", "trim", "more", "same", "similar", "rest"];
    words(lower).any(|word| STARTS.iter().any(|start| word.starts_with(start)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
}

/// For a value such as `cl_khr_fp64 cl_khr_...`, what stands before the mark.
pub fn strip_from_value(value: &str) -> Option<&str> {
    if value.as_bytes().last()?.is_ascii_alphanumeric() {
        return None;
    }
    let marks = ["[...]", "(...)", "<...>", "[…]", "...", "…"];
    let kept = marks.iter().find_map(|mark| value.strip_suffix(mark))?;
    Some(kept.trim_end_matches(['.', ' ', '\t']))
}
