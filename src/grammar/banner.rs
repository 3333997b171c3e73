//! The device list that the benchmark and test clients of ROCm's libraries open with.

use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit1, space0, u64};
use nom::combinator::{opt, recognize, rest};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::builder::{Draft, DumpBuilder, Subject};
use super::parsers::{accepts, any_tag};
use super::{LineUse, Reader, label, target, value};
use crate::record::catalog::Scope;
use crate::record::{DiagnosticCode, Dialect, Lookup, Role, Tool, Value, key};
use crate::transcript::Line;

pub const COUNT_PHRASE: &str = "Query device success";

#[derive(Default)]
pub struct BannerReader {
    has_error: bool,
    /// The text ended within the banner.
    is_cut: bool,
}

/// The fields that one line gives.
type Facts = Vec<(&'static str, Value)>;

enum BannerLine<'a> {
    Count { devices: u64, target: Option<u64> },
    Device { index: u64, description: &'a str },
    Figures(Facts),
    Error,
}

pub fn is_line(text: &str) -> bool {
    accepts(any_tag(&["Query device ", "Device ID ", "maxGridDimX "]), text)
        || banner_line(text).is_ok()
}

/// Where the later lines of a banner begin, if it was pasted as one.
pub fn line_starts(text: &str) -> Vec<usize> {
    let words = text.match_indices(' ').map(|(blank, _)| blank + 1);
    words
        .filter(|&start| banner_line(&text[start..]).is_ok() && !text[..start].ends_with(", "))
        .collect()
}

/// `Query device success: there are 8 devices`, `Device ID 0 : AMD Instinct MI300X gfx942`, or a
/// line of that device's figures.
fn banner_line(input: &str) -> IResult<&str, BannerLine<'_>> {
    let target = delimited(tag(". (Target device ID is "), u64, char(')'));
    let count =
        (delimited(tag("Query device success: there are "), u64, tag(" devices")), opt(target));
    let device = (delimited(tag("Device ID "), u64, (space0, char(':'))), rest);
    alt((
        count.map(|(devices, target)| BannerLine::Count { devices, target }),
        device.map(|(index, description)| BannerLine::Device { index, description }),
        alt((memory_line, limits_line, wavefront.map(|size| vec![size]))).map(BannerLine::Figures),
        alt((tag("Query device error"), tag("Set device error"))).map(|_| BannerLine::Error),
    ))
    .parse(input)
}

fn decimal(input: &str) -> IResult<&str, &str> {
    recognize((digit1, char('.'), digit1)).parse(input)
}

fn scaled(decimal: &str, scale: f64) -> u64 {
    (decimal.parse::<f64>().unwrap_or_default() * scale).round() as u64
}

/// `with 206.1 GB memory, max. SCLK 2100 MHz, max. MCLK 1300 MHz, compute capability 9.4`.
/// GB are decimal, and rocSPARSE's MB binary.
fn memory_line(input: &str) -> IResult<&str, Facts> {
    let size = alt((
        terminated(decimal, tag(" GB")).map(|gb| scaled(gb, 1e9)),
        terminated(u64, tag("MB")).map(|mib| mib.saturating_mul(1 << 20)),
    ));
    let megahertz = |label| delimited(label, u64, (space0, tag("MHz")));
    let (input, size) = delimited(tag("with "), size, tag(" memory")).parse(input)?;
    let (input, clock) =
        opt(alt((megahertz(tag(", max. SCLK ")), megahertz(tag(", clock rate "))))).parse(input)?;
    let (input, memory_clock) = opt(megahertz(tag(", max. MCLK "))).parse(input)?;
    let (input, bus_bytes) =
        opt(delimited(tag(", memoryBusWidth "), u64, tag(" Bytes"))).parse(input)?;
    let capability = alt((tag(", compute capability "), tag(" @ computing capability ")));
    let (input, capability) = opt(preceded(capability, decimal)).parse(input)?;
    let facts = [
        (key::MEMORY_BYTES.name, Some(size.into())),
        (key::MAX_CLOCK_MHZ.name, clock.map(Value::Int)),
        (key::HIP_MEMORY_CLOCK_MHZ.name, memory_clock.map(Value::Int)),
        (key::HIP_MEMORY_BUS_BITS.name, bus_bytes.map(|bytes| bytes.saturating_mul(8).into())),
        (key::HIP_COMPUTE_CAPABILITY.name, capability.map(Value::from)),
    ];
    Ok((input, facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()))
}

