//! A document as one HTML file that loads nothing.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::document::{self, Block, Document, DumpBlock, FindingBlock};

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
    let mut page = Page::new(document);
    let body: String = document.iter().map(|block| page.block(block) + "\n").collect();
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

struct Page<'a> {
    /// A number for each quoted line that an original shows, until that line has been given it.
    anchors: FxHashMap<(&'a str, u32), usize>,
}

impl<'a> Page<'a> {
    fn new(document: &'a Document) -> Self {
        let (mut quoted, mut shown) = (Vec::new(), rustc_hash::FxHashSet::default());
        for block in document {
            match block {
                Block::Finding(finding) => quoted
                    .extend(finding.evidence.iter().map(|line| (line.source.as_str(), line.line))),
                Block::Original(original) => shown.extend(
                    original.lines.iter().map(|(number, _)| (original.source.as_str(), *number)),
                ),
                _ => {}
            }
        }
        Self { anchors: quoted.into_iter().filter(|line| shown.contains(line)).zip(1..).collect() }
    }

    fn block(&mut self, block: &'a Block) -> String {
        match block {
            Block::Title(text) => format!("<h1>{}</h1>", escape(text)),
            Block::Heading(text) => format!("<h2>{}</h2>", escape(text)),
            Block::Text(text) => format!("<p>{}</p>", escape(text)),
            Block::Prose(text) => format!("<p>{}</p>", prose(text)),
            Block::Lines(lines) => format!(
                "<ul>{}</ul>",
                lines.iter().map(|line| format!("<li>{}</li>", escape(line))).collect::<String>()
            ),
            Block::Facts(facts) => {
                definitions(facts.iter().map(|(label, value)| (*label, escape(value))))
            }
            Block::Table { head, rows } => table(head, rows),
            Block::Finding(finding) => self.finding(finding),
            Block::Log(log) => log.text().map_or(String::new(), |text| {
                format!("<pre>{}</pre>", text.lines().map(escape).collect::<Vec<_>>().join("\n"))
            }),
            Block::Original(original) => self.original(original),
            Block::Html(markup) => markup.clone(),
        }
    }

    fn finding(&self, finding: &FindingBlock) -> String {
        let seen = finding.evidence.iter().map(|line| {
            let place = escape(&document::place(line));
            let anchor = self.anchors.get(&(line.source.as_str(), line.line));
            let link = anchor
                .map_or(place.clone(), |anchor| format!("<a href=\"#line-{anchor}\">{place}</a>"));
            ("Seen", format!("{link} <code>{}</code>", escape(&document::quote(line))))
        });
        let hosts = finding.hosts.iter().map(|hosts| ("Hosts", escape(hosts)));
        let source = finding.source.map(|url| {
            ("More", format!("<a href=\"{0}\" rel=\"noreferrer\">{0}</a>", escape(url)))
        });
        let details =
            definitions(hosts.chain(seen).chain([("Try", prose(&finding.advice))]).chain(source));
        let FindingBlock { severity, id, .. } = finding;
        format!(
            "<section class=\"finding {severity}\">\n<h3><span>{severity}</span> <code>{id}</code> \
             {}</h3>\n{details}\n</section>",
            escape(&finding.message)
        )
    }

    fn original(&mut self, original: &'a DumpBlock) -> String {
        let (mut lines, mut has_hit) = (String::new(), false);
        for (number, text) in &original.lines {
            let anchor = self.anchors.remove(&(original.source.as_str(), *number));
            has_hit |= anchor.is_some();
            let hit = anchor
                .map(|anchor| format!(" id=\"line-{anchor}\" class=\"hit\""))
                .unwrap_or_default();
            let _ = writeln!(lines, "<span data-n=\"{number}\"{hit}>{}</span>", escape(text));
        }
        format!(
            "<details{}><summary>{}</summary>\n<pre>{lines}</pre></details>",
            if has_hit { " open" } else { "" },
            escape(&original.caption)
        )
    }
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
