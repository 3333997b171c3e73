//! Reads printed values by their syntax.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case};
use nom::character::complete::{char, digit1, hex_digit1, i64, space0};
use nom::combinator::{map_res, opt};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::label::constant_name;
use crate::record::catalog::{Syntax, Type};
use crate::record::{PciAddress, Value};

/// JSON readers round integers above this.
pub const MAX_INT: u64 = 1 << 53;

/// A value that does not have its field's syntax.
pub struct Malformed;

/// The value, or `None` where the tool printed that there is none.
pub fn read(syntax: Syntax, printed: &str) -> Result<Option<Value>, Malformed> {
    if printed.is_empty() || printed == "(n/a)" {
        return Ok((syntax.value_type() == Type::List).then_some(Value::List(Vec::new())));
    }
    let exact = |number: Option<u64>| number.filter(|number| *number <= MAX_INT).map(Value::Int);
    let value = match syntax {
        Syntax::Bool => boolean(printed).map(Value::Bool),
        Syntax::Int => exact(integer(printed)),
        Syntax::Kib => exact(integer(printed).and_then(|kib| kib.checked_mul(1024))),
        // No first-level cache holds a MiB: the runtime took the CPU's bytes for KiB.
        Syntax::L1 => {
            exact(integer(printed).map(|size| if size < 1024 { size * 1024 } else { size }))
        }
        Syntax::Gib => exact(scaled(printed, &["GB", "GiB"], f64::from(1 << 30))),
        Syntax::Megahertz => exact(scaled(printed, &["MHz", "Mhz"], 1e6)),
        Syntax::Digits => integer(printed).map(|number| number.to_string().into()),
        Syntax::Text => Some(collapse(printed).into()),
        // Placeholders, censored values and a report's stand-ins all say that it is unknown.
        Syntax::Uuid => return Ok(is_uuid(printed).then(|| printed.into())),
        Syntax::Address => address(printed).map(|address| address.to_string().into()),
        Syntax::Version => integer(printed).map(|packed| unpack_version(packed).into()),
        Syntax::Choice(family) => Some(constant_name(family, &collapse(printed)).into()),
        Syntax::Flags(family) => Some(flags(family, printed)),
        Syntax::Words => {
            // The list closes a dump, and so the backticks around one, which prose may follow.
            let names = printed.split(['`', '"']).next().unwrap_or(printed);
            Some(Value::list(names.split([' ', '\t', ';']).filter(|word| !word.is_empty())))
        }
        Syntax::Ints => {
            let numbers = printed.split([' ', '\t', ',', 'x']).filter(|number| !number.is_empty());
            numbers.map(|number| exact(integer(number))).collect::<Option<_>>().map(Value::List)
        }
        Syntax::Versioned => versioned(printed).map(Value::List),
    };
    value.map(Some).ok_or(Malformed)
}

pub fn collapse(text: &str) -> String {
    let mut previous = 0;
    let is_gap =
        |byte| byte == b'\t' || (std::mem::replace(&mut previous, byte), byte) == (b' ', b' ');
    if text.bytes().any(is_gap) {
        text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        text.to_owned()
    }
}

pub fn boolean(printed: &str) -> Option<bool> {
    match printed.split_ascii_whitespace().next()? {
        "TRUE" | "YES" | "ENABLED" | "Yes" | "CL_TRUE" | "true" | "1" | "Little"
        | "Little-Endian" => Some(true),
        "FALSE" | "NO" | "DISABLED" | "No" | "CL_FALSE" | "false" | "0" | "Big" | "Big-Endian" => {
            Some(false)
        }
        _ => None,
    }
}

fn hex(input: &str) -> IResult<&str, u64> {
    map_res(hex_digit1, |digits| u64::from_str_radix(digits, 16)).parse(input)
}

/// `1024`, `0x400`, `400h` or `1024(0x400)`, with any unit that the tools print.
pub fn integer(printed: &str) -> Option<u64> {
    const UNITS: [&str; 9] = ["KB", "MHz", "Mhz", "bytes", "bits", "ns", "pixels", "images", "C"];
    let decimal = digits(printed, 10);
    let (rest, number) = match decimal {
        Some(("", number)) => return Some(number),
        Some((rest, _)) if !rest.starts_with(|c: char| c.is_ascii_lowercase()) => decimal,
        _ => between("0x", printed, "").or_else(|| between("", printed, "h")).or(decimal),
    }?;
    let (rest, restated) = between("(0x", rest, ")").unwrap_or((rest, number));
    if restated != number || rest.is_empty() {
        return (restated == number).then_some(number);
    }
    let tail = rest.trim_ascii_start();
    let unit = tail.split([' ', '\t', '(']).next().unwrap_or_default();
    // People point at the line that matters: `8   <-- here`.
    let is_remark = tail.len() < rest.len() && tail.starts_with(['<', '#', '/']);
    (unit.is_empty() || UNITS.contains(&unit) || is_remark).then_some(number)
}

