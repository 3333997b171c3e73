//! Takes colour, markup, quoting and prefixes off one line.

use std::borrow::Cow;

use nom::bytes::complete::take_while;
use nom::character::complete::{char, digit1, space1};
use nom::combinator::eof;
use nom::{IResult, Parser};

use super::bytes::{trim_blanks_end, trim_blanks_start};
use super::markup::remove_markup;
use super::prefix::{Prefix, is_kernel_line, strip_timestamp};
use super::{Line, MOST_WRAPPERS, TERMINAL_WIDTH};

pub struct Cleaner {
    prefixes: Vec<Prefix>,
}

impl Cleaner {
    pub fn new(prefixes: Vec<Prefix>) -> Self {
        Self { prefixes }
    }

    #[inline]
    pub fn clean<'a>(&self, number: u32, raw: &'a str, terminated: bool) -> Line<'a> {
        let line = measure(number, raw, terminated);
        let is_clean = self.prefixes.is_empty() && is_plain(&line.text);
        let line = if is_clean { line } else { self.repair(number, raw, terminated) };
        // A line as wide as a terminal may have been wrapped, and must be mended like any other.
        Line { is_kernels: line.width != TERMINAL_WIDTH && is_kernel_line(&line.text), ..line }
    }

    #[cold]
    fn repair<'a>(&self, number: u32, raw: &'a str, terminated: bool) -> Line<'a> {
        let visible = remove_markup(raw);
        let peeled = self.peel(&visible);
        let line = measure(number, peeled, terminated);
        // A line may have been wrapped before its prefix was added, or after.
        let fills_terminal = visible.chars().count() == TERMINAL_WIDTH && !visible.contains('\t');
        Line {
            width: if fills_terminal { TERMINAL_WIDTH } else { peeled.chars().count() },
            unterminated: line.unterminated && visible.ends_with(&*line.text),
            is_interrupted: visible.ends_with("^C"),
            text: Cow::Owned(line.text.into_owned()),
            ..line
        }
    }

    /// Wrappers stack in any order, so they come off until none is left.
    fn peel<'a>(&self, mut line: &'a str) -> &'a str {
        let mut prefixes = self.prefixes.as_slice();
        line = strip_control_echo(line).unwrap_or(line);
        for _ in 0..MOST_WRAPPERS {
            let text = line.trim_start();
            let marked = strip_quote_mark(text).or_else(|| strip_timestamp(text)).or_else(|| {
                let rests = prefixes.iter().filter_map(|prefix| prefix.strip(text));
                let rest = rests.min_by_key(|rest| rest.len())?;
                prefixes = &[];
                Some(strip_double_quotes(rest).unwrap_or(rest))
            });
            line = match marked {
                Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
                None => match strip_markdown(text) {
                    Some(inner) => inner,
                    None => break,
                },
            };
        }
        strip_scroll_marker(line).or_else(|| strip_pointer(line)).unwrap_or(line)
    }
}

/// The width is right only for ASCII.
#[inline]
fn measure(number: u32, raw: &str, terminated: bool) -> Line<'_> {
    let unindented = trim_blanks_start(raw);
    let text = trim_blanks_end(unindented);
    let padding = unindented.len() - text.len();
    Line {
        number,
        text: Cow::Borrowed(text),
        indent: raw.len() - unindented.len(),
        padding,
        width: raw.len(),
        ends_text: !terminated,
        unterminated: !terminated && padding == 0,
        is_kernels: false,
        is_interrupted: false,
        source_key: None,
    }
}

/// Whether the line is sure to need no cleaning, as nearly every line is.
#[inline]
fn is_plain(text: &str) -> bool {
    // AMD's clinfo pads with tabs, but a year after a tab is a timestamp in a CI log's columns.
    let is_only_tabbed =
        || text.split('\t').all(|cell| !has_odd_byte(cell) && !cell.starts_with('2'));
    match text.as_bytes() {
        [] => true,
        [.., b'^', _] => false,
        [b'a'..=b'z' | b'A'..=b'Z' | b'=', ..] => !has_odd_byte(text) || is_only_tabbed(),
        stars => stars.iter().all(|byte| *byte == b'*'),
    }
}

