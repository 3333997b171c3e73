//! Names each text's host and time, and stores it.
//!
//! [`gather`] serves every command that reads files. Batches of its texts are parsed in parallel
//! and written by one thread, in input order, one short transaction at a time.

mod attachments;
mod bundles;
mod collisions;
mod exports;
mod gather;
mod naming;
mod owners;
mod prepare;
mod remnant;
mod request;
mod rows;
mod run;
mod sighted;
mod tally;
mod writer;

pub use gather::{HostText, NO_DUMP, Outcome, gather};
pub use naming::Naming;
pub use request::{Purpose, Request};
pub use run::ingest;
pub use sighted::{Share, Sighted};
pub use tally::Tally;
pub use writer::UNNAMED;
