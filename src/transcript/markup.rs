//! Takes colour codes, HTML, and the tags of forums off one line.

use std::borrow::Cow;

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take_till, take_while_m_n};
use nom::character::complete::{alpha1, char, one_of, satisfy};
use nom::combinator::{opt, peek, recognize, verify};
use nom::multi::separated_list1;
use nom::{IResult, Parser};

const fn begins_markup(byte: u8) -> bool {
    matches!(byte, b'<' | b'&' | b'[' | b'{' | b'*' | b'\\')
}

/// Whether the byte can begin neither markup nor any spelling of a colour code, such as `ESC[0m`.
const fn is_ordinary(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
        && !begins_markup(byte)
        && !matches!(byte, b'^' | b'E' | b'#' | b'?')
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
/// A byte that was not UTF-8 becomes a blank, since in a dump it is a web page's no-break space.
pub fn remove_markup(mut rest: &str) -> Cow<'_, str> {
    if rest.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t') && !begins_markup(byte))
        || rest.trim_ascii().bytes().all(|byte| byte == b'*')
    {
        return Cow::Borrowed(rest);
    }
    let mut visible = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let ordinary = rest.bytes().take_while(|byte| is_ordinary(*byte)).count();
        if ordinary > 0 {
            visible.push_str(&rest[..ordinary]);
            rest = &rest[ordinary..];
            continue;
        }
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
                _ if first.is_whitespace() || first == char::REPLACEMENT_CHARACTER => {
                    visible.push(' ')
                }
                _ => visible.push(first),
            }
            rest = after_first;
        }
    }
    Cow::Owned(visible)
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
