//! Reads a text by its differences from one that was read before.
//!
//! The dumps of a fleet are mostly equal but for the digits of UUIDs, pointers and memory sizes.
//! Such digits decide nothing of a dump's structure, so only their lines need reading again. The
//! result is always that of [`read_in_full`], to which any other difference falls back.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::{ReadOptions, clinfo, label, read_in_full, rocminfo, value};
use crate::record::catalog::{self, Class};
use crate::record::{Device, Dialect, Dump, Field, LimitExceeded, Status};

/// Enough for the kinds of node that one stretch of a fleet has.
const MOST_PRECEDENTS: usize = 32;
/// A longer text is some log, which will not come again.
const LONGEST_TEXT: usize = 1 << 20;

/// The texts that were last read in full, the newest first.
static PRECEDENTS: Mutex<VecDeque<Arc<Precedent>>> = Mutex::new(VecDeque::new());

struct Precedent {
    text: String,
    dumps: Vec<Dump>,
}

/// The dumps in one host's text, in order.
pub fn read(text: &str, options: ReadOptions) -> Result<Vec<Dump>, LimitExceeded> {
    if options.keep_lines || text.len() > LONGEST_TEXT {
        return read_in_full(text, options);
    }
    let known = || PRECEDENTS.lock().unwrap_or_else(PoisonError::into_inner);
    let as_long = |known: &&Arc<Precedent>| known.text.len() == text.len();
    let candidates: Vec<_> = known().iter().filter(as_long).cloned().collect();
    if let Some(dumps) = candidates.iter().find_map(|precedent| precedent.adapt(text)) {
        return Ok(dumps);
    }
    let dumps = read_in_full(text, options)?;
    if !dumps.is_empty() && dumps.iter().all(|dump| dump.status == Status::Complete) {
        let precedent = Arc::new(Precedent { text: text.to_owned(), dumps: dumps.clone() });
        let mut known = known();
        known.push_front(precedent);
        known.truncate(MOST_PRECEDENTS);
    }
    Ok(dumps)
}

impl Precedent {
    /// The dumps of a text of the same length, if only machines' own values differ.
    fn adapt(&self, text: &str) -> Option<Vec<Dump>> {
        let mut changes = Vec::new();
        for (number, span) in changed_lines(&self.text, text)? {
            let place = self.printed_on(number)?;
            let (dump, device, field) = place;
            let field = &self.dumps[dump].devices[device].fields.0[field];
            let spec =
                catalog::spec(&field.name).filter(|spec| spec.class != Class::Configuration)?;
            let reread = |text: &str| {
                let line = label::leading(text[span.clone()].trim_ascii())?;
                Some((line.label.text, value::read(spec.syntax, line.value).ok()??))
            };
            // A line that needed cleaning or mending does not give its value so simply.
            let ((label, old), (new_label, new)) = (reread(&self.text)?, reread(text)?);
            (label == new_label && old == field.value).then(|| changes.push((place, new)))?;
        }
        let (mut dumps, mut changed) = (self.dumps.clone(), BTreeSet::new());
        for ((dump, device, field), value) in changes {
            dumps[dump].devices[device].fields.0[field].value = value;
            changed.insert((dump, device));
        }
        for (dump, device) in changed {
            let Dump { dialect, devices, .. } = &mut dumps[dump];
            derive_again(&mut devices[device], (*dialect)?)?;
        }
        Some(dumps)
    }

    /// The places of the dump, the device and the field, if the line printed just one.
    fn printed_on(&self, line: u32) -> Option<(usize, usize, usize)> {
        let dump = self.dumps.iter().rposition(|dump| dump.first_line <= line)?;
        let device = self.dumps[dump].devices.iter().rposition(|device| device.line <= line)?;
        let fields = self.dumps[dump].devices[device].fields.iter().enumerate();
        let is_it = |(_, field): &(usize, &Field)| field.line == line && !field.is_derived;
        let mut printed = fields.filter(is_it);
        let (field, _) = printed.next()?;
        printed.next().is_none().then_some((dump, device, field))
    }
}

