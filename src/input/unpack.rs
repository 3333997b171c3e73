//! Tells a stream's format by its first bytes, and reads it within the limits.

use std::io::{self, BufReader, Cursor, Read, Seek};
use std::ops::ControlFlow;

use super::archive::{tar, zip};
use super::gzip::GzipMembers;
use super::{Item, MISNAMED, Origin, Problem, Visit, mail};
use crate::record::{LimitExceeded, limits, units};

/// Enough for a tar header, and to tell text from binary data.
const HEAD_BYTES: u64 = 4096;
const CHUNK_BYTES: usize = 1 << 20;

/// `read_to_end` grows a buffer that is nearly full, and aborts if there is no memory for that.
const SPARE_BYTES: usize = 64;
/// A file can be made to decompress to itself.
const MOST_LAYERS: usize = 4;
/// `xz -9` needs 65 MiB. A header can ask for 4 GiB.
const XZ_MEMORY_KIB: u32 = 256 << 10;

const ARCHIVE_EXTENSIONS: [&str; 7] =
    [".tar", ".tar.gz", ".tgz", ".tar.zst", ".tar.xz", ".txz", ".zip"];
const COMPRESSION_EXTENSIONS: [&str; 3] = [".gz", ".zst", ".xz"];

#[derive(PartialEq)]
enum FileFormat {
    Gzip,
    Zstd,
    Xz,
    Tar,
    Zip,
    /// With the reason to give.
    Unsupported(&'static str),
    Binary,
    Text,
}

/// What is known of a stream before it is read.
#[derive(Clone, Copy, Default)]
pub struct StreamInfo {
    pub size: Option<u64>,
    pub layers: usize,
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
        return zip(BufReader::new(file), origin, stream, visit);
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

fn format(head: &[u8]) -> FileFormat {
    // Without a branch, the compiler counts many bytes at once.
    let is_control = |byte: u8| {
        let is_layout = matches!(byte, 0x08..=0x0d) & (byte != 0x0b) | (byte == 0x1b);
        u16::from((byte < b' ') & !is_layout)
    };
    let controls = || usize::from(head.iter().map(|byte| is_control(*byte)).sum::<u16>());
    match head {
        [0x1f, 0x8b, ..] => FileFormat::Gzip,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => FileFormat::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => FileFormat::Zip,
        [0xfd, b'7', b'z', b'X', b'Z', ..] => FileFormat::Xz,
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => FileFormat::Unsupported(
            "compressed with bzip2, which gpudb does not read; try `bzip2 -d` first",
        ),
        _ if head.starts_with(b"{\\rtf") => {
            FileFormat::Unsupported("an RTF document; save it as plain text")
        }
        _ if head.starts_with(b"%PDF-") => {
            FileFormat::Unsupported("a PDF document; save it as plain text")
        }
        _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => FileFormat::Tar,
        _ if encoding_rs::Encoding::for_bom(head).is_none() && controls() * 20 > head.len() => {
            FileFormat::Binary
        }
        _ => FileFormat::Text,
    }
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
        let text = read_rest(head, rest, stream.size, true)?;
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
            return tar(&mut Cursor::new(head).chain(rest), origin, stream, visit)
                .map_err(corrupt("tar archive"));
        }
        FileFormat::Zip => {
            return zip(Cursor::new(read_rest(head, rest, None, false)?), origin, stream, visit);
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
            let text = read_rest(head, rest, stream.size, true)?;
            return Ok(mail::unpack(text, origin, stream, visit));
        }
    };
    Ok(visit(Item::Problem(Problem::skipped(&origin.source, skipped))))
}

/// For a stream that is neither an archive nor compressed: whether its name says that it is.
fn is_misnamed(origin: &Origin, stream: StreamInfo) -> bool {
    let has_one_of = |ends: &[&str]| ends.iter().any(|end| origin.source.ends_with(end));
    has_one_of(&ARCHIVE_EXTENSIONS) || stream.layers == 0 && has_one_of(&COMPRESSION_EXTENSIONS)
}

fn exceeded(limit: LimitExceeded) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, limit)
}

/// Says which layer failed, unless the fault is a limit or an inner layer has said so.
pub fn corrupt(layer: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| {
        let is_limit =
            matches!(error.kind(), io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory);
        let is_explained = is_limit || error.to_string().starts_with("corrupt");
        if is_explained { error } else { io::Error::other(format!("corrupt {layer}: {error}")) }
    }
}

/// Grows a full buffer to the expected size, or else to twice its own, but not past the limit.
fn make_room(bytes: &mut Vec<u8>, expected: Option<u64>) -> io::Result<()> {
    let length = bytes.len() as u64;
    if bytes.capacity() - bytes.len() > SPARE_BYTES {
        return Ok(());
    }
    let wanted = expected.filter(|&size| size >= length).unwrap_or(2 * length);
    let more = (wanted.min(limits::TEXT_BYTES) + 1 - length) as usize;
    bytes.try_reserve_exact(more + SPARE_BYTES).map_err(|_| {
        let reason = format!("too large for the memory at hand: over {}", units::size(length));
        io::Error::new(io::ErrorKind::OutOfMemory, reason)
    })
}

/// Reads a chunk at a time, so that a text is refused as soon as it passes a limit.
fn read_rest(
    mut bytes: Vec<u8>,
    rest: &mut dyn Read,
    size: Option<u64>,
    has_lines: bool,
) -> io::Result<Vec<u8>> {
    let (mut scanned, mut line_start) = (0, 0);
    loop {
        make_room(&mut bytes, size)?;
        let room = (bytes.capacity() - bytes.len() - SPARE_BYTES).min(CHUNK_BYTES);
        let has_ended = rest.take(room as u64).read_to_end(&mut bytes)? < room;
        if bytes.len() as u64 > limits::TEXT_BYTES {
            return Err(exceeded(LimitExceeded::Text));
        }
        let chunk = &bytes[scanned..];
        let line_end =
            memchr::memchr2(b'\n', b'\r', chunk).map_or(bytes.len(), |end| scanned + end);
        if has_lines && line_end - line_start > limits::LINE_BYTES {
            return Err(exceeded(LimitExceeded::Line));
        }
        line_start =
            memchr::memrchr2(b'\n', b'\r', chunk).map_or(line_start, |end| scanned + end + 1);
        scanned = bytes.len();
        if has_ended {
            return Ok(bytes);
        }
    }
}
