//! Tells a stream's format by its first bytes.

#[derive(PartialEq)]
pub enum FileFormat {
    Gzip,
    Zstd,
    Xz,
    Tar,
    Zip,
    /// A format that gpudb knows and does not read. The text tells the user what to do.
    Unsupported(&'static str),
    Binary,
    Text,
}

pub fn format(head: &[u8]) -> FileFormat {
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
