//! The boxes that amd-smi and nvidia-smi draw when given no arguments. Values overflow their
//! columns, so lines are split at the bars.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case};
use nom::character::complete::{char, space0, space1, u64};
use nom::combinator::{recognize, rest};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::rows;
use crate::grammar::parsers::{accepts, parse};
use crate::grammar::value::collapse;
use crate::record::{Fields, Value, key};
use crate::transcript::Line;

/// The cells of `| a | b |`. A separator such as `+----+` has no cells, nor has a row that is cut
/// off. `None` if the line is not part of a table.
pub fn cells<'a>(line: &'a Line) -> Option<Vec<&'a str>> {
    let text = &*line.text;
    let is_cut = line.unterminated && text.starts_with('|') && !text.ends_with('|');
    if is_cut || accepts(separator, text) {
        return Some(Vec::new());
    }
    Some(text.strip_prefix('|')?.trim_end_matches('|').split('|').map(str::trim).collect())
}

/// The start of `+-------+`, `|-------+` or `|=======|`.
fn separator(input: &str) -> IResult<&str, &str> {
    recognize((alt((char('+'), char('|'))), alt((tag("--"), tag("=="))))).parse(input)
}

/// Whether the cell heads a box below the GPUs, whose rows look much like theirs.
pub fn is_later_box(cell: &str) -> bool {
    ["Processes:", "Compute processes:", "MIG devices:"].iter().any(|title| cell.starts_with(title))
}

/// The word after a label in a table's head: `Driver Version: 470.57.02    CUDA Version: 11.4`.
pub fn labelled<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let value = |(at, _)| {
        let (rest, _) = (tag_no_case::<_, _, ()>(label), space0).parse(&text[at..]).ok()?;
        rest.split([' ', '|']).next()
    };
    text.char_indices().find_map(value)
}

/// The total in a cell that ends in `210MiB /  4035MiB` or `283/196592 MB`.
pub fn total_memory(cell: &str) -> Option<Value> {
    rows::mebibytes(cell.rsplit_once('/')?.1.trim_start())
}

/// Stores a GPU's name, apart from the whole ones if the table cut it short: `Tesla V100-PCIE...`,
/// `...Radeon AI PRO R9700`.
pub fn record_name(fields: &mut Fields, name: &str, line: u32) {
    if name.contains("...") || name.contains('…') {
        fields.offer(key::SHORT_NAME, collapse(name), line);
    } else {
        fields.offer_value(key::NAME, rows::text(name), line);
    }
}

/// The number that opens a cell, and the rest of it.
pub fn index(cell: &str) -> Option<(u64, &str)> {
    parse((terminated(u64, space1), rest), cell)
}