/// What follows the digits that the text begins with, and their value. Most lines of a dump hold
/// one or two numbers, and this takes half the time of nom's parsers.
#[inline]
fn digits(text: &str, radix: u32) -> Option<(&str, u64)> {
    let (mut length, mut number) = (0, 0_u64);
    for digit in text.bytes().map_while(|byte| char::from(byte).to_digit(radix)) {
        number = number.checked_mul(radix.into())?.checked_add(digit.into())?;
        length += 1;
    }
    (length > 0).then(|| (&text[length..], number))
}

/// A hexadecimal number between two marks.
#[inline]
fn between<'a>(open: &str, text: &'a str, close: &str) -> Option<(&'a str, u64)> {
    let (rest, number) = digits(text.strip_prefix(open)?, 16)?;
    Some((rest.strip_prefix(close)?, number))
}

/// A decimal number before one of the units, as in `19.98 GB`, times the scale.
fn scaled(printed: &str, units: &[&str], scale: f64) -> Option<u64> {
    let number = units.iter().find_map(|unit| printed.strip_suffix(unit))?;
    let number: f64 = number.trim_end().parse().ok()?;
    (number >= 0.0).then(|| (number * scale).round() as u64)
}

fn unpack_version(packed: u64) -> String {
    format!("{}.{}.{}", packed >> 22, (packed >> 12) & 0x3ff, packed & 0xfff)
}

/// The heading of a block of flags holds only a reason, such as `(core)`.
fn flags(family: &str, printed: &str) -> Value {
    let words = printed
        .split([',', '|'])
        .map(str::trim)
        .filter(|words| !words.is_empty() && !words.starts_with('('));
    Value::list(words.map(|words| constant_name(family, &collapse(words)).to_owned()))
}

/// `OpenCL C   0x401000 (1.1.0)` or `OpenCL C:0x401000`, any number of times.
pub fn versioned(printed: &str) -> Option<Vec<Value>> {
    let (mut items, mut name) = (Vec::new(), Vec::new());
    for word in printed.split_ascii_whitespace().filter(|word| !word.starts_with('(')) {
        let (last_word, packed) =
            word.rsplit_once(':').map_or((None, word), |(name, packed)| (Some(name), packed));
        match integer(packed)
            .filter(|_| last_word.is_some() || packed == "0" || packed.starts_with("0x"))
        {
            Some(packed) => {
                name.extend(last_word);
                items.push(format!("{}:{}", name.join(" "), unpack_version(packed)).into());
                name.clear();
            }
            None => name.push(word),
        }
    }
    name.is_empty().then_some(items)
}

fn is_uuid(printed: &str) -> bool {
    let digits = printed.strip_prefix("GPU-").unwrap_or(printed);
    digits.len() >= 16
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        && digits.bytes().any(|byte| !matches!(byte, b'0' | b'-'))
}

/// ROCm's OpenCL prints the ASCII codes of what follows `GPU-` in rocminfo's UUID.
pub fn decode_ascii_uuid(printed: &str) -> Option<String> {
    let digits = printed.replace('-', "");
    let codes = digits
        .as_bytes()
        .chunks(2)
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    let text = String::from_utf8(codes.collect::<Option<_>>()?).ok()?;
    let text = text.trim_end_matches('\0');
    (text == "XX" || text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| format!("GPU-{text}"))
}

/// `PCI-E, 0000:03:00.0`, `03:00.0`, or the decimal `PCI[ B#3, D#0, F#0 ]`.
pub fn address(printed: &str) -> Option<PciAddress> {
    let field = |name| preceded((opt(char(',')), space0, tag(name)), i64.map(i64::cast_unsigned));
    let decimal =
        delimited(tag("PCI["), (field("B#"), field("D#"), field("F#")), (space0, char(']')));
    let part = || terminated(hex, char(':'));
    let slot = || (terminated(hex, char('.')), map_res(digit1, str::parse));
    let colons = alt((
        (part().map(Some), part(), slot()),
        (part(), slot()).map(|(bus, slot)| (None, bus, slot)),
    ));
    let (_, (domain, bus, (device, function))) = alt((
        decimal.map(|(bus, device, function)| (None, bus, (device, function))),
        preceded(opt((tag_no_case("PCI-E,"), space0)), colons),
    ))
    .parse(printed)
    .ok()?;
    // Some builds take the bus for signed, and print 0xc1 as -63 or ffffffc1.
    PciAddress::new(domain, bus & 0xff, device, function)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_come_in_every_printed_form() {
        for printed in [
            "4098",
            "0x1002",
            "1002h",
            "4098(0x1002) KB",
            "4098 (4KiB)",
            "4098Mhz",
            "4098  <-- this",
        ] {
            assert_eq!(integer(printed), Some(4098), "{printed}");
        }
    }

    #[test]
    fn a_doubtful_integer_is_not_guessed() {
        for printed in
            ["4,098", "4.5", "12 MB", "8(0x10)", "8 of them", "-1", "99999999999999999999"]
        {
            assert_eq!(integer(printed), None, "{printed}");
        }
    }

    #[test]
    fn a_signed_bus_is_undone() {
        let address = |printed| address(printed).unwrap().to_string();
        assert_eq!(address("PCI[ B#-125, D#0, F#1 ]"), "83:00.1");
        assert_eq!(address("PCI-E, 0000:ffffffc1:00.0"), "0000:c1:00.0");
    }
}
