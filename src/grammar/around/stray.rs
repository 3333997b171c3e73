//! The kinds of line that no reader takes, and what each means for the dump around it.

use nom::branch::alt;
use nom::bytes::complete::{is_a, tag, take_till, take_while};
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{all_consuming, eof, rest};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

use super::command::{self, prompt};
use super::elision::{self, Elision};
use crate::grammar::parsers::{accepts, any_tag, parse};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stray {
    /// A blank line or a pager's prompt, which means nothing.
    Debris,
    /// A line of `=` or `*`. It means nothing either, but the tool printed it.
    Separator,
    /// The start or end of a Markdown code block.
    Fence,
    /// A command was typed, so whatever ran before it is over.
    Command,
    Elision(Elision),
    Other,
}

pub fn classify(text: &str) -> Stray {
    if is_rocminfo_separator(text) {
        return Stray::Separator;
    }
    if let Some(elision) = elision::recognise(text) {
        return Stray::Elision(elision);
    }
    if command::tool_command(text).is_some() {
        return Stray::Command;
    }
    let mut kinds = alt((
        debris.map(|_| Stray::Debris),
        fence.map(|_| Stray::Fence),
        separator.map(|_| Stray::Separator),
        prompt.map(|_| Stray::Command),
    ));
    kinds.parse(text).map_or(Stray::Other, |(_, kind)| kind)
}

/// A separator just as rocminfo draws it, twice for each agent. Such a line can be nothing else.
pub fn is_rocminfo_separator(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'=' | b'*'))
}

/// An empty line, a pager's `:`, `(END)` or `--More--`, or a prompt with no command.
fn debris(input: &str) -> IResult<&str, &str> {
    alt((
        terminated(any_tag(&["(END)", ":", ""]), eof),
        tag("--More--"),
        terminated(prompt, (space0, eof)),
    ))
    .parse(input)
}

/// Three backticks or tildes, with or without a language.
fn fence(input: &str) -> IResult<&str, &str> {
    any_tag(&["```", "~~~"])(input)
}

/// `=====================`, `*******`, or `\*\*\*` as Markdown escapes it.
fn separator(input: &str) -> IResult<&str, &str> {
    all_consuming(take_while(|c| "=*-_ \\".contains(c))).parse(input)
}

/// What follows `rocminfo - ` or `clinfo - `, whose hyphen an editor may have made a dash.
pub fn title(text: &str) -> Option<&str> {
    let tool = any_tag(&["rocminfo ", "clinfo "]);
    parse(preceded((tool, one_of("-–—"), char(' ')), rest), text)
}

/// `Fabric Support:   NO`, where the label is not in the table of fields.
pub fn colon_field(text: &str, must_be_padded: bool) -> Option<(&str, &str)> {
    /// rocminfo pads labels to 25 columns, so a longer one touches its value.
    const LONG_LABEL: usize = 22;
    let label = terminated(take_till(|c| c == ':'), is_a(":"));
    let (label, value) = parse((label, rest), text)?;
    let is_padded = accepts(alt((eof, tag("  "), tag("\t"))), value) || label.len() >= LONG_LABEL;
    let label = label.trim_end();
    // In `MESA: warning: ...` a driver puts its name before a message.
    let is_message = value.split_once(':').is_some_and(|(level, _)| is_log_level(level.trim()));
    let is_url = value.starts_with("//");
    (is_label_like(label) && !is_message && !is_url && (is_padded || !must_be_padded))
        .then(|| (label, value.trim()))
}

/// `Max frobnicators      12`: a label, a tab or two blanks, and a value.
pub fn column_field(text: &str) -> Option<(&str, &str)> {
    let gap = text.find("  ").into_iter().chain(text.find('\t')).min()?;
    Some((&text[..gap], text[gap..].trim_start()))
}

/// Whether text before a value reads as a tool's label, and not as a message or prose.
pub fn is_label_like(label: &str) -> bool {
    const LONGEST: usize = 60;
    const MOST_WORDS: usize = 8;
    let first_word = label.split([' ', '_']).next().unwrap_or_default();
    label.len() <= LONGEST
        && label.starts_with(|c: char| c.is_ascii_uppercase())
        && label.chars().all(|c| c.is_ascii_alphanumeric() || " ./()-_+[]#".contains(c))
        && label.split(' ').count() <= MOST_WORDS
        && !is_log_level(first_word)
        && !label.to_lowercase().ends_with("error")
        && !label.contains("failed")
}

/// `Warning`, `ERROR`, `Edit`: a word that opens a message or a remark.
fn is_log_level(word: &str) -> bool {
    const STARTS: [&str; 12] = [
        "warn", "error", "fatal", "fail", "note", "info", "debug", "edit", "update", "cannot",
        "unable", "see",
    ];
    let word = word.to_lowercase();
    accepts(any_tag(&STARTS), &word)
}
