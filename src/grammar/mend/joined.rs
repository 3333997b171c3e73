//! Finds where lines begin that lost their line end.

use std::borrow::Cow;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until};
use nom::character::complete::digit1;
use nom::combinator::{recognize, rest, verify};
use nom::{IResult, Parser};

use super::LogicalLine;
use crate::grammar::around::notice;
use crate::grammar::around::stray::{self, Stray};
use crate::grammar::banner;
use crate::grammar::label::{self, Heading, Labelled};
use crate::grammar::parsers::accepts;
use crate::transcript::{Line, find_colon, find_opener, has_opener};

/// From `Here it is: ROCk module is loaded`, the part that could be a dump's first line. Prose
/// quotes such lines too, so only [the next line](continues_a_run) can tell.
pub fn glued_first_line(
    LogicalLine { line, last_number }: &LogicalLine,
) -> Option<LogicalLine<'static>> {
    let tail = &line.text[find_opener(&line.text).filter(|&at| at > 0)?..];
    let is_laid_out = label::leading(tail).is_some_and(|line| line.is_padded);
    (is_laid_out || accepts(first_line, tail)).then(|| LogicalLine {
        line: Line { text: Cow::Owned(tail.to_owned()), ..*line },
        last_number: *last_number,
    })
}

/// `Number of platforms 2`, `ROCk module is loaded`, `Query device success` or `Platform #0:`.
fn first_line(input: &str) -> IResult<&str, &str> {
    let platform_count = verify(label::labelled, |line| {
        line.label.heading == Some(Heading::PlatformCount) && line.value.parse::<u64>().is_ok()
    });
    let module = (tag("ROCk module"), verify(rest, |rest: &str| rest.ends_with("is loaded")));
    alt((
        recognize(platform_count),
        recognize(module),
        tag(banner::COUNT_PHRASE),
        tag("Platform #0:"),
    ))
    .parse(input)
}

pub fn continues_a_run(text: &str) -> bool {
    let is_own = label::leading(text).is_some_and(|line| !line.label.is_common_word())
        || stray::classify(text) == Stray::Separator
        || notice::recognise(text).is_some()
        || banner::is_line(text)
        || is_list_entry(text);
    is_own && !accepts(first_line, text)
}

/// `Platform #0: rusticl` or `+-- Device #0: gfx90c`, from `clinfo --list`.
pub fn is_list_entry(text: &str) -> bool {
    accepts(alt((tag("Platform #"), take_until("Device #"))), text)
}

/// A number, `Yes` or `No`.
pub fn starts_like_value(value: &str) -> bool {
    accepts(alt((digit1, tag("Yes"), tag("No"))), value)
}

/// Where further labels begin in a line such as `Name: gfx90c Uuid: GPU-XX Vendor Name: AMD`.
#[inline]
pub fn cuts(text: &str) -> Vec<usize> {
    /// Two fields of the column layout are longer than this even with their blanks collapsed.
    const LONG_LINE: usize = 90;
    if text.len() < LONG_LINE && !has_two_labels(text) { Vec::new() } else { find_cuts(text) }
}

/// Whether another colon follows the first. rocminfo's `uCode::` has only one.
#[inline]
fn has_two_labels(text: &str) -> bool {
    let after_first = find_colon(text.as_bytes()).and_then(|at| text.as_bytes().get(at + 2..));
    after_first.and_then(find_colon).is_some()
}

fn find_cuts(text: &str) -> Vec<usize> {
    /// A sentence may quote a label or two.
    const LEAST_IN_PROSE: usize = 4;

    let first = label::leading(text)
        .filter(|line| !line.label.is_common_word() || starts_like_value(line.value));
    if text.contains(banner::COUNT_PHRASE) && text.contains("Device ID ") {
        return banner::line_starts(text);
    }
    if text.starts_with("Platform #") {
        let starts = [" +-- ", " `-- ", " Platform #"].map(|start| text.match_indices(start));
        let mut cuts: Vec<_> = starts.into_iter().flatten().map(|(blank, _)| blank + 1).collect();
        cuts.sort_unstable();
        return cuts;
    }
    // `<printDeviceInfo:0: get CL_DEVICE_NAME : error -30>` holds a label that begins no line.
    let is_cut_error =
        first.is_some_and(|line| line.value.starts_with('<') && !line.value.contains('>'));
    if first.is_none() && !has_opener(text) || text.contains("\"CL_") || is_cut_error {
        return Vec::new();
    }
    let mut has_colons = first.map(uses_colons);
    let mut rest = first.map_or(text, |line| line.value);
    let mut cuts = Vec::new();
    while !rest.is_empty() {
        let is_plausible = |line: &Labelled| {
            has_colons
                .is_none_or(|has_colons| has_colons == uses_colons(*line) || is_amd_block(line))
                && (!line.label.is_common_word()
                    || cuts.len() > 1
                        && (starts_like_value(line.value)
                            || line.label.heading == Some(Heading::Done)))
        };
        match label::leading(rest).filter(is_plausible) {
            Some(line) => {
                cuts.push(text.len() - rest.len());
                has_colons = has_colons.or(Some(uses_colons(line)));
                rest = line.value;
            }
            None => {
                rest = rest.split_once([' ', '\t']).map_or("", |(_, rest)| rest.trim_ascii_start())
            }
        }
    }
    cuts.retain(|&cut| cut > 0);
    let follows_command =
        cuts.first().is_some_and(|&cut| stray::classify(text[..cut].trim()) == Stray::Command);
    if first.is_none() && cuts.len() < LEAST_IN_PROSE && !follows_command {
        cuts.clear();
    }
    cuts
}

/// Whether the label is rocminfo's or AMD's, as opposed to the column layout's.
fn uses_colons(line: Labelled) -> bool {
    use Heading::*;
    line.label.has_colon()
        || matches!(
            line.label.heading,
            Some(SystemAttributes | Agents | Agent | Pool | Isa | Axis | Done | Message)
        )
}

fn is_amd_block(line: &Labelled) -> bool {
    line.label.text == crate::grammar::clinfo::AMD_LABEL_WITHOUT_COLON
}
