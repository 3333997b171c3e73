//! Names each text's host and time, stores it, and keeps the machines and their history current.
//!
//! [`gather`] serves every command that reads files. Batches of its texts are parsed in parallel
//! and written by one thread, in input order, one short transaction at a time.

mod collisions;
mod export;
mod gather;
mod manifest;
mod naming;
mod prepare;
mod rebuild;
mod remnant;
mod rename;
mod repeat;
mod replay;
mod run;
mod sighted;
mod tally;
mod texts;
mod time;
mod timeline;
mod window;
mod writer;

pub use export::export;
pub use gather::{HostText, NO_DUMP, Outcome, gather};
pub use naming::Naming;
pub use rebuild::{in_memory, open, reparse};
pub use rename::rename;
pub use run::{Purpose, Request, ingest};
pub use sighted::{Share, Sighted};
pub use tally::Tally;
pub use texts::{Texts, damage};
pub use time::{Moment, parse_moment, parse_since};
pub use timeline::Timeline;
pub use window::Window;

/// Covers the parsers, the merging of dumps and the fact tables that they read. Raise it with any
/// change to what they make of a text, so that databases rebuild their derived tables.
pub const REVISION: u32 = 3;
