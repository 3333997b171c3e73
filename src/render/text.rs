//! A document as plain text, for a terminal or for mail.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use super::columns;
use super::document::{self, Block, Document, FindingBlock, printable};
use crate::check::Severity;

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
            Block::Point { lead, text, prose } => {
                self.wrap("", &document::spaced([(*lead).to_owned(), text.clone(), prose.clone()]))
            }
            Block::Lines(lines) => lines
                .iter()
                .map(|line| self.hanging("", "    ", line))
                .collect::<Vec<_>>()
                .join("\n"),
            Block::Facts(facts) => self.labelled("", facts),
            Block::Table { head, rows } => self.table(head, rows),
            Block::Finding(finding) => self.finding(finding),
            Block::Quote(lines) => {
                format!("    {}", document::printable_lines(lines).replace('\n', "\n    "))
            }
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

    pub fn hanging(self, lead: &str, hang: &str, text: &str) -> String {
        let text = printable(text);
        let Some(width) = self.width else { return format!("{lead}{text}") };
        let options = columns::at_blanks(width.into());
        let lines = textwrap::wrap(&text, options.initial_indent(lead).subsequent_indent(hang));
        // A long word, such as a link, gives up its indent before the terminal has to split it.
        let fitted = |line: &str| {
            let excess = display_width(line).saturating_sub(width.into());
            let Some((before, word)) = line.rsplit_once(' ').filter(|_| excess > 0) else {
                return line.to_owned();
            };
            let indent = " ".repeat(usize::from(width).saturating_sub(display_width(word)));
            match before.trim_end() {
                "" => format!("{indent}{word}"),
                label => format!("{label}\n{indent}{word}"),
            }
        };
        lines.iter().map(|line| fitted(line)).collect::<Vec<_>>().join("\n")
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
        let written = match self.width {
            None => Some(columns::whole_lines(&lines)),
            Some(width) => columns::wrapped(&lines, width.into()),
        };
        let Some(mut written) = written else { return self.records(head, rows) };
        written[0] = self.paint(Style::new().bold(), &written[0]);
        written.join("\n")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_would_pass_the_edge_gives_up_its_indent() {
        let facts = vec![("more", "https://example.org/a/long/link then words".to_owned())];
        let text =
            write(&vec![Block::Facts(facts)], Terminal { width: Some(33), has_colour: false });
        assert_eq!(text, "more:\n  https://example.org/a/long/link\n      then words\n");
    }
}
