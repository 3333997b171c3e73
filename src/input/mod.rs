//! From paths, archives and standard input to bytes with a source and a modification time.
//!
//! Nothing here knows what a dump looks like.

mod archive;
mod format;
mod gzip;
mod large;
mod mail;
mod names;
mod unpack;
mod walk;

use std::sync::Arc;

use jiff::Timestamp;

pub use large::LargeText;
pub use walk::{read, total_bytes};

pub use crate::record::STDIN;

/// Why a file is refused whose name promises packing, and which holds no dump either.
pub const MISNAMED: &str = "corrupt: it is not the archive or compressed file that its name says";

/// The folder in which `gpudb export` writes the stored texts, beside their manifest.
pub const ORIGINALS: &str = "gpudb-originals";

pub enum Item {
    Text(Origin, Vec<u8>),
    Large(Origin, LargeText),
    Problem(Problem),
}

/// An input that was not used, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub source: String,
    pub reason: String,
    /// It could not be read or may not be used, as opposed to holding nothing of interest.
    pub is_refusal: bool,
}

impl Problem {
    pub fn skipped(source: &str, reason: impl ToString) -> Self {
        Self { source: source.to_owned(), reason: reason.to_string(), is_refusal: false }
    }

    pub fn refused(source: &str, reason: impl ToString) -> Self {
        Self { is_refusal: true, ..Self::skipped(source, reason) }
    }
}

/// Where a text came from.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// The path as given, with `!/` before an archive's member.
    pub source: String,
    /// The absolute path of the folder or archive that was named, or that holds the named file.
    pub root: Arc<[String]>,
    /// The path below the root, file name included. Empty for standard input.
    pub below: Vec<String>,
    pub modified: Option<Timestamp>,
    /// Its name promises an archive or a compressed file, which it is not.
    pub is_misnamed: bool,
}

impl Origin {
    /// Whether it is a stored text that was exported. Such a file is taken as it is, even if it
    /// looks like a mail or like binary data.
    pub fn is_exported(&self) -> bool {
        self.below.iter().any(|name| name == ORIGINALS)
    }
}

type Visit<'a> = &'a mut dyn FnMut(Item) -> std::ops::ControlFlow<()>;

impl Item {
    /// A large text as an ordinary one, for a reader that needs all of it at once.
    pub fn unpacked(self) -> Self {
        let Self::Large(origin, text) = self else { return self };
        match text.into_bytes() {
            Ok(bytes) => Self::Text(origin, bytes),
            Err(error) => Self::Problem(Problem::refused(&origin.source, error)),
        }
    }
}
