//! Holds a large text compressed, so that a sweep of any size can be read in little memory.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use crate::record::{limits, units};
use crate::transcript::{self, Piece, SEPARATOR};

/// A text of up to this size is held as it is.
pub const LARGE_BYTES: u64 = 64 << 20;
pub const PIECE_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub struct LargeText {
    /// Each piece as a zstd frame, with the numbers of its lines.
    pieces: Vec<(Vec<u8>, Range<u32>)>,
    pub size: u64,
    /// The pieces cannot be read one by one, as when a line is cut or the text is UTF-16.
    pub(super) is_indivisible: bool,
}

impl LargeText {
    /// `needs_whole` is asked of each piece.
    pub(super) fn read(
        stream: impl Read,
        piece_bytes: u64,
        needs_whole: fn(&[u8]) -> bool,
    ) -> io::Result<Self> {
        let (mut stream, mut text) = (BufReader::new(stream), Self::default());
        let (mut piece, mut first_line) = (Vec::new(), 1);
        while stream.by_ref().take(piece_bytes).read_to_end(&mut piece)? > 0 {
            let is_well_cut = finish_piece(&mut stream, &mut piece)?;
            text.is_indivisible |= !is_well_cut || needs_whole(&piece);
            text.size += piece.len() as u64;
            let next_line = first_line + memchr::memchr_iter(b'\n', &piece).count() as u32;
            let mut packed = zstd::bulk::compress(&piece, 1)?;
            packed.shrink_to_fit();
            text.pieces.push((packed, first_line..next_line));
            first_line = next_line;
            piece.clear();
        }
        // The last line may have no line end.
        text.pieces.last_mut().into_iter().for_each(|(_, lines)| lines.end = u32::MAX);
        Ok(text)
    }

    pub fn pieces(
        &self,
        is_wanted: impl Fn(&Range<u32>) -> bool,
    ) -> impl Iterator<Item = Piece<'static>> {
        self.pieces.iter().filter(move |(_, lines)| is_wanted(lines)).map(|(packed, lines)| {
            let bytes = zstd::decode_all(&packed[..]).expect("it was packed by `read`");
            Piece { text: transcript::decode(&bytes).into_owned().into(), lines: lines.clone() }
        })
    }

    pub fn into_bytes(self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.size as usize).map_err(|_| out_of_memory(self.size))?;
        for (packed, _) in self.pieces {
            zstd::stream::copy_decode(&packed[..], &mut bytes)?;
        }
        Ok(bytes)
    }
}

/// Reads on to the end of a line, and returns whether it found one. dshbak puts a host's name between
/// two rows of hyphens, and those three lines must stay in one piece.
fn finish_piece(stream: &mut impl BufRead, piece: &mut Vec<u8>) -> io::Result<bool> {
    let mut rest = stream.take(limits::LINE_BYTES as u64);
    let is_separator = |line: &[u8]| memchr::memmem::find(line, SEPARATOR.as_bytes()).is_some();
    while rest.read_until(b'\n', piece)? > 0 {
        // The first of the three is the empty text after the last line's end.
        if !piece.rsplit(|byte| *byte == b'\n').take(3).any(is_separator) {
            break;
        }
    }
    Ok(rest.limit() > 0)
}

pub(super) fn out_of_memory(size: u64) -> io::Error {
    let size = units::size(size);
    io::Error::new(
        io::ErrorKind::OutOfMemory,
        format!("too large for the memory at hand: over {size}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::{Extract, LineMap, Owner};

    fn sections(text: &LargeText) -> Vec<(Owner, String, LineMap)> {
        let sections = transcript::split_pieces(|| text.pieces(|_| true)).unwrap().unwrap();
        let extract = |section: transcript::Section| {
            let mut own = Extract::default();
            let pieces = text.pieces(|lines| section.has_any_of(lines));
            pieces.for_each(|piece| section.extract(&piece, &mut own));
            (section.owner, own.text, own.lines)
        };
        sections.into_iter().map(extract).collect()
    }

    #[test]
    fn a_sweep_has_the_same_hosts_and_lines_wherever_it_is_cut() {
        let rule = "-".repeat(16);
        let dshbak =
            ["n1", "n2"].map(|host| format!("{rule}\n{host}\n{rule}\nROCk module is loaded\na\n"));
        let pdsh = "n1: ROCk module is loaded\nn2: ROCk module is loaded\r\nName: a\nn1: b\nn2: c";
        for sweep in [pdsh, &dshbak.concat()] {
            let read = |size| LargeText::read(sweep.as_bytes(), size, |_| false).unwrap();
            let whole = sections(&read(PIECE_BYTES));
            assert_eq!(whole[2].0, Owner::Hosts(vec!["n2".to_owned()]));
            for size in 1..sweep.len() as u64 {
                assert_eq!(sections(&read(size)), whole, "pieces of {size} bytes");
                assert_eq!(read(size).into_bytes().unwrap(), sweep.as_bytes());
            }
        }
    }
}