/// The number and span of each line that differs, unless more than hexadecimal digits do.
fn changed_lines(old: &str, new: &str) -> Option<Vec<(u32, Range<usize>)>> {
    const BLOCK: usize = 64;
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let blocks = old.chunks(BLOCK).zip(new.chunks(BLOCK)).enumerate();
    let changed = blocks.filter(|(_, (old, new))| old != new).flat_map(|(block, (bytes, _))| {
        (block * BLOCK..).take(bytes.len()).filter(|&at| old[at] != new[at])
    });
    let (mut lines, mut number, mut end) = (Vec::new(), 1, 0);
    for at in changed {
        if !old[at].is_ascii_hexdigit() || !new[at].is_ascii_hexdigit() {
            return None;
        }
        if at >= end {
            let start = memchr::memrchr(b'\n', &old[..at]).map_or(0, |end| end + 1);
            number += memchr::memchr_iter(b'\n', &old[end..start]).count() as u32;
            // A last line with no end may be cut, which is for a full reading to judge.
            end = at + memchr::memchr(b'\n', &old[at..])?;
            lines.push((number, start..end));
        }
    }
    Some(lines)
}

fn derive_again(device: &mut Device, dialect: Dialect) -> Option<()> {
    let mut fields = std::mem::take(&mut device.fields);
    fields.0.retain(|field| !field.is_derived);
    match dialect {
        Dialect::Rocminfo => rocminfo::derive_core_fields(&mut fields),
        Dialect::Amd | Dialect::Columns => clinfo::derive_core_fields(&mut fields),
        _ => return None,
    }
    *device = Device::from_fields(fields, device.platform, device.line);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries each digit of each text, as it is, with CRLF, and quoted.
    #[test]
    fn an_adapted_dump_is_the_one_that_reading_gives() {
        let texts = [
            include_str!("../../corpus/apu-lab/rocminfo.txt")
                .replace("GPU-XX", "GPU-0123456789abcdef"),
            include_str!("../../corpus/apu-lab/clinfo.txt").replace('\n', "\r\n"),
            include_str!("../../corpus/cad-k4200/clinfo.txt").to_owned(),
            include_str!("../../corpus/quadro-k4200/rocminfo.txt").replace('\n', "\n> "),
        ];
        let adapted = texts.map(|text| {
            let dumps = read_in_full(&text, ReadOptions::default()).unwrap();
            let precedent = Precedent { text, dumps };
            let digits = precedent.text.match_indices(|c: char| c.is_ascii_hexdigit());
            let is_adapted = |(at, digit): &(usize, &str)| {
                let mut other = precedent.text.clone();
                other.replace_range(at..=at, if *digit == "1" { "0" } else { "1" });
                let adapted = precedent.adapt(&other);
                adapted
                    .inspect(|dumps| {
                        assert_eq!(*dumps, read_in_full(&other, ReadOptions::default()).unwrap())
                    })
                    .is_some()
            };
            digits.filter(is_adapted).count()
        });
        assert!(adapted[..3].iter().all(|count| *count > 16) && adapted[3] == 0, "{adapted:?}");
    }

    #[test]
    fn the_largest_pool_is_chosen_again() {
        let text = include_str!("../../corpus/apu-lab/rocminfo.txt");
        let precedent = Precedent {
            text: text.into(),
            dumps: read_in_full(text, ReadOptions::default()).unwrap(),
        };
        let smaller = text.replacen("15721364(0xefe394)", "15721360(0xefe390)", 1);
        let adapted = precedent.adapt(&smaller).unwrap();
        assert_eq!(adapted[0].devices[0].memory_bytes, Some(15_721_364 << 10));
        assert_eq!(adapted, read_in_full(&smaller, ReadOptions::default()).unwrap());
    }
}
