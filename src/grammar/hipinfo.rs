//! hipInfo, which on Windows is the only tool that lists ROCm's devices. It prints a block of
//! `label: value` lines for each device, with no header and no end mark.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, space0, u64};
use nom::combinator::{all_consuming, rest, verify};
use nom::sequence::{preceded, separated_pair};
use nom::{IResult, Parser};

use super::builder::{Draft, DumpBuilder};
use super::parsers::parse;
use super::{LineUse, Reader, label, target};
use crate::record::catalog::Scope;
use crate::record::{
    DeviceKind, DiagnosticCode, Dialect, Fields, Lookup, PciAddress, Role, Tool, key,
};
use crate::transcript::Line;

#[derive(Default)]
pub struct HipInfoReader {
    /// The number on the last `device#` line.
    last_index: Option<u64>,
    /// The devices that the present one names as peers. Those that it names as non-peers, itself
    /// among them, are all the rest.
    peers: Option<u64>,
    /// The present device's last line has been read.
    is_past_device: bool,
}

enum HipInfoLine<'a> {
    Device(u64),
    Property(&'a str, &'a str),
    Error,
}

/// `device#   0`, `warpSize:   32`, or the message of a call that failed.
fn hipinfo_line(input: &str) -> IResult<&str, HipInfoLine<'_>> {
    let device = all_consuming(preceded((tag("device#"), space0), u64));
    let label = take_while1(|c: char| c.is_ascii_alphanumeric() || ".-".contains(c));
    let property = separated_pair(verify(label, is_label), (char(':'), space0), rest);
    let error = verify(rest, |text: &str| {
        text.contains("hipInfo.cpp")
            && (text.starts_with("error: '") || text.starts_with("checkHipErrors()"))
    });
    alt((
        device.map(HipInfoLine::Device),
        property.map(|(label, value)| HipInfoLine::Property(label, value)),
        error.map(|_| HipInfoLine::Error),
    ))
    .parse(input)
}

/// Nearly all labels are members of `hipDeviceProp_t`, such as `maxThreadsDim.x`.
fn is_label(word: &str) -> bool {
    word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase)
        || matches!(word, "Name" | "major" | "minor" | "peers" | "non-peers" | "luid" | "uuid")
}

impl Reader for HipInfoReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        match parse(hipinfo_line, &line.text) {
            Some(HipInfoLine::Device(index)) => self.device(builder, index, line),
            Some(HipInfoLine::Property(label, value)) => {
                self.property(builder, (label, value), line, after_break)
            }
            Some(HipInfoLine::Error) if after_break && builder.last_line > 0 => LineUse::NextRun,
            Some(HipInfoLine::Error) => {
                builder.note(DiagnosticCode::HipCallFailed, line.number, &*line.text);
                LineUse::Taken(Role::Message)
            }
            None => LineUse::Declined,
        }
    }

    /// Other programs print a label or two of these, but not a device's number or its target.
    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        self.last_index.is_some()
            || builder.has_noted(DiagnosticCode::HipCallFailed)
            || builder.devices.first().is_some_and(|it| it.fields.has(key::HIP_TARGET))
                && builder.is_padded()
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        for index in 0..builder.devices.len() {
            let device = &mut builder.devices[index];
            derive_core_fields(&mut device.fields, device.line);
            let core_lines = [
                ("device#", device.is_opened),
                ("Name", device.has_printed(key::NAME)),
                ("multiProcessorCount", device.has_printed(key::HIP_MULTIPROCESSORS)),
                ("gcnArchName", device.fields.has(key::ISA)),
            ];
            let line = device.line;
            if let Some((label, _)) = core_lines.iter().find(|(_, is_there)| !is_there) {
                builder.note(
                    DiagnosticCode::Fragment,
                    line,
                    format!("this device has no `{label}` line"),
                );
            }
        }
        let shown = builder.devices.len() as u64;
        if let Some(count) = builder.dump.fields.int(key::HIP_DEVICE_COUNT).filter(|it| *it > shown)
        {
            let message =
                format!("{count} devices are named as peers or non-peers, and {shown} shown");
            builder.note(DiagnosticCode::Elided, builder.last_line, message);
        }
        (Tool::HipInfo, Some(Dialect::HipInfo))
    }
}

