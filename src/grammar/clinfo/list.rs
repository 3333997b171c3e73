//! `clinfo --list`: a line for each platform and device, with names only.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, one_of, space0, space1, u32};
use nom::combinator::{opt, rest};
use nom::{IResult, Parser};

use super::core_fields;
use crate::grammar::builder::{Draft, DumpBuilder};
use crate::grammar::cut::is_cut_name;
use crate::grammar::{LineUse, Reader};
use crate::record::catalog::Syntax;
use crate::record::{DiagnosticCode, Dialect, Role, Tool, key};
use crate::transcript::Line;

#[derive(Default)]
pub struct ListReader {
    /// `--list --raw` prints `0: NAME`, which proves nothing until a `0.0: NAME` follows.
    is_raw: bool,
    /// The last device was drawn with `+--`, which promises another.
    awaits_device: bool,
}

enum ListLine {
    Platform { number: u32, is_raw: bool },
    Device { number: u32, is_raw: bool, has_sibling: bool },
    Offline,
}

/// `Platform #0: rusticl` or `+-- Device #0: gfx90c`; with `--raw`, `0: rusticl` or `0.0: gfx90c`.
fn entry(input: &str) -> IResult<&str, (ListLine, &str)> {
    let tree = take_while(|c| "+`-|'–— ".contains(c));
    let platform = (tag("Platform"), space1, char('#'), u32)
        .map(|(_, _, _, number)| ListLine::Platform { number, is_raw: false });
    let device = (tree, opt((tag("Offline"), space1)), tag("Device"), space1, char('#'), u32).map(
        |(tree, offline, .., number): (&str, _, _, _, _, _)| match offline {
            Some(_) => ListLine::Offline,
            None => ListLine::Device { number, is_raw: false, has_sibling: tree.starts_with('+') },
        },
    );
    let raw = (u32, opt((one_of(".:*"), u32))).map(|(number, device)| match device {
        None => ListLine::Platform { number, is_raw: true },
        Some(('*', _)) => ListLine::Offline,
        Some((_, number)) => ListLine::Device { number, is_raw: true, has_sibling: false },
    });
    (alt((platform, device, raw)), char(':'), space0, rest)
        .map(|(entry, _, _, name)| (entry, name))
        .parse(input)
}

impl Reader for ListReader {
    fn take(&mut self, builder: &mut DumpBuilder, line: &Line, after_break: bool) -> LineUse {
        let Ok((_, (entry, name))) = entry(&line.text) else { return LineUse::Declined };
        let known = builder.platforms.len();
        let property = match entry {
            _ if self.is_raw && after_break => return LineUse::Declined,
            ListLine::Platform { number: 0, is_raw } if known > 0 && is_raw == self.is_raw => {
                return LineUse::NextRun;
            }
            ListLine::Platform { number, is_raw }
                if number as usize == known
                    && !name.is_empty()
                    && (known == 0 || is_raw == self.is_raw) =>
            {
                self.is_raw = is_raw;
                builder.open_platform(line.number);
                builder.current().device_count = Some(0);
                key::CL_PLATFORM_NAME
            }
            ListLine::Device { number, is_raw, has_sibling }
                if known > 0 && is_raw == self.is_raw =>
            {
                self.awaits_device = has_sibling;
                let count =
                    builder.platforms[known - 1].device_count.replace(u64::from(number) + 1);
                if count != Some(number.into()) {
                    builder.note(DiagnosticCode::Elided, line.number, "the devices' numbers skip");
                }
                builder.open_device(Draft { platform: Some(known - 1), ..Draft::at(line.number) });
                key::CL_DEVICE_NAME
            }
            ListLine::Offline if known > 0 => {
                self.awaits_device = false;
                return LineUse::Taken(Role::Trailer);
            }
            _ => return LineUse::Declined,
        };
        if is_cut_name(name) {
            builder.note_missing(line.number, "the end of this name is missing");
        }
        LineUse::Taken(builder.record_as(property.name.into(), Syntax::Text, name, line))
    }

    fn is_confirmed(&self, builder: &DumpBuilder) -> bool {
        !self.is_raw || !builder.devices.is_empty()
    }

    fn conclude(&mut self, builder: &mut DumpBuilder) -> (Tool, Option<Dialect>) {
        builder.devices.iter_mut().for_each(|device| core_fields::derive(&mut device.fields));
        if self.awaits_device {
            builder.note_missing(builder.last_line, "the list ends before its last device");
        }
        (Tool::Clinfo, Some(Dialect::List))
    }
}
