//! What is to be shown to a person, before it is given a format.

use std::borrow::Cow;

use crate::check::{Evidence, Severity};
use crate::record::Event;
use crate::record::STDIN;

pub type Document = Vec<Block>;

/// Every string is plain text that may hold anything, unless it is said to be gpudb's own.
#[derive(Debug, Clone)]
pub enum Block {
    Title(String),
    Heading(String),
    Text(String),
    /// gpudb's own words, with commands in backticks.
    Prose(String),
    /// A paragraph that opens with a few stressed words. Those and `prose` are gpudb's own.
    Point {
        lead: &'static str,
        text: String,
        prose: String,
    },
    /// Statements, one to a line.
    Lines(Vec<String>),
    /// Labels with their values, one to a line.
    Facts(Vec<(&'static str, String)>),
    Table {
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Finding(FindingBlock),
    /// Lines that a program printed.
    Quote(Vec<String>),
    Log(LogBlock),
    Original(DumpBlock),
    /// Markup for the fleet page, already escaped. Other formats leave it out.
    Html(String),
}

#[derive(Debug, Clone)]
pub struct FindingBlock {
    pub id: crate::check::RuleId,
    pub severity: Severity,
    pub message: String,
    /// Where there are several machines.
    pub hosts: Option<String>,
    pub evidence: Vec<Evidence>,
    /// Like [`Block::Prose`].
    pub advice: String,
    pub source: Option<&'static str>,
}

/// The matched lines of one host's errors and logs.
#[derive(Debug, Clone)]
pub struct LogBlock {
    /// Where the document has several.
    pub host: Option<String>,
    pub lines: Vec<Evidence>,
    pub omitted_lines: usize,
    /// What gpudb understood of all the text around the dumps, for a format that it reads back.
    pub meaning: Vec<Event>,
}

impl LogBlock {
    pub fn omission(&self) -> Option<String> {
        (self.omitted_lines > 0).then(|| format!("(and {} more)", self.omitted_lines))
    }

    /// The lines as a terminal can show them, under their host. `None` if there are none.
    pub fn text(&self) -> Option<String> {
        let host = self.host.iter().map(|host| format!("On {host}:"));
        let own = self.lines.iter().map(|line| line.text.clone());
        let lines = host.chain(own).chain(self.omission()).map(|line| printable_line(&line));
        (!self.lines.is_empty()).then(|| lines.collect::<Vec<_>>().join("\n"))
    }
}

/// A dump's own lines.
#[derive(Debug, Clone)]
pub struct DumpBlock {
    pub caption: String,
    /// What could have been typed to get it.
    pub command: String,
    /// Its host, where the document has several.
    pub host: Option<String>,
    pub source: String,
    /// Each with its physical number.
    pub lines: Vec<(u32, String)>,
}

impl Block {
    pub fn table<const N: usize>(
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        Self::Table {
            head: head.map(str::to_owned).into(),
            rows: rows.into_iter().map(Vec::from).collect(),
        }
    }

    /// Leaves out a table's columns that are empty throughout.
    pub fn without_empty_columns(mut self) -> Self {
        if let Self::Table { head, rows } = &mut self {
            let is_used: Vec<_> = (0..head.len())
                .map(|column| rows.iter().any(|row| !row[column].is_empty()))
                .collect();
            for row in rows.iter_mut().chain([head]) {
                let mut is_used = is_used.iter();
                row.retain(|_| is_used.next() == Some(&true));
            }
        }
        self
    }
}

impl FindingBlock {
    /// `warning target-unsupported`.
    pub fn label(&self) -> String {
        format!("{} {}", self.severity, self.id)
    }
}

/// `ticket.txt:83`.
pub fn place(evidence: &Evidence) -> String {
    match evidence.source.as_str() {
        STDIN => format!("line {}", evidence.line),
        source => format!("{source}:{}", evidence.line),
    }
}

/// The line without its padding.
pub fn quote(evidence: &Evidence) -> String {
    without_padding(&evidence.text)
}

pub fn without_padding(line: &str) -> String {
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Control characters, and those that reverse the direction of text.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// Spells out what a terminal would act on, line ends included.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let spell =
        |c: char| if is_unprintable(c) { c.escape_default().to_string() } else { c.to_string() };
    Cow::Owned(text.chars().map(spell).collect())
}

/// Like [`printable`], but with the tabs that AMD's clinfo aligns by.
pub fn printable_line(line: &str) -> String {
    line.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

/// Gives each piece of gpudb's own prose to `plain` or, where it stood in backticks, to `code`.
pub fn convert_prose(
    prose: &str,
    plain: impl Fn(&str) -> String,
    code: impl Fn(&str) -> String,
) -> String {
    prose
        .split('`')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 0 { plain(piece) } else { code(piece) })
        .collect()
}

/// Whether the ASCII mark at this byte stands within a word, where markup gives it no meaning.
pub fn is_within_word(text: &str, at: usize) -> bool {
    text[..at].ends_with(char::is_alphanumeric) && text[at + 1..].starts_with(char::is_alphanumeric)
}

/// The lines of a [`Block::Quote`], as a terminal can show them.
pub fn printable_lines(lines: &[String]) -> String {
    Vec::from_iter(lines.iter().map(|line| printable_line(line))).join("\n")
}

/// The parts that are not empty, with a blank between them.
pub fn spaced(parts: [String; 3]) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" ")
}

/// Blocks with a blank line between them.
pub fn paragraphs(blocks: impl Iterator<Item = String>) -> String {
    blocks.map(|block| block + "\n").collect::<Vec<_>>().join("\n")
}