impl HipInfoReader {
    fn device(&mut self, builder: &mut DumpBuilder, index: u64, line: &Line) -> LineUse {
        let next = self.last_index.map_or(0, |last| last.saturating_add(1));
        if index < next || builder.has_noted(DiagnosticCode::HipCallFailed) {
            return LineUse::NextRun;
        }
        if index > next {
            builder.note(DiagnosticCode::Elided, line.number, format!("device {next} is missing"));
        }
        *self = Self { last_index: Some(index), ..Self::default() };
        builder.open_device(Draft { is_opened: true, ..Draft::at(line.number) });
        builder.current().fields.push(key::HIP_DEVICE_INDEX, index, line.number);
        LineUse::Taken(Role::Heading)
    }

    fn property(
        &mut self,
        builder: &mut DumpBuilder,
        (label, value): (&str, &str),
        line: &Line,
        after_break: bool,
    ) -> LineUse {
        let labelled = label::leading(&line.text);
        let specs = labelled.iter().flat_map(|labelled| &labelled.label.fields);
        let spec =
            specs.copied().find(|spec| spec.scope == Scope::BannerDevice || spec.is(key::NAME));
        let is_in_device = !builder.devices.is_empty() && !self.is_past_device;
        let Some(spec) = spec else {
            return if is_in_device {
                self.untyped(builder, (label, value), line)
            } else {
                LineUse::Declined
            };
        };
        // rocminfo and pip print `Name:` too, so it counts only as a device's first property.
        let is_first = is_in_device && builder.current().printed.is_empty();
        let is_filtered = !builder.devices.is_empty() && self.last_index.is_none();
        if spec.is(key::NAME) && !is_first && (after_break || !is_filtered) {
            return LineUse::Declined;
        }
        if !is_in_device
            || builder.current().printed.contains(spec)
            || spec.is(key::NAME) && !is_first
        {
            if after_break && builder.last_line > 0 {
                return LineUse::NextRun;
            }
            self.is_past_device = false;
            builder.open_device(Draft::at(line.number));
        }
        let role = builder.record(spec, value, line);
        LineUse::Taken(builder.count_line(role, labelled.is_some_and(|it| it.is_padded)))
    }

    /// The other properties are the same for every card of a target, and are passed over.
    fn untyped(
        &mut self,
        builder: &mut DumpBuilder,
        (label, value): (&str, &str),
        line: &Line,
    ) -> LineUse {
        let named = value.matches("device#").count() as u64;
        match (label, self.peers) {
            ("peers", _) => self.peers = Some(named),
            ("non-peers", Some(peers)) if named > 0 && !line.unterminated => {
                builder.dump.fields.offer(key::HIP_DEVICE_COUNT, peers + named, line.number);
            }
            ("memInfo.free", _) => self.is_past_device = true,
            _ => {}
        }
        LineUse::Taken(Role::Trailer)
    }
}

fn derive_core_fields(fields: &mut Fields, line: u32) {
    fields.push(key::KIND, DeviceKind::Gpu.as_str(), line);
    target::derive(fields, key::HIP_TARGET);
    fields.copy(key::COMPUTE_UNITS, key::HIP_MULTIPROCESSORS);
    fields.copy(key::WAVEFRONT_SIZE, key::HIP_WARP_SIZE);
    fields.copy(key::MEMORY_BYTES, key::HIP_MEMORY_BYTES);
    fields.derive(key::MAX_CLOCK_MHZ, key::HIP_CLOCK_HZ, |hertz| Some(hertz.as_int()? / 1_000_000));
    let (domain, slot) = (fields.int(key::HIP_PCI_DOMAIN), fields.int(key::HIP_PCI_SLOT));
    fields.derive(key::PCI_ADDRESS, key::HIP_PCI_BUS, |bus| {
        Some(PciAddress::new(domain, bus.as_int()?, slot?, 0)?.to_string())
    });
}
