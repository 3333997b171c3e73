//! Finds the devices on a line of lspci, and reads the lines of `-k` and `-v` below them.

use nom::bytes::complete::{tag, take_until};
use nom::character::complete::{char, space0, u64};
use nom::combinator::rest;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use crate::grammar::companion::pci_line::{PciLine, device_line, hex};
use crate::grammar::parsers::{accepts, any_tag, parse};

/// The devices on a line: one, unless a paste lost its line ends. Prose or a prompt may come first.
pub fn device_lines(text: &str) -> Vec<PciLine<'_>> {
    /// A device's line is shorter, so a try at each address takes no quadratic time.
    const LONGEST: usize = 400;
    let piece =
        |start: usize, end: usize| &text[start..text.floor_char_boundary(end.min(start + LONGEST))];
    let starts = memchr::memchr_iter(b'.', text.as_bytes())
        .filter_map(|dot| address_start(text, dot))
        .filter(|&start| accepts(device_line, piece(start, text.len())));
    let starts: Vec<_> = starts.collect();
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let lines = starts.iter().zip(ends);
    lines.filter_map(|(&start, end)| parse(device_line, piece(start, end))).collect()
}

/// Where the word begins that has this dot, if it is as short as an address.
fn address_start(text: &str, dot: usize) -> Option<usize> {
    const LONGEST: usize = "00000000:03:00".len();
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b':';
    let length = text.as_bytes()[..dot].iter().rev().take(LONGEST + 1).take_while(|it| is_part(it));
    Some(length.count()).filter(|length| *length <= LONGEST).map(|length| dot - length)
}

/// `Kernel driver in use: amdgpu`
pub fn driver_in_use(input: &str) -> IResult<&str, &str> {
    let name = rest.map(|text: &str| text.split(' ').next().unwrap_or_default());
    preceded((tag("Kernel driver in use:"), space0), name).parse(input)
}

/// `LnkSta: Speed 2.5GT/s (downgraded), Width x8 (downgraded)`
pub fn link_width<'a>(
    register: &'static str,
) -> impl Parser<&'a str, Output = u64, Error = nom::error::Error<&'a str>> {
    preceded((tag(register), take_until("Width x"), tag("Width x")), u64)
}

/// `Bus: primary=01, secondary=02, subordinate=03, sec-latency=0`
pub fn secondary_bus(input: &str) -> IResult<&str, u64> {
    preceded((tag("Bus: primary="), hex(2), char(','), space0, tag("secondary=")), hex(2))
        .parse(input)
}

/// A line of `-v` that has lost its indent: `Region 0: Memory at ...`, `Control: I/O+ Mem+`.
pub fn is_register(text: &str) -> bool {
    const STARTS: [&str; 14] = [
        "Subsystem:",
        "DeviceName:",
        "Physical Slot:",
        "Flags:",
        "Latency:",
        "Interrupt:",
        "NUMA node:",
        "IOMMU group:",
        "Region ",
        "Memory at ",
        "I/O ",
        "Expansion ROM",
        "Capabilities:",
        "Lnk",
    ];
    let is_flag = |word: &&str| word.starts_with(char::is_uppercase) && word.ends_with(['+', '-']);
    accepts(any_tag(&STARTS), text) || text.split([' ', '\t', ',']).filter(is_flag).nth(1).is_some()
}
