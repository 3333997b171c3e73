//! Tells a stream's format by its first bytes, and reads it within the limits.

use std::io::{self, BufReader, Cursor, Read, Seek};
use std::ops::ControlFlow;

use super::archive::{tar, zip};
use super::{Item, MISNAMED, Origin, Problem, Visit};
use crate::record::{LimitExceeded, limits};

/// Enough for a tar header, and to tell text from binary data.
const HEAD_BYTES: u64 = 4096;
const CHUNK_BYTES: u64 = 1 << 20;
/// A file can be made to decompress to itself.
const MOST_LAYERS: usize = 4;
const ARCHIVE_EXTENSIONS: [&str; 5] = [".tar", ".tar.gz", ".tgz", ".tar.zst", ".zip"];
const COMPRESSION_EXTENSIONS: [&str; 2] = [".gz", ".zst"];

#[derive(PartialEq)]
enum FileFormat {
    Gzip,
    Zstd,
    Tar,
    Zip,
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

/// Whether a file of these bytes would be read as it is, and neither unpacked nor skipped.
pub fn is_plain_text(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(HEAD_BYTES as usize)];
    !head.is_empty() && format(head) == FileFormat::Text
}

/// A zip's index is at its end, so only a file that can seek spares holding all of it.
pub fn unpack_file(
    mut file: impl Read + Seek,
    origin: &Origin,
    stream: StreamInfo,
    visit: Visit,
) -> Unpacked {
    let head = read_head(&mut file)?;
    if stream.size.is_some() && format(&head) == FileFormat::Zip {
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
    let is_control = |byte: &&u8| matches!(byte, 0..=0x07 | 0x0b | 0x0e..=0x1a | 0x1c..=0x1f);
    match head {
        [0x1f, 0x8b, ..] => FileFormat::Gzip,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => FileFormat::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => FileFormat::Zip,
        [0xfd, b'7', b'z', b'X', b'Z', ..] => FileFormat::Unsupported("xz"),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => FileFormat::Unsupported("bzip2"),
        _ if head.get(257..262) == Some(b"ustar") && head.contains(&0) => FileFormat::Tar,
        _ if encoding_rs::Encoding::for_bom(head).is_none()
            && head.iter().filter(is_control).count() * 20 > head.len() =>
        {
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
    let inner = StreamInfo { size: None, layers: stream.layers + 1, ..stream };
    let skipped = match format(&head) {
        _ if stream.layers > MOST_LAYERS => "compressed too many times over".to_owned(),
        FileFormat::Tar | FileFormat::Zip if stream.is_member => {
            "an archive inside an archive".to_owned()
        }
        FileFormat::Gzip => {
            let mut decoder = flate2::read::MultiGzDecoder::new(Cursor::new(head).chain(rest));
            return unpack(&mut decoder, origin, inner, visit).map_err(corrupt("gzip data"));
        }
        FileFormat::Zstd => {
            let mut decoder = zstd::Decoder::new(Cursor::new(head).chain(rest))?;
            return unpack(&mut decoder, origin, inner, visit).map_err(corrupt("zstd data"));
        }
        FileFormat::Tar => {
            return tar(&mut Cursor::new(head).chain(rest), origin, stream, visit)
                .map_err(corrupt("tar archive"));
        }
        FileFormat::Zip => {
            return zip(Cursor::new(read_rest(head, rest, None, false)?), origin, stream, visit);
        }
        FileFormat::Unsupported(name) => {
            format!("compressed with {name}, which gpudb does not read; try `{name} -d` first")
        }
        _ if stream.size.is_some_and(|size| size > limits::TEXT_BYTES) => {
            return Err(exceeded(LimitExceeded::Text));
        }
        FileFormat::Text if head.is_empty() => "empty".to_owned(),
        FileFormat::Binary if is_misnamed(origin, stream) => {
            return Err(io::Error::other(MISNAMED));
        }
        FileFormat::Binary => "binary data, or UTF-16 without a byte-order mark".to_owned(),
        FileFormat::Text => {
            let origin = Origin { is_misnamed: is_misnamed(origin, stream), ..origin.clone() };
            let text = read_rest(head, rest, stream.size, true)?;
            return Ok(visit(Item::Text(origin, text)));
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

/// Reads a chunk at a time, so that a text is refused as soon as it passes a limit.
fn read_rest(
    mut bytes: Vec<u8>,
    rest: &mut dyn Read,
    size: Option<u64>,
    has_lines: bool,
) -> io::Result<Vec<u8>> {
    bytes.try_reserve_exact((size.unwrap_or(0) as usize + 1).saturating_sub(bytes.len()))?;
    let (mut scanned, mut line_start) = (0, 0);
    loop {
        let room = (limits::TEXT_BYTES + 1 - bytes.len() as u64).min(CHUNK_BYTES);
        let has_ended = rest.take(room).read_to_end(&mut bytes)? < room as usize;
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
