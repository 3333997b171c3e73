//! A document as GitHub's Markdown.

use super::document::{
    self, Block, Document, DumpBlock, FindingBlock, LogBlock, is_within_word, paragraphs, printable,
};
use crate::observe;

pub fn write(document: &Document) -> String {
    paragraphs(document.iter().filter_map(block))
}

/// Marks where a reader of dumps is to stop and go on, so that a report parses as its originals
/// and not as the lines that its findings quote. See `transcript::label`.
pub const SKIP: &str = "<!-- gpudb: skip -->";
pub const READ: &str = "<!-- gpudb: read -->";

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Title(text) => format!("# {}", escape(text)),
        Block::Heading(text) => format!("## {}", escape(text)),
        Block::Text(text) => escape(text),
        Block::Prose(prose) => prose.clone(),
        Block::Point { lead, text, prose } => {
            document::spaced([format!("**{lead}**"), escape(text), prose.clone()])
        }
        Block::Lines(lines) => {
            lines.iter().map(|line| format!("- {}", escape(line))).collect::<Vec<_>>().join("\n")
        }
        Block::Facts(facts) => facts
            .iter()
            .map(|(label, value)| format!("- **{label}:** {}", escape(value)))
            .collect::<Vec<_>>()
            .join("\n"),
        Block::Table { head, rows } => {
            let line = |cells: &Vec<String>| {
                format!(
                    "| {} |",
                    cells.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | ")
                )
            };
            [line(head), format!("{}|", "|---".repeat(head.len()))]
                .into_iter()
                .chain(rows.iter().map(line))
                .collect::<Vec<_>>()
                .join("\n")
        }
        Block::Finding(found) => finding(found),
        Block::Quote(lines) => fenced(&document::printable_lines(lines)),
        Block::Log(lines) => log(lines),
        Block::Original(dump) => original(dump),
        Block::Html(_) => return None,
    })
}

fn finding(finding: &FindingBlock) -> String {
    let mut lines = vec![
        format!("**{} `{}`**: {}", finding.severity, finding.id, escape(&finding.message)),
        String::new(),
    ];
    lines.extend(finding.hosts.iter().map(|hosts| format!("- Hosts: {}", escape(hosts))));
    lines.extend(finding.evidence.iter().map(|line| {
        format!("- Seen at {}: {}", escape(&document::place(line)), code(&document::quote(line)))
    }));
    lines.push(format!("- Try: {}", finding.advice));
    // Put the URL in backticks, so GitHub does not add a cross-reference to the cited issue.
    lines.extend(finding.source.map(|source| format!("- More: `{source}`")));
    lines.join("\n")
}

/// A redacted line may no longer match, so comments restate what the lines meant. See
/// `observe::restate`.
fn log(log: &LogBlock) -> String {
    let comments: String = log
        .meaning
        .iter()
        .map(|event| format!("{}\n", printable(&observe::restate(event))))
        .collect();
    let lines = log.text().map(|text| fenced(&text) + "\n\n").unwrap_or_default();
    format!("{lines}{}\n{comments}{SKIP}", read_mark(log.host.as_deref()))
}

fn read_mark(host: Option<&str>) -> String {
    let Some(host) = host else { return READ.to_owned() };
    let host = host.replace(|c: char| !c.is_alphanumeric() && !"-_./".contains(c), "_");
    format!("<!-- gpudb: read {host} -->")
}

fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

fn original(original: &DumpBlock) -> String {
    let lines: Vec<_> =
        original.lines.iter().map(|(_, line)| document::printable_line(line)).collect();
    // The prompt keeps one dump from being read as the rest of the one before.
    let text = fenced(&format!("$ {}\n{}", original.command, lines.join("\n")));
    let read = read_mark(original.host.as_deref());
    let caption = super::html::escape(&original.caption);
    let caption = caption.replace("&#39;", "'").replace('#', "#&#8203;").replace('@', "@&#8203;");
    format!("<details><summary>{caption}</summary>\n\n{read}\n{text}\n{SKIP}\n\n</details>")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(text) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", printable(text))
}

/// A backslash does not stop GitHub from pinging `@name` or linking `#123`; an unseen blank does.
fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' | '#' if text[at + 1..].starts_with(char::is_alphanumeric) => {
                escaped.extend([&text[at..=at], "&#8203;"])
            }
            '_' if is_within_word(&text, at) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
