//! Reads tar and zip archives in place, a member at a time.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek};
use std::ops::ControlFlow::{self, Continue};

use jiff::Timestamp;

/// More than any real archive has of headers before a member, or of padding after the last.
const FRAMING_BYTES: u64 = 4 << 20;

/// A .docx and an .odt are zip archives with these members.
const OFFICE_MEMBERS: [&str; 2] = ["word/document.xml", "META-INF/manifest.xml"];

/// What an archive holds, folders aside.
pub enum Member<'a> {
    File {
        name: &'a [u8],
        modified: Option<Timestamp>,
        size: u64,
        reader: &'a mut dyn Read,
    },
    /// A link, a device or the like.
    Special {
        name: &'a [u8],
    },
    /// Its name is unknown, so `reason` gives its number.
    Unreadable {
        reason: String,
    },
    /// The archive is a word processor's document, and this stands for all of it.
    Document,
}

type Each<'a> = &'a mut dyn FnMut(Member) -> ControlFlow<()>;

pub fn tar(reader: &mut dyn Read, each: Each) -> io::Result<ControlFlow<()>> {
    use tar::EntryType::{Continuous, Directory, GNUSparse, Regular, XGlobalHeader};
    let allowance = Cell::new(FRAMING_BYTES);
    let mut archive = tar::Archive::new(Rationed(BufReader::new(reader), &allowance));
    for entry in archive.entries()? {
        let entry = entry?;
        let (name, size) = (&entry.path_bytes().into_owned(), entry.size());
        let modified = tar_time(entry.header());
        allowance.set(size.saturating_add(FRAMING_BYTES));
        let flow = match entry.header().entry_type() {
            Directory | XGlobalHeader => Continue(()),
            Regular | Continuous | GNUSparse => {
                each(Member::File { name, modified, size, reader: &mut Whole(entry.take(size)) })
            }
            _ => each(Member::Special { name }),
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

pub fn zip(reader: impl Read + Seek, each: Each) -> io::Result<ControlFlow<()>> {
    let mut archive = zip::ZipArchive::new(reader).map_err(io::Error::other)?;
    if OFFICE_MEMBERS.iter().any(|name| archive.index_for_name(name).is_some()) {
        return Ok(each(Member::Document));
    }
    Ok((0..archive.len()).try_for_each(|index| match archive.by_index(index) {
        Ok(entry) if entry.is_dir() => Continue(()),
        Ok(mut entry) => {
            let (name, size) = (&entry.name_raw().to_owned(), entry.size());
            let modified = entry.last_modified().and_then(zip_time);
            each(Member::File { name, modified, size, reader: &mut entry })
        }
        Err(error) => each(Member::Unreadable { reason: format!("member {}: {error}", index + 1) }),
    }))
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
