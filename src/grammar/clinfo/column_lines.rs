//! Single lines of the layouts that have a label and a value on each.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_until};
use nom::character::complete::{char, space1, u32};
use nom::combinator::{eof, rest, verify};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use crate::grammar::builder::DumpBuilder;
use crate::grammar::label::{Heading, Label};
use crate::grammar::parsers::{any_tag, parse};
use crate::grammar::value;
use crate::record::catalog::FieldSpec;
use crate::record::{Dialect, PciAddress, Role, Value};
use crate::transcript::Line;

pub const AMD_LABEL_WITHOUT_COLON: &str = "Single precision floating point capability";

pub fn dialect_of(label: &Label) -> Option<Dialect> {
    use Heading::*;
    let is_heading = matches!(
        label.heading,
        Some(
            PlatformCount
                | DeviceCount
                | OfflineCount
                | Group
                | ImageFormats
                | NullTrailer
                | LoaderTrailer
        )
    );
    let is_clinfo = is_heading
        || label.flag.is_some()
        || label.fields.iter().any(|spec| spec.scope.is_clinfo());
    is_clinfo.then(|| match label.text {
        text if text.ends_with(':') || text == AMD_LABEL_WITHOUT_COLON => Dialect::Amd,
        text if text.starts_with("CL_") || text.starts_with('#') => Dialect::Raw,
        _ => Dialect::Columns,
    })
}

/// Takes off the `[NV/0]` that `--raw` puts before its lines, and says whether there was one.
pub fn strip_raw_tag(text: &str) -> (bool, &str) {
    let platform_and_device = verify(take_until("]"), |inner: &str| inner.contains('/'));
    let tagged = parse(preceded((char('['), platform_and_device, char(']')), rest), text);
    tagged.map_or((false, text), |rest| (true, rest.trim_start()))
}

/// A line of the note on version mismatches that ends clinfo's output.
pub fn loader_note(input: &str) -> IResult<&str, &str> {
    any_tag(&["NOTE:", "but it seems", "but some installed", "Programs using", "or behave unexpe"])(
        input,
    )
}

/// `CL_RGBA CL_FLOAT`, or a heading such as `Read-Only`, from `clinfo -v`.
pub fn image_format(input: &str) -> IResult<&str, &str> {
    alt((tag("CL_"), take_until("Read-"), take_until("Write-"))).parse(input)
}

/// `bcs (1)`: a further queue family of an Intel GPU.
pub fn queue_family(input: &str) -> IResult<&str, u32> {
    let name = take_till1(|c: char| c.is_whitespace() || c == '(');
    delimited((name, space1, char('(')), u32, (char(')'), eof)).parse(input)
}

/// Adds to a list that is printed one item to a line.
pub fn append(
    builder: &mut DumpBuilder,
    spec: &'static FieldSpec,
    printed: &str,
    line: &Line,
) -> Role {
    if !builder.current().printed.contains(spec) {
        return builder.record(spec, printed, line);
    }
    let (more, role) = builder.read(spec.syntax, printed, line);
    if let (Some(Value::List(more)), Some(Value::List(items))) =
        (more, builder.current().fields.get_mut(spec.name))
    {
        items.extend(more);
    }
    role
}

/// One line for several properties: `16384x16384 pixels`, `4 / 4`, `8.6`, or NVIDIA's address.
pub fn record_several(
    builder: &mut DumpBuilder,
    specs: &[&'static FieldSpec],
    printed: &str,
    line: &Line,
) -> Role {
    let parts: Vec<String> = match value::address(printed)
        .filter(|_| printed.starts_with("PCI") && !line.unterminated)
    {
        Some(PciAddress { domain, bus, device, function }) => {
            [domain, Some(bus.into()), Some((device << 3 | function).into())]
                .map(|part| part.map(|number| number.to_string()).unwrap_or_default())
                .into()
        }
        None if printed.starts_with(['<', '(']) => vec![printed.to_owned()],
        None => printed
            .splitn(specs.len(), ['x', '/', '.', ','])
            .map(|part| part.trim().to_owned())
            .collect(),
    };
    let roles = specs.iter().zip(&parts).map(|(spec, part)| builder.record(spec, part, line));
    roles.max().unwrap_or(Role::Field)
}
