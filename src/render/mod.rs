//! From results to tables, JSON, CSV, Markdown, Jira markup and HTML.
//!
//! A [view](View) of a result gives a [`Document`] for people and objects for programs. Users'
//! text stays text: it is escaped by the writer of each format, and nowhere else.

mod columns;
mod document;
mod host_lists;
mod html;
mod jira;
mod markdown;
pub mod monitoring;
mod records;
pub mod report;
mod text;
pub mod views;

use std::io::Write;

use anyhow::Result;
use serde_json::Value as Json;

pub use document::{Block, Document, printable};
pub use host_lists::HostLists;
pub use records::{CsvWriter, JsonArray, plain};
pub use text::Terminal;

use crate::record::hostlist;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Md,
    Hostlist,
}

const WHOLE_LISTS: &str =
    "Host lists are shortened. `--format hostlist` or `json` names every host.";

/// A result as each format shows it.
pub trait View {
    fn document(&self, lists: &HostLists) -> Document;

    fn hosts(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }

    /// The result for programs: one object for each host, even where the document groups hosts.
    fn objects(&self) -> impl Iterator<Item = Json>;

    /// The keys of [`Self::flat_objects`] that CSV has as columns.
    fn columns(&self) -> Vec<&str>;

    /// The rows of the CSV. An object that holds a list may make several.
    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        self.objects()
    }
}

pub fn write(
    view: &impl View,
    format: Format,
    terminal: Terminal,
    out: &mut dyn Write,
) -> Result<()> {
    match format {
        Format::Table | Format::Md => {
            let lists = HostLists::default();
            let mut document = view.document(&lists);
            document.extend(lists.has_cut().then(|| Block::Prose(WHOLE_LISTS.to_owned())));
            write_document(&document, format, terminal, out)?;
        }
        Format::Hostlist => match hostlist::fold(view.hosts()) {
            none if none.is_empty() => {}
            hosts => writeln!(out, "{}", printable(&hosts))?,
        },
        Format::Json => {
            let mut array = JsonArray::bare(out);
            view.objects().try_for_each(|object| array.push(&object))?;
            array.finish()?;
        }
        Format::Csv => {
            let columns = view.columns();
            let mut csv = CsvWriter::new(out, &columns)?;
            view.flat_objects()
                .try_for_each(|object| csv.push(columns.iter().map(|column| &object[column])))?;
        }
    }
    Ok(())
}

/// Writes Markdown for [`Format::Md`], and plain text for any other.
pub fn write_document(
    document: &Document,
    format: Format,
    terminal: Terminal,
    out: &mut dyn Write,
) -> Result<()> {
    let text = if format == Format::Md {
        markdown::write(document)
    } else {
        text::write(document, terminal)
    };
    Ok(out.write_all(text.as_bytes())?)
}
