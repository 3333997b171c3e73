//! What amd-smi and nvidia-smi share: values under headings, and how such values are spelt.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{hex_digit1, space0, u64};
use nom::combinator::map_res;
use nom::sequence::{preceded, terminated};

use super::pci_line;
use crate::grammar::parsers::parse;
use crate::grammar::value::collapse;
use crate::record::{Fields, Key, Role, Value, key};
use crate::transcript::Line;

/// A printed label that is typed.
pub struct Row {
    /// The heading above it, since `VERSION` and `Current` recur. Empty for a label that is unique.
    heading: &'static str,
    label: &'static str,
    field: &'static str,
    read: fn(&str) -> Option<Value>,
    is_summed: bool,
}

impl Row {
    /// Of several values for one field, the first stands. Only a repair that is pending or has
    /// failed overrules an earlier `No`, since each kind of memory has its own line.
    pub const fn new<T>(
        heading: &'static str,
        label: &'static str,
        key: Key<T>,
        read: fn(&str) -> Option<Value>,
    ) -> Self {
        Self { heading, label, field: key.name, read, is_summed: false }
    }

    /// One of several counts that add up to a field.
    pub const fn part(heading: &'static str, label: &'static str, key: Key<u64>) -> Self {
        Self { is_summed: true, ..Self::new(heading, label, key, count) }
    }
}

/// A heading under which nothing is typed is passed over with its section.
pub fn heading_role(rows: &[Row], heading: &str) -> Role {
    let is_used = rows.iter().any(|row| row.heading.eq_ignore_ascii_case(heading));
    if is_used { Role::Heading } else { Role::Unknown }
}

pub fn has_label(rows: &[Row], label: &str) -> bool {
    rows.iter().any(|row| row.label.eq_ignore_ascii_case(label))
}

/// Stores the value, if one of the rows has its heading and label.
pub fn record(
    rows: &[Row],
    fields: &mut Fields,
    (heading, label): (&str, &str),
    printed: &str,
    line: &Line,
) -> Role {
    let fits = |row: &&Row| {
        row.label.eq_ignore_ascii_case(label)
            && (row.heading.is_empty() || row.heading.eq_ignore_ascii_case(heading))
    };
    let Some(row) = rows.iter().find(fits) else { return Role::Unknown };
    if line.unterminated && line.text.ends_with(printed) && may_be_cut(row, printed) {
        return Role::Cut;
    }
    let Some(value) = (row.read)(printed) else { return Role::Field };
    match (fields.0.iter_mut().find(|field| field.name == row.field), value) {
        (None, value) => fields.push_named(row.field.into(), value, line.number),
        (Some(sum), Value::Int(part)) if row.is_summed && part > 0 => {
            sum.value = Value::Int((sum.value.as_int().unwrap_or(0) + part).min(MAX_COUNT));
            sum.line = line.number;
        }
        (Some(flag), Value::Bool(true))
            if flag.value == Value::Bool(false) && row.field.starts_with("ecc.repair") =>
        {
            (flag.value, flag.line) = (true.into(), line.number);
        }
        _ => {}
    }
    Role::Field
}

/// Whether to discard a value at the very end of the input as possibly truncated (serial `69225`
/// from `692251001124`). ECC counts, PCI addresses and values with a space (`8176 MB`) are kept.
fn may_be_cut(row: &Row, printed: &str) -> bool {
    let shows_its_end = row.field == key::PCI_ADDRESS || printed.contains(' ');
    let is_error_count = row.field.starts_with("ecc.");
    !shows_its_end && !is_error_count
}

/// JSON readers round integers above this. A counter that cannot be read prints as 2^64 - 1.
const MAX_COUNT: u64 = 1 << 53;

/// Any text but a placeholder: `N/A`, `Unknown Error`, `[Not Supported]`, `<redacted>`, `00.00.00`.
pub fn text(printed: &str) -> Option<Value> {
    const PLACEHOLDERS: [&str; 9] = [
        "n/a",
        "unknown",
        "not ",
        "err!",
        "gpu is lost",
        "gpu requires",
        "insufficient",
        "redacted",
        // A report's stand-in.
        "serial-",
    ];
    let lower = printed.to_lowercase();
    let is_placeholder = PLACEHOLDERS.iter().any(|start| lower.starts_with(start))
        || !printed.starts_with(char::is_alphanumeric)
        || lower.chars().all(|c| "0x.-*".contains(c));
    (!is_placeholder).then(|| collapse(printed).into())
}

/// One word, less any remark after it: `610.57.04 [Deprecated; use KMD Version]`.
pub fn word(printed: &str) -> Option<Value> {
    text(printed)?;
    text(printed.split([' ', '\t']).next()?)
}

/// `16`, `16x` or `0x740f`.
pub fn number(printed: &str) -> Option<u64> {
    let hex = preceded(tag("0x"), map_res(hex_digit1, |digits| u64::from_str_radix(digits, 16)));
    parse(alt((hex, u64)), printed).filter(|number| *number <= MAX_COUNT)
}

pub fn count(printed: &str) -> Option<Value> {
    number(printed).map(Value::Int)
}

/// `4035 MiB` or `8176 MB`. Both tools mean 2^20 bytes by either.
pub fn mebibytes(printed: &str) -> Option<Value> {
    let size = parse(terminated(u64, (space0, alt((tag("MiB"), tag("MB"))))), printed)?;
    size.checked_mul(1 << 20).filter(|bytes| (1..=MAX_COUNT).contains(bytes)).map(Value::Int)
}

/// `Yes`, `Enabled`, `True` and their opposites.
pub fn flag(printed: &str) -> Option<Value> {
    match word(printed)?.as_text()?.to_lowercase().as_str() {
        "yes" | "enabled" | "true" => Some(true.into()),
        "no" | "disabled" | "false" => Some(false.into()),
        _ => None,
    }
}

pub fn address(printed: &str) -> Option<Value> {
    parse(pci_line::address.map(|address| address.to_string().into()), printed)
}
