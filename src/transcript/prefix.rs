//! What logs put before each line: timestamps, which have known forms, and the prefixes of
//! loggers and test runners, whose form is learnt from the text.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take_while_m_n};
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{eof, opt, peek, recognize};
use nom::sequence::delimited;
use nom::{IResult, Parser};

/// The rest of a line that begins with a timestamp.
pub fn strip_timestamp(line: &str) -> Option<&str> {
    // Alone on its line, `2026-03-01 04:12:55` is what `uptime -s` prints.
    if line.len() == "2026-03-01 04:12:55".len() && line.as_bytes()[10] == b' ' {
        return None;
    }
    let stamp = || alt((recognize((date, one_of("T "), clock)), clock));
    // `gh run view --log` names the job and the step first.
    let ci_columns = (is_not("\t"), char('\t'), is_not("\t"), char('\t'), opt(char('\u{feff}')));
    let forms = alt((
        stamp(),
        delimited(char('['), stamp(), char(']')),
        recognize((ci_columns, date, char('T'), clock)),
    ));
    let (rest, _) = (forms, peek(alt((tag(" "), tag("\t"), eof)))).parse(line).ok()?;
    Some(rest)
}

/// Whether the line is surely the kernel's, and so neither a tool's, a shell's nor a person's:
/// `Mar 01 10:00:01 n1 kernel: ...`, or `[ 9021.337412] amdgpu ...`. An uptime alone proves nothing,
/// since a virtual machine's console puts one before what any program prints.
pub fn is_kernel_line(line: &str) -> bool {
    const LONGEST_PREFIX: usize = 80;
    const DRIVERS: [&str; 7] =
        ["amdgpu ", "amdgpu: ", "[drm", "kfd ", "NVRM: ", "pcieport ", "pci "];
    let head = &line[..line.floor_char_boundary(LONGEST_PREFIX)];
    let is_stamp = |stamp: &str| stamp.bytes().filter(u8::is_ascii_digit).count() >= 2;
    let is_driver = |message: &str| DRIVERS.iter().any(|driver| message.starts_with(driver));
    if let Some((stamp, message)) = head.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return is_stamp(stamp) && is_driver(message.trim_ascii_start());
    }
    // Cleaning has taken off a stamp such as `2026-03-01T10:00:01Z`, and left only the host's name.
    static KERNEL: LazyLock<Finder> = LazyLock::new(|| Finder::new("kernel: "));
    KERNEL.find(head.as_bytes()).is_some_and(|at| {
        match head[..at].split_ascii_whitespace().nth(2) {
            Some(word) => word.as_bytes().get(2) == Some(&b':') && is_stamp(word),
            None => is_driver(&head[at + KERNEL.needle().len()..]),
        }
    })
}

fn digits<'a>(
    count: usize,
) -> impl Parser<&'a str, Output = &'a str, Error = nom::error::Error<&'a str>> {
    take_while_m_n(count, count, |c: char| c.is_ascii_digit())
}

fn date(input: &str) -> IResult<&str, &str> {
    recognize((digits(4), one_of("-/"), digits(2), one_of("-/"), digits(2))).parse(input)
}

fn clock(input: &str) -> IResult<&str, &str> {
    let offset = recognize((one_of("+-"), digits(2), opt(char(':')), digits(2)));
    let seconds = (digits(2), char(':'), digits(2), char(':'), digits(2));
    recognize((seconds, opt((one_of(".,"), digit1)), opt(alt((tag("Z"), offset))))).parse(input)
}

/// The form of a logger's prefix, such as `[worker-12] INFO `.
#[derive(Debug, PartialEq, Eq)]
pub struct Prefix(Vec<PrefixPart>);

#[derive(Debug, PartialEq, Eq)]
enum PrefixPart {
    /// Times, counters and process ids change from line to line.
    Number,
    /// So does the level: `INFO`, `WARN`.
    Level,
    Literal(char),
}

/// Longer than any logger's prefix, and so prose.
const MAX_PREFIX_BYTES: usize = 300;

impl Prefix {
    /// Takes `head` for a prefix if a neighbouring line begins alike.
    pub fn learn(
        head: &str,
        mut neighbours: impl Iterator<Item = impl AsRef<str>>,
    ) -> Option<Self> {
        // YAML quotes a list's item, as in `- 'Agent 1  '`, only where it must.
        let unquoted = head.trim_end().strip_suffix(['\'', '"']);
        let head = unquoted.filter(|head| head.ends_with("- ")).unwrap_or(head);
        let ends_in_a_gap = head.ends_with([' ', '\t', ']', ':', '|', '>', ')', '`', '#']);
        let head = head.trim_end_matches([' ', '\t', '`']);
        let is_prose = head.contains(char::is_lowercase)
            && head.chars().all(|c| c.is_alphabetic() || c == ' ');
        if !ends_in_a_gap
            || head.is_empty()
            || head.ends_with("**")
            || is_prose
            || head.len() > MAX_PREFIX_BYTES
        {
            return None;
        }
        let mut tokens = Vec::new();
        let mut rest = head;
        while let Some(first) = rest.chars().next() {
            let candidates = [PrefixPart::Number, PrefixPart::Level, PrefixPart::Literal(first)];
            let (after, token) =
                candidates.into_iter().find_map(|token| Some((token.strip(rest)?, token)))?;
            tokens.push(token);
            rest = after.trim_start();
        }
        let prefix = Self(tokens);
        neighbours.any(|line| prefix.strip(line.as_ref()).is_some()).then_some(prefix)
    }

    pub fn strip<'a>(&self, line: &'a str) -> Option<&'a str> {
        let rest = self.0.iter().try_fold(line, |rest, token| token.strip(rest.trim_start()))?;
        // A prefix such as pytest's `E` must not take the first letter of `Extensions:`.
        let splits_a_word = line[..line.len() - rest.len()].ends_with(char::is_alphanumeric)
            && !rest.is_empty()
            && !rest.starts_with([' ', '\t']);
        (!splits_a_word).then_some(rest)
    }
}

impl PrefixPart {
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        match self {
            Self::Literal(literal) => text.strip_prefix(*literal),
            Self::Level => LEVELS.iter().find_map(|level| text.strip_prefix(level)),
            Self::Number => digit1::<_, ()>(text).ok().map(|(rest, _)| rest),
        }
    }
}

const LEVELS: [&str; 6] = ["TRACE", "DEBUG", "INFO", "WARNING", "WARN", "ERROR"];
