//! A document as one HTML file that loads nothing.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::document::{self, Block, Document, DumpBlock, FindingBlock, LogBlock};
use crate::check::Evidence;

const STYLE: &str = include_str!("page.css");
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn write(document: &Document) -> String {
    write_styled(document, "")
}

/// `style` is added to the style sheet that all reports have.
pub fn write_styled(document: &Document, style: &str) -> String {
    let title = document
        .iter()
        .find_map(|block| if let Block::Title(title) = block { Some(escape(title)) } else { None });
    let body = Page::new(document).body(document);
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta \
         http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n<meta name=\"viewport\" \
         content=\"width=device-width, initial-scale=1\">\n<title>{}</title>\n<style>\n\
         {STYLE}{style}</style>\n</head>\n<body>\n<main>\n{body}</main>\n</body>\n</html>\n",
        title.unwrap_or_default()
    )
}

pub fn escape(text: &str) -> String {
    document::printable_line(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

/// A line by its source and its number there.
type LineId<'a> = (&'a str, u32);

struct Page<'a> {
    /// Each line that a finding quotes, and whether the page has marked it yet. Its index in this
    /// map is its anchor.
    quoted: IndexMap<LineId<'a>, (&'a Evidence, bool)>,
    /// The lines that the page's dumps have.
    in_dumps: FxHashSet<LineId<'a>>,
}

impl<'a> Page<'a> {
    fn new(document: &'a Document) -> Self {
        let (mut quoted, mut in_dumps) = (IndexMap::new(), FxHashSet::default());
        for block in document {
            match block {
                Block::Finding(finding) => {
                    quoted.extend(finding.evidence.iter().map(|line| (id(line), (line, false))))
                }
                Block::Original(dump) => in_dumps
                    .extend(dump.lines.iter().map(|(number, _)| (dump.source.as_str(), *number))),
                _ => {}
            }
        }
        Self { quoted, in_dumps }
    }

    /// The quoted lines that no log or dump has go before the last block, which is the footer.
    fn body(mut self, document: &'a Document) -> String {
        let mut blocks: Vec<_> = document.iter().map(|block| self.block(block)).collect();
        let unmarked = self.quoted.values().filter(|(_, is_marked)| !is_marked);
        let mut rest: Vec<_> = unmarked.map(|(line, _)| *line).collect();
        rest.sort_by_key(|line| id(line));
        if !rest.is_empty() {
            let section = format!("<h2>Other quoted lines</h2>\n{}", self.by_source(&rest));
            blocks.insert(blocks.len() - 1, section);
        }
        blocks.join("\n") + "\n"
    }

    fn block(&mut self, block: &'a Block) -> String {
        match block {
            Block::Title(text) => format!("<h1>{}</h1>", escape(text)),
            Block::Heading(text) => format!("<h2>{}</h2>", escape(text)),
            Block::Text(text) => format!("<p>{}</p>", escape(text)),
            Block::Prose(text) => format!("<p>{}</p>", prose(text)),
            Block::Point { lead, text, prose: own } => {
                format!("<p><b>{lead}</b> {} {}</p>", escape(text), prose(own))
            }
            Block::Lines(lines) => format!(
                "<ul>{}</ul>",
                lines.iter().map(|line| format!("<li>{}</li>", escape(line))).collect::<String>()
            ),
            Block::Facts(facts) => {
                definitions(facts.iter().map(|(label, value)| (*label, escape(value))))
            }
            Block::Table { head, rows } => table(head, rows),
            Block::Finding(finding) => self.finding(finding),
            Block::Quote(lines) => {
                format!(
                    "<pre>{}</pre>",
                    Vec::from_iter(lines.iter().map(|it| escape(it))).join("\n")
                )
            }
            Block::Log(log) => self.log(log),
            Block::Original(original) => self.original(original),
            Block::Html(markup) => markup.clone(),
        }
    }

