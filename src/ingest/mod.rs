//! Names each text's host and time, and runs the steps from bytes to machines.
//!
//! [`gather`] serves every command that reads files. Batches of its entries are parsed in
//! parallel and written by one thread, in input order, one short transaction at a time.

mod dry_run;
mod export;
mod gather;
mod manifest;
mod naming;
mod refresh;
mod repeat;
mod run;
mod time;
mod timeline;

pub use dry_run::dry_run;
pub use export::export;
pub use gather::{HostText, Outcome, Sighted, gather};
pub use naming::{Collisions, Naming};
pub use refresh::reparse;
pub use run::{Tally, ingest};
pub use time::{Moment, parse_moment};
pub use timeline::{Original, Text, Timeline};

/// Covers the parsers, the merging of dumps and the fact tables that they read. Raise it with any
/// change to what they make of a text, so that databases rebuild their derived tables.
pub const REVISION: u32 = 1;
