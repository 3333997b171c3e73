//! A document as Jira's wiki markup.

use super::document::{self, Block, Document, FindingBlock, is_within_word, paragraphs, printable};

pub fn write(document: &Document) -> String {
    paragraphs(document.iter().filter_map(block))
}

fn block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Title(text) => format!("h1. {}", escape(text)),
        Block::Heading(text) => format!("h2. {}", escape(text)),
        Block::Text(text) => escape(text),
        Block::Prose(text) => prose(text),
        Block::Point { lead, text, prose: own } => {
            document::spaced([format!("*{lead}*"), escape(text), prose(own)])
        }
        Block::Lines(lines) => {
            lines.iter().map(|line| format!("* {}", escape(line))).collect::<Vec<_>>().join("\n")
        }
        Block::Facts(facts) => facts
            .iter()
            .map(|(label, value)| format!("* *{label}:* {}", escape(value)))
            .collect::<Vec<_>>()
            .join("\n"),
        Block::Table { head, rows } => {
            // An empty cell would make two bars, which begin a heading cell.
            let line = |cells: &Vec<String>, bar: &str| {
                cells.iter().map(|cell| format!("{bar} {} ", escape(cell))).collect::<String>()
                    + bar
            };
            [line(head, "||")]
                .into_iter()
                .chain(rows.iter().map(|row| line(row, "|")))
                .collect::<Vec<_>>()
                .join("\n")
        }
        Block::Finding(found) => finding(found),
        Block::Quote(lines) => verbatim(&document::printable_lines(lines)),
        Block::Log(log) => verbatim(&log.text()?),
        Block::Original(original) => {
            let lines: Vec<_> = original.lines.iter().map(|(_, line)| line.clone()).collect();
            format!(
                "h3. {}\n{}",
                escape(&original.caption),
                verbatim(&document::printable_lines(&lines))
            )
        }
        Block::Html(_) => return None,
    })
}

/// Nothing can be escaped within the block, so no macro's name may follow a brace.
fn verbatim(text: &str) -> String {
    format!("{{noformat}}\n{}\n{{noformat}}", disarm_macros(text))
}

/// `{noformat}` becomes `{ noformat}`.
fn disarm_macros(line: &str) -> String {
    let mut pieces = line.split('{');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| {
        line + if piece.starts_with(char::is_alphabetic) { "{ " } else { "{" } + piece
    })
}

fn finding(finding: &FindingBlock) -> String {
    let mut lines = vec![format!("*{}*: {}", finding.label(), escape(&finding.message))];
    lines.extend(finding.hosts.iter().map(|hosts| format!("* Hosts: {}", escape(hosts))));
    lines.extend(finding.evidence.iter().map(|line| {
        format!("* Seen at {}: {}", escape(&document::place(line)), code(&document::quote(line)))
    }));
    lines.push(format!("* Try: {}", prose(&finding.advice)));
    lines.extend(finding.source.map(|source| format!("* More: {source}")));
    lines.join("\n")
}

fn prose(prose: &str) -> String {
    document::convert_prose(prose, escape, code)
}

fn code(text: &str) -> String {
    format!("{{{{{}}}}}", escape(text))
}

fn escape(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\\' | '&' | '@' | '<' => escaped.push_str(&format!("&#{};", u32::from(c))),
            '-' | '_' | '+' if is_within_word(&text, at) => escaped.push(c),
            '{' | '}' | '[' | ']' | '|' | '*' | '_' | '-' | '+' | '!' | '^' | '~' | '?' | '#' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
