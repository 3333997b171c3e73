//! A table as lines of text. No word is ever split, since it may be a name to search for or paste.

use std::borrow::Cow;

use textwrap::core::display_width;

const GAP: usize = 2;
/// In a table that is not wrapped, a longer cell does not widen its column.
const WIDEST_COLUMN: usize = 72;
/// If the columns cannot all hold words of this length, the rows are written as paragraphs.
const ORDINARY_WORD: usize = 12;

pub type Cells<'a> = Vec<Cow<'a, str>>;

/// Breaks lines at blanks only.
pub fn at_blanks<'a>(width: usize) -> textwrap::Options<'a> {
    textwrap::Options::new(width)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// A line for each row. A very long cell pushes the rest of its own line aside, and not every line's.
pub fn whole_lines(rows: &[Cells]) -> Vec<String> {
    let widths = widest(rows, |cell| Some(display_width(cell)).filter(|it| *it <= WIDEST_COLUMN));
    let line = |cells: &Cells| {
        let mut line = String::new();
        for (cell, width) in cells.iter().zip(&widths) {
            line += cell;
            line += &" ".repeat(width.saturating_sub(display_width(cell)) + GAP);
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The lines of each row, as one text. `None` if columns would be too narrow to be read.
pub fn wrapped(rows: &[Cells], width: usize) -> Option<Vec<String>> {
    let widths = share_out(rows, width)?;
    Some(rows.iter().map(|cells| wrap_row(cells, &widths, width)).collect())
}

/// For each column, the most that `measure` gives for one of its cells.
fn widest(rows: &[Cells], measure: impl Fn(&str) -> Option<usize>) -> Vec<usize> {
    let of_column = |column: usize| rows.iter().filter_map(|row| measure(&row[column])).max();
    (0..rows.first().map_or(0, Vec::len)).map(|column| of_column(column).unwrap_or(0)).collect()
}

/// Gives the columns room for their words first, and then for their whole cells.
fn share_out(rows: &[Cells], width: usize) -> Option<Vec<usize>> {
    let words = widest(rows, |cell| cell.split(' ').map(display_width).max());
    let mut widths: Vec<_> = words.iter().map(|word| ORDINARY_WORD.min(*word)).collect();
    let mut spare = (width + GAP).checked_sub(widths.iter().map(|width| width + GAP).sum())?;
    for wanted in [words, widest(rows, |cell| Some(display_width(cell)))] {
        while spare > 0 {
            let wanting = widths.iter_mut().zip(&wanted).filter(|(has, wants)| **has < **wants);
            let Some((narrowest, _)) = wanting.min() else { break };
            *narrowest += 1;
            spare -= 1;
        }
    }
    Some(widths)
}

/// A word that is wider than its column runs on into the next, whose text moves down a line. At
/// the right edge it moves left instead.
fn wrap_row(cells: &Cells, widths: &[usize], width: usize) -> String {
    let wrap = |(cell, width): (_, &usize)| textwrap::wrap(cell, at_blanks(*width));
    let pieces: Vec<_> = cells.iter().map(AsRef::as_ref).zip(widths).map(wrap).collect();
    let mut lines = Vec::new();
    for index in 0..pieces.iter().map(Vec::len).max().unwrap_or(0) {
        let (mut line, mut column_start) = (String::new(), 0);
        for (pieces, column_width) in pieces.iter().zip(widths) {
            if let Some(piece) = pieces.get(index).filter(|piece| !piece.is_empty()) {
                let start = width.saturating_sub(display_width(piece)).min(column_start);
                if !line.is_empty() && display_width(&line) + GAP > start {
                    lines.push(std::mem::take(&mut line));
                }
                line += &" ".repeat(start.saturating_sub(display_width(&line)));
                line += piece;
            }
            column_start += column_width + GAP;
        }
        lines.push(line);
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cells<'a>(row: &[&'a str]) -> Cells<'a> {
        row.iter().copied().map(Cow::Borrowed).collect()
    }

    #[test]
    fn a_word_too_long_for_its_column_stays_whole() {
        let rows = [
            cells(&["name", "AMD Instinct MI300X with a long name"]),
            cells(&["CL_DEVICE_PREFERRED_INTEROP_USER_SYNC", "yes"]),
            cells(&["isa", "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-"]),
        ];
        let expected = "\
name                      AMD Instinct MI300X with
                          a long name
CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
                          yes
isa      amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-";
        assert_eq!(wrapped(&rows, 50).unwrap().join("\n"), expected);
        assert_eq!(wrapped(&rows, 25), None);
    }

    proptest! {
        #[test]
        fn every_word_is_kept_and_every_line_fits(
            texts in prop::collection::vec("([a-z,-]{1,12} |[A-Z]{30,80} |[漢字]{1,9} ){0,4}", 9),
        ) {
            let rows: Vec<Cells> =
                texts.chunks(3).map(|row| row.iter().map(Cow::from).collect()).collect();
            let table = wrapped(&rows, 80).unwrap().join("\n");
            let words = |text: &str| {
                let mut words: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
                words.sort();
                words
            };
            prop_assert_eq!(words(&table), words(&texts.concat()));
            prop_assert!(table.lines().all(|line| display_width(line) <= 80), "{table}");
        }
    }
}
