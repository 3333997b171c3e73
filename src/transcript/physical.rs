//! The lines of a text as it was saved.

/// A line of the source, without its line end.
#[derive(Clone, Copy)]
pub struct Physical<'a> {
    pub number: u32,
    pub text: &'a str,
    pub(super) start: usize,
    pub(super) terminated: bool,
}

/// Lines are numbered as grep numbers them, except in a text whose only line ends are CRs.
pub fn physical_lines(text: &str) -> impl Iterator<Item = Physical<'_>> {
    let mut ends = memchr::memchr_iter(line_end(text), text.as_bytes());
    let (mut number, mut next_start) = (0, 0);
    std::iter::from_fn(move || {
        if next_start >= text.len() {
            return None;
        }
        let end = ends.next().unwrap_or(text.len());
        let start = std::mem::replace(&mut next_start, end + 1);
        let mut line = &text[start..end];
        while let Some(rest) = line.strip_suffix('\r') {
            line = rest;
        }
        number += 1;
        Some(Physical { number, text: line, start, terminated: start + line.len() < text.len() })
    })
}

pub fn line_end(text: &str) -> u8 {
    if text.contains('\n') { b'\n' } else { b'\r' }
}
