//! The fleet page: what needs attention, what hardware there is, and each host in full.
//!
//! The fleet goes in as [data](data), and the scripts beside this file draw a part of it at a time.

mod data;
mod hardware;
mod state;

use std::io;

use anyhow::Result;
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};

use super::Report;
use crate::record::units;
use crate::render::{Block, html, printable};
use data::PageData;

/// The page has them as one module, in this order, so each sees what the others define.
const SCRIPTS: [&str; 11] = [
    include_str!("dom.js"),
    include_str!("fleet.js"),
    include_str!("hostlist.js"),
    include_str!("search-index.js"),
    include_str!("search.js"),
    include_str!("widgets.js"),
    include_str!("overview.js"),
    include_str!("incidents.js"),
    include_str!("host.js"),
    include_str!("list.js"),
    include_str!("main.js"),
];
const STYLE: &str = include_str!("fleet.css");
const FRAME: &str = include_str!("frame.html");

/// Quoting a host's lines means parsing its dumps again, so only the worst hosts are quoted.
pub const MOST_QUOTED_HOSTS: usize = 1000;
const MOST_CHANGES: usize = 10;

pub fn write(report: &Report, is_full: bool) -> Result<String> {
    let data = PageData::new(report, if is_full { usize::MAX } else { MOST_CHANGES });
    let scripts = format!(
        "<script id=\"data\" type=\"application/json\">{}</script>\n\
         <script type=\"module\">\n{}</script>",
        script_json(&data)?,
        SCRIPTS.concat()
    );
    let mut document = vec![Block::Title("Fleet report".to_owned()), Block::Html(FRAME.to_owned())];
    document.extend(report.differences());
    document.extend(left_out(&data));
    document.extend([Block::Prose(report.footer()), Block::Html(scripts)]);
    Ok(html::write_styled(&document, STYLE))
}

fn left_out(data: &PageData) -> Option<Block> {
    let changes = Some(data.omitted_changes()).filter(|count| *count > 0);
    let hosts = Some(data.unquoted_hosts()).filter(|count| *count > 0);
    let parts = [
        changes.map(|count| units::counted(count, "older change")),
        hosts.map(|count| format!("the quoted lines of {}", units::counted(count, "host"))),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join(", ");
    (!parts.is_empty()).then(|| {
        Block::Prose(format!("Left out: {parts}. `gpudb report --full` leaves nothing out."))
    })
}

fn script_json(data: &impl Serialize) -> Result<String> {
    let mut json = Vec::new();
    data.serialize(&mut serde_json::Serializer::with_formatter(&mut json, ScriptJson))?;
    Ok(String::from_utf8(json)?)
}

/// JSON whose strings are [printable], and which can stand in a script element: no text can end
/// one, or open a comment in it, without a `<`.
struct ScriptJson;

impl Formatter for ScriptJson {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        out.write_all(printable(text).replace('\\', r"\\").replace('<', r"\u003c").as_bytes())
    }

    fn write_char_escape<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        if !matches!(escape, CharEscape::Quote | CharEscape::ReverseSolidus) {
            // A second backslash turns a control character's escape into its spelling.
            out.write_all(b"\\")?;
        }
        CompactFormatter.write_char_escape(out, escape)
    }
}
