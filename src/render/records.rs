//! JSON and CSV, written a record at a time.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value as Json;

use super::document::{is_unprintable, printable};

/// Pretty JSON in which no character can act on a terminal. JSON itself escapes only some.
pub fn to_json(value: &impl Serialize) -> io::Result<String> {
    let json = serde_json::to_string_pretty(value)?;
    let is_left_raw = |c: char| c != '\n' && is_unprintable(c);
    if !json.contains(is_left_raw) {
        return Ok(json);
    }
    Ok(json
        .chars()
        .map(|c| if is_left_raw(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() })
        .collect())
}

/// Writes nothing until its first item or its end.
pub struct JsonArray<'a> {
    out: &'a mut dyn Write,
    /// What goes before the first item.
    opening: String,
    /// What follows the last.
    closing: &'static str,
    is_empty: bool,
}

impl<'a> JsonArray<'a> {
    pub fn bare(out: &'a mut dyn Write) -> Self {
        Self { out, opening: "[".to_owned(), closing: "]", is_empty: true }
    }

    /// The array is an object's first member.
    pub fn under(key: &str, out: &'a mut dyn Write) -> Self {
        Self { out, opening: format!("{{\"{key}\": ["), closing: "]}", is_empty: true }
    }

    pub fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        let lead = if std::mem::take(&mut self.is_empty) { &self.opening } else { "," };
        write!(self.out, "{lead}\n  {}", to_json(item)?.replace('\n', "\n  "))
    }

    /// Ends the array, and goes on with the object's next.
    pub fn begin_member(&mut self, key: &str) -> io::Result<()> {
        self.end("]")?;
        (self.opening, self.is_empty) = (format!(", \"{key}\": ["), true);
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end(self.closing)?;
        writeln!(self.out)
    }

    fn end(&mut self, closing: &str) -> io::Result<()> {
        write!(self.out, "{}{closing}", if self.is_empty { &self.opening } else { "\n" })
    }
}

pub struct CsvWriter<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> CsvWriter<'a> {
    pub fn new(out: &'a mut dyn Write, columns: &[&str]) -> io::Result<Self> {
        let mut writer = Self(csv::Writer::from_writer(out));
        writer.write(columns.iter().map(|column| defuse(column)))?;
        Ok(writer)
    }

    pub fn push<'v>(&mut self, values: impl Iterator<Item = &'v Json>) -> io::Result<()> {
        self.write(
            values.map(
                |value| if value.is_number() { value.to_string() } else { defuse(&plain(value)) },
            ),
        )
    }

    /// The kind of an I/O error must survive, since a closed pipe is no fault.
    fn write(&mut self, cells: impl Iterator<Item = String>) -> io::Result<()> {
        self.0.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

/// A JSON value as a table's cell.
pub fn plain(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// A spreadsheet runs a cell that begins like a formula, unless a quote goes first.
fn defuse(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into_owned()
    }
}
