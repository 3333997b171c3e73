//! Takes colour, markup, quoting and prefixes off one line.

use std::borrow::Cow;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while, take_while_m_n};
use nom::character::complete::{alpha1, char, digit1, one_of, satisfy, space1};
use nom::combinator::{eof, opt, peek, recognize, verify};
use nom::multi::separated_list1;
use nom::{IResult, Parser};

use super::bytes::{trim_blanks_end, trim_blanks_start};
use super::prefix::{Prefix, strip_timestamp};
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
        if self.prefixes.is_empty() && is_plain(&line.text) {
            return line;
        }
        self.repair(number, raw, terminated)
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

const fn begins_markup(byte: u8) -> bool {
    matches!(byte, b'<' | b'&' | b'[' | b'{' | b'*' | b'\\')
}

const ENTITIES: [(&str, char); 7] = [
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&amp;", '&'),
    ("&quot;", '"'),
    ("&#39;", '\''),
    ("&#x27;", '\''),
    ("&nbsp;", ' '),
];

/// Leaves what a reader saw: no colour, tags, escapes, or control and zero-width characters.
fn remove_markup(mut rest: &str) -> Cow<'_, str> {
    if rest.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t') && !begins_markup(byte))
        || rest.trim_ascii().bytes().all(|byte| byte == b'*')
    {
        return Cow::Borrowed(rest);
    }
    let has_lost_blanks = has_lost_blanks(rest);
    let mut visible = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let after_first = &rest[first.len_utf8()..];
        if let Some(after) = strip_colour(rest).or_else(|| strip_forum_tag(rest)) {
            let tag = &rest[..rest.len() - after.len()];
            if is_word_of_value(&visible, tag, after) {
                visible.push_str(tag);
            }
            rest = after;
        } else if first == '*' {
            // Two stars are emphasis. More are rocminfo's own.
            let (stars, after) = rest.split_at(rest.len() - rest.trim_start_matches('*').len());
            if stars != "**" || is_word_of_value(&visible, stars, after) {
                visible.push_str(stars);
            }
            rest = after;
        } else if let Some((entity, plain)) =
            ENTITIES.iter().find(|(entity, _)| rest.starts_with(entity))
        {
            visible.push(*plain);
            rest = &rest[entity.len()..];
        } else {
            let escapes_markdown = first == '\\'
                && after_first.starts_with([
                    '*', '=', '_', '-', '[', ']', '(', ')', '#', '`', '<', '>', '+', '.',
                ]);
            let is_invisible =
                matches!(first, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}');
            match first {
                '\t' => visible.push('\t'),
                _ if escapes_markdown || is_invisible || first.is_control() => {}
                char::REPLACEMENT_CHARACTER if has_lost_blanks => visible.push(' '),
                _ if first.is_whitespace() => visible.push(' '),
                _ => visible.push(first),
            }
            rest = after_first;
        }
    }
    Cow::Owned(visible)
}

/// Whether the line's undecodable bytes stand for blanks, as Windows-1252's no-break spaces do.
/// Those come in runs, or in place of every blank. A lost accent, as in `B?ro`, does neither.
fn has_lost_blanks(line: &str) -> bool {
    const RUNS: [&str; 3] = ["\u{fffd}\u{fffd}", "\u{fffd} ", " \u{fffd}"];
    line.contains(char::REPLACEMENT_CHARACTER)
        && (!line.contains(' ') || RUNS.iter().any(|run| line.contains(run)))
}

/// Whether a tag is only text, as in `Card {code} Two`: it stands between two words, and nothing
/// near it closes it.
fn is_word_of_value(before: &str, tag: &str, after: &str) -> bool {
    const NEAR: usize = 200;
    let opens = |text: &str| text.starts_with(['{', '<', '*']) || strip_forum_tag(text).is_some();
    let closes = |text: &str| text.contains("</") || text.contains("[/");
    before.strip_suffix(' ').is_some_and(|word| word.ends_with(char::is_alphanumeric))
        && after.strip_prefix(' ').is_some_and(|word| word.starts_with(char::is_alphanumeric))
        && opens(tag)
        && !tag.starts_with("<br")
        && !closes(tag)
        && !closes(&after[..after.floor_char_boundary(NEAR)])
}

/// The rest of a text that begins with a colour code or another terminal escape, in any of the
/// spellings that pastes give them, or with an HTML tag that stands for one.
pub fn strip_colour(text: &str) -> Option<&str> {
    if !text.starts_with(['\x1b', '[', '<', '\\', '^', 'E', '#', '?', '\u{fffd}', '\u{241b}', '←'])
    {
        return None;
    }
    alt((control_sequence, operating_system_command, bare_colour, html_tag))
        .parse(text)
        .ok()
        .map(|(rest, _)| rest)
}

fn control_sequence(input: &str) -> IResult<&str, &str> {
    let spelt = alt((tag("ESC"), tag("<ESC>"), tag("^["), tag("\\033"), tag("#033"), tag("\\e")));
    let coded = alt((tag_no_case("\\x1b"), tag_no_case("\\u001b"), tag_no_case("<0x1b>")));
    let parameters = take_while_m_n(0, 32, |c: char| c.is_ascii_digit() || c == ';' || c == '?');
    let escape = alt((recognize(one_of("\x1b\u{241b}")), spelt, coded));
    alt((
        recognize((escape, char('['), parameters, satisfy(|c| c.is_ascii_alphabetic()))),
        recognize((one_of("\u{fffd}?←"), bare_colour)),
        tag("\x1b(B"),
    ))
    .parse(input)
}

/// Sets a window's title or makes a link. One that never ends takes only its own line.
fn operating_system_command(input: &str) -> IResult<&str, &str> {
    let end = opt(alt((tag("\x07"), tag("\x1b\\"))));
    recognize((tag("\x1b]"), take_till(|c| c == '\x07' || c == '\x1b'), end)).parse(input)
}

fn bare_colour(input: &str) -> IResult<&str, &str> {
    let code = take_while_m_n(1, 3, |c: char| c.is_ascii_digit());
    recognize((char('['), separated_list1(char(';'), code), char('m'))).parse(input)
}

fn html_tag(input: &str) -> IResult<&str, &str> {
    const NAMES: [&str; 18] = [
        "font",
        "span",
        "pre",
        "code",
        "br",
        "b",
        "i",
        "u",
        "a",
        "em",
        "strong",
        "tt",
        "samp",
        "div",
        "p",
        "blockquote",
        "details",
        "summary",
    ];
    let name =
        verify(alpha1, |name: &str| NAMES.iter().any(|known| known.eq_ignore_ascii_case(name)));
    let attributes = take_while_m_n(0, 300, |c| c != '>' && c != '<');
    recognize((char('<'), opt(char('/')), name, peek(one_of(" />")), attributes, char('>')))
        .parse(input)
}

/// The marks of code, quotation and emphasis in forums, Jira and Trac.
fn strip_forum_tag(text: &str) -> Option<&str> {
    const TAGS: [&str; 11] = [
        "[code]",
        "[/code]",
        "[quote]",
        "[/quote]",
        "[b]",
        "[/b]",
        "{code}",
        "{code:java}",
        "{noformat}",
        "{quote}",
        "{{{",
    ];
    let strip = |tag: &&str| {
        let (head, rest) = text.split_at_checked(tag.len())?;
        head.eq_ignore_ascii_case(tag).then_some(rest)
    };
    text.starts_with(['[', '{']).then(|| TAGS.iter().find_map(strip))?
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
