//! A document as plain text, for a terminal or for mail.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use textwrap::core::display_width;

use super::document::{self, Block, Document, FindingBlock, printable};
use crate::check::Severity;

const GAP: u16 = 2;
/// A longer word, such as a list of host ranges, may be broken. The second is a last resort.
const LONGEST_WORD: [usize; 2] = [46, 25];
const WIDEST_COLUMN: usize = 72;

#[derive(Debug, Clone, Copy, Default)]
pub struct Terminal {
    /// `None` where output is piped, and lines stay whole for grep.
    pub width: Option<u16>,
    pub has_colour: bool,
}

pub fn write(document: &Document, terminal: Terminal) -> String {
    let mut text = String::new();
    let mut follows_heading = true;
    for block in document {
        let Some(written) = terminal.block(block) else { continue };
        text.extend([if follows_heading { "" } else { "\n" }, &written, "\n"]);
        follows_heading = matches!(block, Block::Title(_) | Block::Heading(_));
    }
    text
}

impl Terminal {
    fn block(self, block: &Block) -> Option<String> {
        Some(match block {
            Block::Title(text) | Block::Heading(text) => {
                self.paint(Style::new().bold(), &self.wrap("", text))
            }
            Block::Text(text) | Block::Prose(text) => self.wrap("", text),
            Block::Lines(lines) => lines
                .iter()
                .map(|line| self.hanging("", "    ", line))
                .collect::<Vec<_>>()
                .join("\n"),
            Block::Facts(facts) => self.labelled("", facts),
            Block::Table { head, rows } => self.table(head, rows),
            Block::Finding(finding) => self.finding(finding),
            Block::Log(log) => log.text()?,
            Block::Original(original) => {
                let lines = original.lines.iter().map(|(_, line)| document::printable_line(line));
                [format!("--- {} ---", printable(&original.caption))]
                    .into_iter()
                    .chain(lines)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            Block::Html(_) => return None,
        })
    }

    fn paint(self, style: Style, text: &str) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    /// Later lines hang below the end of `lead`.
    fn wrap(self, lead: &str, text: &str) -> String {
        self.hanging(lead, &" ".repeat(display_width(lead)), text)
    }

    fn hanging(self, lead: &str, hang: &str, text: &str) -> String {
        let text = printable(text);
        let Some(width) = self.width else { return format!("{lead}{text}") };
        let options =
            textwrap::Options::new(width.into()).initial_indent(lead).subsequent_indent(hang);
        textwrap::fill(
            &text,
            options
                .word_separator(textwrap::WordSeparator::AsciiSpace)
                .break_words(false)
                .word_splitter(textwrap::WordSplitter::NoHyphenation),
        )
    }

    fn labelled(self, indent: &str, facts: &[(impl AsRef<str>, String)]) -> String {
        let label = |label: &str| {
            if label.is_empty() { String::new() } else { format!("{}:", printable(label)) }
        };
        let width = facts.iter().map(|(name, _)| label(name.as_ref()).len()).max().unwrap_or(0);
        let lines = facts.iter().map(|(name, value)| {
            self.wrap(&format!("{indent}{:width$} ", label(name.as_ref())), value)
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    fn finding(self, finding: &FindingBlock) -> String {
        let colour = match finding.severity {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Yellow,
            Severity::Note => AnsiColor::Cyan,
        };
        let label = finding.label();
        let heading = self.hanging("", "    ", &format!("{label}: {}", finding.message)).replacen(
            &label,
            &self.paint(colour.on_default().bold(), &label),
            1,
        );
        let seen = finding.evidence.iter().enumerate().map(|(index, evidence)| {
            (
                if index == 0 { "seen" } else { "" },
                format!("{}: {}", document::place(evidence), document::quote(evidence)),
            )
        });
        let hosts = finding.hosts.clone().map(|hosts| ("hosts", hosts));
        let source = finding.source.map(|source| ("more", source.to_owned()));
        let details: Vec<_> = hosts
            .into_iter()
            .chain(seen)
            .chain([("try", finding.advice.clone())])
            .chain(source)
            .collect();
        format!("{heading}\n{}", self.labelled("  ", &details))
    }

    fn table(self, head: &[String], rows: &[Vec<String>]) -> String {
        let lines = [head].into_iter().chain(rows.iter().map(Vec::as_slice));
        let lines: Vec<Vec<_>> =
            lines.map(|cells| cells.iter().map(|cell| printable(cell)).collect()).collect();
        let text = match self.width {
            None => whole_lines(&lines),
            Some(width) => match LONGEST_WORD.iter().find_map(|word| wrapped(&lines, width, *word))
            {
                Some(text) => text,
                None => return self.records(head, rows),
            },
        };
        let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        self.paint(Style::new().bold(), first) + rest
    }

    /// A paragraph for each row.
    fn records(self, head: &[String], rows: &[Vec<String>]) -> String {
        let record = |row: &Vec<String>| {
            let cells = head.iter().zip(row.clone()).filter(|(_, cell)| !cell.is_empty());
            self.labelled("", &cells.collect::<Vec<_>>())
        };
        rows.iter().map(record).collect::<Vec<_>>().join("\n\n")
    }
}

type Cells<'a> = Vec<Cow<'a, str>>;

/// A very long cell pushes the rest of its own line aside, and not every line's.
fn whole_lines(lines: &[Cells]) -> String {
    let width_of = |column: usize| {
        let widths = lines.iter().map(|cells| display_width(&cells[column]));
        widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..lines[0].len()).map(width_of).collect();
    let line = |cells: &Cells| {
        let mut line = String::new();
        for (cell, width) in cells.iter().zip(&widths) {
            line += cell;
            line += &" ".repeat(width.saturating_sub(display_width(cell)) + usize::from(GAP));
        }
        line.trim_end().to_owned()
    };
    lines.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// `None` if columns would be narrower than their words, and so unreadable.
fn wrapped(lines: &[Cells], width: u16, longest_word: usize) -> Option<String> {
    let least_width = |column: usize| {
        let words = lines.iter().flat_map(|cells| cells[column].split(' '));
        words.map(display_width).max().unwrap_or(0).min(longest_word) as u16 + GAP
    };
    let least_widths: Vec<_> = (0..lines[0].len()).map(least_width).collect();
    if least_widths.iter().copied().fold(0, u16::saturating_add) > width + GAP {
        return None;
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(&lines[0]).add_rows(&lines[1..]);
    table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width + GAP);
    for (column, least) in table.column_iter_mut().zip(least_widths) {
        column.set_padding((0, GAP));
        column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least)));
    }
    Some(table.trim_fmt())
}