    fn finding(&self, finding: &FindingBlock) -> String {
        let seen = finding.evidence.iter().map(|line| {
            let place = escape(&document::place(line));
            let anchor = self.quoted.get_index_of(&id(line)).unwrap_or_default() + 1;
            let link = format!("<a href=\"#line-{anchor}\">{place}</a>");
            ("Seen", format!("{link} <code>{}</code>", escape(&document::quote(line))))
        });
        let hosts = finding.hosts.iter().map(|hosts| ("Hosts", escape(hosts)));
        let source = finding.source.map(|url| {
            ("More", format!("<a href=\"{0}\" rel=\"noreferrer\">{0}</a>", escape(url)))
        });
        let details =
            definitions(hosts.chain(seen).chain([("Try", prose(&finding.advice))]).chain(source));
        let FindingBlock { severity, id: rule, .. } = finding;
        format!(
            "<section class=\"finding {severity}\">\n<h3><span>{severity}</span> <code>{rule}</code> \
             {}</h3>\n{details}\n</section>",
            escape(&finding.message)
        )
    }

    fn log(&mut self, log: &'a LogBlock) -> String {
        let lines: Vec<_> =
            log.lines.iter().filter(|it| !self.in_dumps.contains(&id(it))).collect();
        let paragraph = |text: String| format!("<p>{}</p>", escape(&text));
        let host = log.host.iter().filter(|_| !lines.is_empty()).map(|host| format!("On {host}:"));
        let (host, omission): (String, String) =
            (host.map(paragraph).collect(), log.omission().into_iter().map(paragraph).collect());
        format!("{host}{}{omission}", self.by_source(&lines))
    }

    /// Numbered lines, below the name of their source.
    fn by_source(&mut self, lines: &[&'a Evidence]) -> String {
        let section = |lines: &[&'a Evidence]| {
            let numbered: String =
                lines.iter().map(|line| self.line(id(line), &line.text)).collect();
            let source = escape(&lines[0].source);
            format!("<details open><summary>{source}</summary>\n<pre>{numbered}</pre></details>")
        };
        lines.chunk_by(|one, next| one.source == next.source).map(section).collect()
    }

    fn original(&mut self, dump: &'a DumpBlock) -> String {
        let ids =
            || dump.lines.iter().map(|(number, text)| ((dump.source.as_str(), *number), text));
        let is_quoted = ids().any(|(id, _)| self.quoted.contains_key(&id));
        format!(
            "<details{}><summary>{}</summary>\n<pre>{}</pre></details>",
            if is_quoted { " open" } else { "" },
            escape(&dump.caption),
            ids().map(|(id, text)| self.line(id, text)).collect::<String>()
        )
    }

    /// A line with its number, marked if a finding quotes it and this is its first appearance.
    fn line(&mut self, id: LineId<'a>, text: &str) -> String {
        let hit = match self.quoted.get_full_mut(&id) {
            Some((index, _, (_, is_marked @ false))) => {
                *is_marked = true;
                format!(" id=\"line-{}\" class=\"hit\"", index + 1)
            }
            _ => String::new(),
        };
        format!("<span data-n=\"{}\"{hit}>{}</span>\n", id.1, escape(text))
    }
}

fn id(line: &Evidence) -> LineId<'_> {
    (&line.source, line.line)
}

/// Each cell carries its column's heading, which a narrow screen shows beside it.
fn table(head: &[String], rows: &[Vec<String>]) -> String {
    let head: Vec<_> = head.iter().map(|heading| escape(heading)).collect();
    let row = |cells: &Vec<String>| {
        let cell = |(heading, text): (_, &String)| {
            format!("<td data-label=\"{heading}\">{}</td>", escape(text))
        };
        format!("<tr>{}</tr>\n", head.iter().zip(cells).map(cell).collect::<String>())
    };
    format!(
        "<div class=\"scroll\"><table>\n<thead><tr><th>{}</th></tr></thead>\n<tbody>\n{}</tbody>\n\
         </table></div>",
        head.join("</th><th>"),
        rows.iter().map(row).collect::<String>()
    )
}

fn prose(prose: &str) -> String {
    document::convert_prose(prose, escape, |code| format!("<code>{}</code>", escape(code)))
}

fn definitions<'a>(items: impl Iterator<Item = (&'a str, String)>) -> String {
    format!(
        "<dl>{}</dl>",
        items.map(|(term, markup)| format!("<dt>{term}</dt><dd>{markup}</dd>")).collect::<String>()
    )
}