/// It has no branch within a block of 16 bytes, so that the compiler tests them all at once.
#[inline]
fn has_odd_byte(text: &str) -> bool {
    // Beside markup and what is not printable ASCII, this takes in the rare `|`, `}` and `~`.
    let is_odd = |byte: u8| {
        let is_within = |first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
        let is_markup = (byte == b'<') | (byte == b'&') | (byte == b'*') | (byte == b'`');
        !is_within(b' ', b'z') | is_within(b'[', b'\\') | is_markup
    };
    let any_is_odd = |bytes: &[u8]| bytes.iter().fold(false, |odd, byte| odd | is_odd(*byte));
    let bytes = text.as_bytes();
    match bytes.last_chunk::<16>() {
        Some(last) => any_is_odd(last) || bytes.as_chunks::<16>().0.iter().any(|it| any_is_odd(it)),
        None => bytes.iter().any(|byte| is_odd(*byte)),
    }
}

/// `>` quotes in mail and Markdown, and `# ` in comments. clinfo's own `#DEVICES` stays.
pub fn strip_quote_mark(text: &str) -> Option<&str> {
    let uncommented = || {
        let rest = text.strip_prefix('#')?.trim_start_matches('#');
        (rest.is_empty() || rest.starts_with([' ', '\t'])).then_some(rest)
    };
    text.strip_prefix('>').or_else(uncommented)
}

/// Backticks at either end, and quotes around the whole. A bare fence stays, since
/// it separates one run from the next.
fn strip_markdown(text: &str) -> Option<&str> {
    let trimmed = text.trim_end();
    let unfenced = trimmed.trim_matches('`');
    if unfenced.len() < trimmed.len() {
        let is_fence = trimmed.starts_with("```") && !unfenced.contains([' ', '\t', '=', '*']);
        return (!is_fence).then_some(unfenced);
    }
    trimmed.strip_prefix('\'')?.strip_suffix('\'')
}

/// What YAML puts around an item that held a colour code: `- "ROCk module is loaded"`.
fn strip_double_quotes(text: &str) -> Option<&str> {
    text.trim().strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.contains('"'))
}

/// People point at the line that matters: `gfx90c   <-- this one`.
fn strip_pointer(line: &str) -> Option<&str> {
    let (before, arrow) = line.split_at(line.find(['<', '←'])?);
    let is_arrow = ["<-", "<==", "<<", "←"].iter().any(|start| arrow.starts_with(start));
    (is_arrow && before.ends_with([' ', '\t']) && before.contains(char::is_alphanumeric))
        .then_some(before)
}

/// A terminal echoes an interrupt where the cursor stands, and editors spell out a CR.
fn strip_control_echo(line: &str) -> Option<&str> {
    line.ends_with("^C").then(|| line.trim_end_matches("^C")).or_else(|| line.strip_suffix("^M"))
}

/// tmux's copy mode writes `[344/1815]`, with or without a clock, over the end of the top line.
fn strip_scroll_marker(line: &str) -> Option<&str> {
    let (before, marker) = line.trim_end().strip_suffix(']')?.rsplit_once('[')?;
    let position: IResult<&str, _> = (digit1, char('/'), digit1, eof).parse(marker);
    position.ok()?;
    let is_clock = |word: &str| {
        let clock: IResult<&str, _> =
            (digit1, char(':'), take_while(|c: char| c.is_ascii_digit() || c == ':'), space1, eof)
                .parse(word);
        clock.is_ok()
    };
    let last_word = before.trim_end().rfind(' ').map_or(0, |blank| blank + 1);
    Some(if is_clock(&before[last_word..]) { &before[..last_word] } else { before })
}
