//! Takes the layers of compression, archives and mail off a stream, within the limits.

use std::io::{self, BufReader, Cursor, Read, Seek};
use std::ops::ControlFlow;

use super::archive::{self, Member};
use super::format::{FileFormat, format};
use super::gzip::GzipMembers;
use super::large::{LARGE_BYTES, LargeText, PIECE_BYTES, out_of_memory};
use super::names::escape_bytes;
use super::{Item, MISNAMED, Origin, Problem, Visit, mail};
use crate::record::{LimitExceeded, limits};

/// Enough for a tar header, and to tell text from binary data.
const HEAD_BYTES: u64 = 4096;
/// Layers of compression are limited, since a file can be made to decompress to itself.
const MOST_LAYERS: usize = 4;
/// How many times over a mail may have been forwarded as an attachment.
const MOST_MAILS: usize = 16;
/// `xz -9` needs 65 MiB. A header can ask for 4 GiB.
const XZ_MEMORY_KIB: u32 = 256 << 10;

const ARCHIVE_EXTENSIONS: [&str; 7] =
    [".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".txz", ".zip"];
const COMPRESSION_EXTENSIONS: [&str; 3] = [".gz", ".zst", ".xz"];

/// What is known of a stream before it is read.
#[derive(Clone, Copy, Default)]
pub struct StreamInfo {
    pub size: Option<u64>,
    /// The layers of compression around it.
    pub layers: usize,
    /// The mails around it.
    pub mails: usize,
    pub is_member: bool,
    /// An archive that was named, rather than met in a folder, is the root of its members' paths.
    pub is_named: bool,
}

/// `Err` is the fault of the stream; `Break` is the visitor's wish to stop.
pub type Unpacked = io::Result<ControlFlow<()>>;

/// A zip's index is at its end, so only a file that can seek spares holding all of it.
pub fn unpack_file(
    mut file: impl Read + Seek,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    let head = read_head(&mut file)?;
    if stream.size.is_some() && !origin.is_exported() && format(&head) == FileFormat::Zip {
        return unpack_zip(BufReader::new(file), origin, stream, visit);
    }
    unpack_after(head, &mut file, origin, stream, visit)
}

pub fn report(outcome: Unpacked, origin: &Origin, visit: Visit) -> ControlFlow<()> {
    outcome.unwrap_or_else(|error| visit(Item::Problem(Problem::refused(&origin.source, error))))
}

fn read_head(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    reader.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

pub fn unpack(
    reader: &mut dyn Read,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    unpack_after(read_head(reader)?, reader, origin, stream, visit)
}

fn unpack_after(
    head: Vec<u8>,
    rest: &mut dyn Read,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    if origin.is_exported() {
        let text = read_rest(head, rest, stream.size)?;
        return Ok(visit(Item::Text(origin.clone(), text)));
    }
    let inner = StreamInfo { size: None, layers: stream.layers + 1, ..stream };
    let skipped = match format(&head) {
        _ if stream.layers > MOST_LAYERS => "compressed too many times over".to_owned(),
        FileFormat::Tar | FileFormat::Zip if stream.is_member => {
            "an archive inside an archive".to_owned()
        }
        FileFormat::Gzip => {
            let mut decoder = GzipMembers::new(BufReader::new(Cursor::new(head).chain(rest)));
            return unpack(&mut decoder, origin, inner, visit).map_err(corrupt("gzip data"));
        }
        FileFormat::Zstd => {
            let mut decoder = zstd::Decoder::new(Cursor::new(head).chain(rest))?;
            return unpack(&mut decoder, origin, inner, visit).map_err(corrupt("zstd data"));
        }
        FileFormat::Xz => {
            let compressed = BufReader::new(Cursor::new(head).chain(rest));
            let mut decoder = lzma_rust2::XzReader::new_mem_limit(compressed, true, XZ_MEMORY_KIB);
            return unpack(&mut decoder, origin, inner, visit).map_err(corrupt("xz data"));
        }
        FileFormat::Tar => {
            let each = &mut |member: Member| unpack_member(member, origin, stream, visit);
            return archive::tar(&mut Cursor::new(head).chain(rest), each)
                .map_err(corrupt("tar archive"));
        }
        FileFormat::Zip => {
            return unpack_zip(Cursor::new(read_rest(head, rest, None)?), origin, stream, visit);
        }
        FileFormat::Unsupported(reason) => reason.to_owned(),
        _ if stream.size.is_some_and(|size| size > limits::TEXT_BYTES) => {
            return Err(exceeded(LimitExceeded::Text));
        }
        FileFormat::Binary if is_misnamed(origin, stream) => {
            return Err(io::Error::other(MISNAMED));
        }
        FileFormat::Binary => "binary data, or UTF-16 without a byte-order mark".to_owned(),
        FileFormat::Text => {
            let origin = Origin { is_misnamed: is_misnamed(origin, stream), ..origin.clone() };
            let size = stream.size.map(|size| size.min(LARGE_BYTES));
            let text = read_rest(head, &mut rest.take(LARGE_BYTES), size)?;
            if text.len() as u64 <= LARGE_BYTES {
                return unpack_text(text, origin, stream, visit);
            }
            return unpack_large(text, rest, origin, stream, visit);
        }
    };
    Ok(visit(Item::Problem(Problem::skipped(&origin.source, skipped))))
}

fn unpack_large(
    start: Vec<u8>,
    rest: &mut dyn Read,
    origin: Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    let needs_whole = |piece: &[u8]| {
        let is_utf16 = piece.starts_with(b"\xff\xfe") || piece.starts_with(b"\xfe\xff");
        is_utf16 || piece.starts_with(b"From ") || mail::may_be_encoded(piece)
    };
    let all = Cursor::new(start).chain(rest).take(limits::TEXT_BYTES + 1);
    match LargeText::read(all, PIECE_BYTES, needs_whole)? {
        text if text.size > limits::TEXT_BYTES => Err(exceeded(LimitExceeded::Text)),
        text if text.is_indivisible => unpack_text(text.into_bytes()?, origin, stream, visit),
        text => Ok(visit(Item::Large(origin, text))),
    }
}

fn unpack_zip(
    file: impl Read + Seek,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    archive::zip(file, &mut |member| unpack_member(member, origin, stream, visit))
        .map_err(corrupt("zip archive"))
}

/// A member's fault is reported under its own name, and the archive goes on.
fn unpack_member(
    member: Member,
    archive: &Origin,
    outer: StreamInfo,
    visit: Visit,
) -> ControlFlow<()> {
    let problem = match member {
        Member::File { name, modified, size, reader } => {
            let origin = member_origin(archive, outer, name);
            let origin = Origin { modified: modified.or(archive.modified), ..origin };
            let stream = StreamInfo {
                size: Some(size),
                layers: 0,
                is_member: true,
                is_named: false,
                ..outer
            };
            return report(unpack(reader, &origin, stream, visit), &origin, visit);
        }
        Member::Special { name } => {
            Problem::skipped(&member_origin(archive, outer, name).source, "not a regular file")
        }
        Member::Unreadable { reason } => Problem::refused(&archive.source, reason),
        Member::Document => {
            Problem::skipped(&archive.source, "a word processor's document; save it as plain text")
        }
    };
    visit(Item::Problem(problem))
}

fn member_origin(archive: &Origin, stream: StreamInfo, name: &[u8]) -> Origin {
    let name = escape_bytes(name);
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let path: Vec<_> = parts.map(str::to_owned).collect();
    let source = format!("{}!/{}", archive.source, path.join("/"));
    let (root, below) = if stream.is_named {
        ([&archive.root[..], &archive.below].concat().into(), path)
    } else {
        (archive.root.clone(), [archive.below.clone(), path].concat())
    };
    Origin { source, root, below, is_misnamed: false, ..archive.clone() }
}

/// Each mail of a mailbox is a ticket of its own. The first has the mailbox's name.
fn unpack_text(text: Vec<u8>, origin: Origin, stream: StreamInfo, visit: Visit) -> Unpacked {
    let Some(mails) = mail::mailbox(&text).map(Vec::from_iter) else {
        return unpack_mail(text, origin, stream, visit);
    };
    let stream = StreamInfo { is_named: false, ..stream };
    Ok((1..).zip(mails).try_for_each(|(number, mail)| {
        let mut own = member_origin(&origin, stream, format!("mail-{number}").as_bytes());
        if number == 1 {
            own.below.pop();
        }
        report(unpack_mail(mail, own.clone(), stream, visit), &own, visit)
    }))
}

/// A mail's body and attachments all stand under the mail's path, so that they are one ticket.
fn unpack_mail(text: Vec<u8>, origin: Origin, stream: StreamInfo, visit: Visit) -> Unpacked {
    let Some(mail) = mail::decode(&text) else {
        return Ok(visit(Item::Text(origin, mail::decode_pasted_part(text))));
    };
    if stream.mails >= MOST_MAILS {
        let reason = format!("mails within mails, deeper than the limit of {MOST_MAILS}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    drop(text);
    let stream = StreamInfo { mails: stream.mails + 1, is_named: false, ..stream };
    let part = |name: &str| {
        let source = member_origin(&origin, stream, name.as_bytes()).source;
        Origin { source, is_misnamed: false, ..origin.clone() }
    };
    if visit(Item::Text(part("body"), mail.body)).is_break() {
        return Ok(ControlFlow::Break(()));
    }
    Ok(mail.attachments.into_iter().try_for_each(|(name, bytes)| {
        let (origin, size) = (part(&name), Some(bytes.len() as u64));
        let outcome = unpack(&mut &*bytes, &origin, StreamInfo { size, ..stream }, visit);
        report(outcome, &origin, visit)
    }))
}

/// For a stream that is neither an archive nor compressed: whether its name says that it is.
fn is_misnamed(origin: &Origin, stream: StreamInfo) -> bool {
    let has_one_of = |ends: &[&str]| ends.iter().any(|end| origin.source.ends_with(end));
    has_one_of(&ARCHIVE_EXTENSIONS) || stream.layers == 0 && has_one_of(&COMPRESSION_EXTENSIONS)
}

fn exceeded(limit: LimitExceeded) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, limit)
}

#[derive(Debug, thiserror::Error)]
#[error("corrupt {layer}: {cause}")]
struct Corrupt {
    layer: &'static str,
    cause: io::Error,
}

/// Says which layer failed, unless the fault is a limit or an inner layer has said so.
fn corrupt(layer: &'static str) -> impl Fn(io::Error) -> io::Error {
    move |cause| match cause.kind() {
        io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => cause,
        _ if cause.get_ref().is_some_and(|inner| inner.is::<Corrupt>()) => cause,
        _ => io::Error::other(Corrupt { layer, cause }),
    }
}

/// Reads the stream to its end, after the `bytes` that were read of it already.
fn read_rest(mut bytes: Vec<u8>, rest: &mut dyn Read, size: Option<u64>) -> io::Result<Vec<u8>> {
    let expected = size.unwrap_or(0).min(limits::TEXT_BYTES) as usize;
    let most = limits::TEXT_BYTES + 1 - bytes.len() as u64;
    let reserved = bytes.try_reserve_exact(expected).map_err(io::Error::from);
    match reserved.and_then(|()| rest.take(most).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
            Err(out_of_memory(bytes.len().max(expected) as u64))
        }
        Err(error) => Err(error),
        Ok(_) if bytes.len() as u64 > limits::TEXT_BYTES => Err(exceeded(LimitExceeded::Text)),
        Ok(_) => Ok(bytes),
    }
}