/// `maxGridDimX 2147483647, sharedMemPerBlock 65.5 KB, maxThreadsPerBlock 1024, warpSize 64`.
/// `65.5 KB` is a multiple of 1024 that was divided by 1000, and rocSPARSE's `64KB` is binary.
fn limits_line(input: &str) -> IResult<&str, Facts> {
    let first = alt((
        tag("maxGridDimX ").map(|_| key::HIP_MAX_GRID_X.name),
        tag("regsPerBlock ").map(|_| key::HIP_REGISTERS_PER_BLOCK.name),
    ));
    let kib = alt((
        terminated(decimal, tag(" KB")).map(|kb| scaled(kb, 1000.0 / 1024.0)),
        terminated(u64, tag("KB")),
    ));
    let (input, (name, first)) = (first, u64).parse(input)?;
    let (input, kib) = preceded(tag(", sharedMemPerBlock "), kib).parse(input)?;
    let (input, threads) = preceded(tag(", maxThreadsPerBlock "), u64).parse(input)?;
    let (input, size) = opt(preceded(tag(", "), wavefront)).parse(input)?;
    let facts = [
        (name, first),
        (key::HIP_SHARED_MEMORY_BYTES.name, kib.saturating_mul(1024)),
        (key::HIP_MAX_THREADS_PER_BLOCK.name, threads),
    ];
    Ok((input, facts.into_iter().map(|(name, number)| (name, number.into())).chain(size).collect()))
}

/// There are only these two sizes, so a cut one is not mistaken for a whole one.
fn wavefront(input: &str) -> IResult<&str, (&'static str, Value)> {
    let size = alt((tag("32").map(|_| 32), tag("64").map(|_| 64)));
    preceded(alt((tag("warpSize "), tag("wavefrontSize "))), size)
        .map(|size| (key::WAVEFRONT_SIZE.name, Value::Int(size)))
        .parse(input)
}

