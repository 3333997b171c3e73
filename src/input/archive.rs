//! Reads tar and zip archives in place, a member at a time.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek};
use std::ops::ControlFlow::{self, Continue};

use jiff::Timestamp;

use super::names::escape_bytes;
use super::unpack::{StreamInfo, Unpacked, corrupt, report, unpack};
use super::{Item, Origin, Problem, Visit};

/// More than any real archive has of headers before a member, or of padding after the last.
const FRAMING_BYTES: u64 = 4 << 20;

/// A .docx and an .odt are zip archives with these members.
const OFFICE_MEMBERS: [&str; 2] = ["word/document.xml", "META-INF/manifest.xml"];

/// A member's fault is reported under its own name, and the archive goes on.
pub fn member(
    reader: &mut dyn Read,
    size: u64,
    outer: StreamInfo,
    origin: &Origin,
    visit: Visit,
) -> ControlFlow<()> {
    let layers = if outer.is_member { outer.layers + 1 } else { 0 };
    let stream = StreamInfo { size: Some(size), layers, is_member: true, is_named: false };
    let outcome = unpack(reader, origin, stream, visit);
    report(outcome, origin, visit)
}

pub fn member_origin(
    archive: &Origin,
    stream: StreamInfo,
    name: &[u8],
    modified: Option<Timestamp>,
) -> Origin {
    let name = escape_bytes(name);
    let path: Vec<_> = name
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .map(str::to_owned)
        .collect();
    let source = format!("{}!/{}", archive.source, path.join("/"));
    let (root, below) = if stream.is_named {
        ([&archive.root[..], &archive.below].concat().into(), path)
    } else {
        (archive.root.clone(), [archive.below.clone(), path].concat())
    };
    Origin { source, root, below, modified: modified.or(archive.modified), is_misnamed: false }
}

pub fn tar(reader: &mut dyn Read, origin: &Origin, stream: StreamInfo, visit: Visit) -> Unpacked {
    let allowance = Cell::new(FRAMING_BYTES);
    let mut archive = tar::Archive::new(Rationed(BufReader::new(reader), &allowance));
    for entry in archive.entries()? {
        let entry = entry?;
        let (header, size) = (entry.header(), entry.size());
        allowance.set(size.saturating_add(FRAMING_BYTES));
        let origin = member_origin(origin, stream, &entry.path_bytes(), tar_time(header));
        let flow = match header.entry_type() {
            tar::EntryType::Directory | tar::EntryType::XGlobalHeader => Continue(()),
            tar::EntryType::Regular | tar::EntryType::Continuous | tar::EntryType::GNUSparse => {
                member(&mut Whole(entry.take(size)), size, stream, &origin, visit)
            }
            _ => visit(Item::Problem(Problem::skipped(&origin.source, "not a regular file"))),
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    // A compressed stream's checksum comes after the archive's end.
    io::copy(&mut archive.into_inner().0.take(FRAMING_BYTES), &mut io::sink())?;
    Ok(Continue(()))
}

fn tar_time(header: &tar::Header) -> Option<Timestamp> {
    let seconds = header.mtime().ok()?.try_into().ok()?;
    Timestamp::from_second(seconds).ok()
}

/// Reads no more than it is allowed, since the tar crate would hold a name of any length.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(count as u64);
        self.1.set(left.ok_or_else(|| io::Error::other("a member's header has no end"))?);
        Ok(count)
    }
}

/// Fails where the tar crate would pass a cut member off as a short one.
struct Whole<R>(io::Take<R>);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::Error::other("the archive ends within this member"))
            }
            count => Ok(count),
        }
    }
}

pub fn zip(
    reader: impl Read + Seek,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    let mut archive = zip::ZipArchive::new(reader)
        .map_err(|error| corrupt("zip archive")(io::Error::other(error)))?;
    if OFFICE_MEMBERS.iter().any(|name| archive.index_for_name(name).is_some()) {
        let reason = "a word processor's document; save it as plain text";
        return Ok(visit(Item::Problem(Problem::skipped(&origin.source, reason))));
    }
    for index in 0..archive.len() {
        let flow = match archive.by_index(index) {
            Ok(entry) if entry.is_dir() => Continue(()),
            Ok(mut entry) => {
                let (size, modified) = (entry.size(), entry.last_modified().and_then(zip_time));
                let origin = member_origin(origin, stream, entry.name_raw(), modified);
                member(&mut entry, size, stream, &origin, visit)
            }
            Err(error) => {
                let reason = format!("member {}: {error}", index + 1);
                visit(Item::Problem(Problem::refused(&origin.source, reason)))
            }
        };
        if flow.is_break() {
            return Ok(flow);
        }
    }
    Ok(Continue(()))
}

/// A zip names no time zone, so its times are taken for UTC.
fn zip_time(time: zip::DateTime) -> Option<Timestamp> {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(u8::cast_signed);
    let civil =
        jiff::civil::DateTime::new(time.year().cast_signed(), month, day, hour, minute, second, 0)
            .ok()?;
    jiff::tz::Offset::UTC.to_timestamp(civil).ok()
}