impl Reader for BannerReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let is_in_device = matches!(builder.subject, Subject::Device(_));
        // A log that was saved as CSV gains empty cells and quotes.
        let text = value::collapse(line.text.trim_matches([',', '"']));
        let Ok((_, banner_line)) = banner_line(&text) else {
            self.is_cut |= line.unterminated
                && is_in_device
                && !after_break
                && builder.current().fields.value(key::WAVEFRONT_SIZE).is_none();
            return library_version(builder, line);
        };
        let has_begun = builder.dump.fields.has(key::HIP_DEVICE_COUNT) || is_in_device;
        match banner_line {
            BannerLine::Count { .. } if has_begun => return LineUse::NextRun,
            BannerLine::Count { devices, target } => {
                builder.dump.fields.push(key::HIP_DEVICE_COUNT, devices, line.number);
                target.into_iter().for_each(|target| {
                    builder.dump.fields.push(key::HIP_TARGET_DEVICE, target, line.number)
                });
            }
            BannerLine::Device { index, description } => {
                if is_in_device
                    && builder.current().fields.int(key::HIP_DEVICE_INDEX) >= Some(index)
                {
                    return LineUse::NextRun;
                }
                self.is_cut = line.unterminated;
                open_device(builder, index, description, line.number);
            }
            BannerLine::Figures(_) if !is_in_device => return LineUse::Declined,
            BannerLine::Figures(mut facts) => {
                self.is_cut = line.unterminated
                    && facts.last().is_some_and(|(name, _)| *name != key::WAVEFRONT_SIZE);
                if self.is_cut && text.ends_with(|c: char| c.is_ascii_digit()) {
                    facts.pop();
                }
                let is_absurd = |fact: &mut (_, Value)| fact.1.as_int() > Some(value::MAX_INT);
                for (name, _) in facts.extract_if(.., is_absurd) {
                    let message = format!("cannot read {name} in `{text}`");
                    builder.note(DiagnosticCode::MalformedValue, line.number, message);
                }
                let fields = &mut builder.current().fields;
                facts.retain(|(name, _)| fields.get(name).is_none());
                for (name, value) in facts {
                    fields.push_named(name.into(), value, line.number);
                }
            }
            BannerLine::Error => {
                self.has_error = true;
                builder.note(DiagnosticCode::HipCallFailed, line.number, text);
                return LineUse::Taken(Role::Message);
            }
        }
        LineUse::Taken(Role::Field)
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        let has_figures = |device: &Draft| {
            device.fields.has(key::MEMORY_BYTES) || device.fields.has(key::MAX_CLOCK_MHZ)
        };
        self.has_error
            || builder.dump.fields.has(key::HIP_DEVICE_COUNT)
            || builder.devices.first().is_some_and(has_figures)
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        // What follows a banner is the rest of a log, so an elision there hides nothing of it.
        let last_field = builder
            .devices
            .iter()
            .flat_map(|device| device.fields.iter())
            .map(|field| field.line)
            .max();
        builder.diagnostics.retain(|diagnostic| {
            diagnostic.code != DiagnosticCode::Elided || Some(diagnostic.line) < last_field
        });
        let (first_line, shown) = (builder.dump.line, builder.devices.len() as u64);
        let declared = builder.dump.fields.int(key::HIP_DEVICE_COUNT);
        match declared.map(|count| {
            if builder.dump.fields.has(key::HIP_TARGET_DEVICE) { count.min(1) } else { count }
        }) {
            None => builder.note_missing(first_line, "the line `Query device success` is missing"),
            Some(due) if shown < due => {
                builder.note_missing(first_line, format!("{due} devices are due and {shown} shown"))
            }
            Some(_) if self.is_cut => {
                builder.note_missing(builder.last_line, "the text ends within the banner")
            }
            Some(_) => {}
        }
        (Tool::HipBanner, Some(Dialect::Banner))
    }
}

/// `NAME TARGET (PCI Chip ID: 0x74a1)`, or `NAME -----`. Any part may be absent.
fn open_device(builder: &mut DumpBuilder, index: u64, description: &str, line: u32) {
    builder.open_device(Draft::at(line));
    let fields = &mut builder.current().fields;
    let (description, chip) = description.split_once("(PCI Chip ID: ").unwrap_or((description, ""));
    let description = description.trim();
    let description =
        description.split_once("-----").map_or(description, |(name, _)| name.trim_end());
    // The text may end anywhere, even within the target's first letters.
    let is_target = |word: &str| word.starts_with("gfx") || matches!(word, "g" | "gf");
    let name = description.split(' ').take_while(|word| !is_target(word)).collect::<Vec<_>>();
    let name = &*name.join(" ");
    let target = description.split(' ').find(|word| word.starts_with("gfx")).unwrap_or_default();
    fields.push(key::KIND, "gpu", line);
    fields.push(key::HIP_DEVICE_INDEX, index, line);
    for (field, text) in [(key::NAME, name), (key::HIP_TARGET, target)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
    {
        fields.push(field, text, line);
    }
    target::derive(fields, key::HIP_TARGET);
    if let Some(id) = chip.strip_suffix(')').and_then(value::integer) {
        fields.push(key::PCI_DEVICE_ID, id, line);
    }
}

/// The versions stand above the list, so one that is printed again begins the next run.
fn library_version(builder: &mut DumpBuilder, line: &Line) -> LineUse {
    let labelled = label::leading(&line.text);
    let spec = labelled
        .and_then(|labelled| labelled.label.fields.iter().find(|spec| spec.scope == Scope::Banner));
    let (Some(labelled), Some(spec)) = (labelled, spec) else { return LineUse::Declined };
    if builder.dump.printed.contains(spec) {
        return LineUse::NextRun;
    }
    builder.subject = Subject::Dump;
    LineUse::Taken(builder.record(spec, labelled.value, line))
}
