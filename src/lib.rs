//! Reads what `rocminfo` and `clinfo` print, in whatever state it arrives.
//!
//! [`parse`] finds every dump in a text, such as a ticket, a log or the output of a parallel
//! shell, and returns typed records. What is unknown is `None`, never zero and never a guess.
//!
//! ```
//! use gpudb::{DeviceKind, Status};
//!
//! let ticket = "\
//! My card is not found. Here is the start of it:
//! > Agent 2
//! >   Name:          gfx90c
//! >   Device Type:   GPU
//! >   BDFID:         1024
//! >   Compute Unit:  8
//! ";
//! let dumps = gpudb::parse(ticket)?;
//! assert_eq!(dumps[0].status, Status::Partial);
//!
//! let gpu = &dumps[0].devices[0];
//! assert_eq!(gpu.kind, Some(DeviceKind::Gpu));
//! assert_eq!(gpu.isa.as_deref(), Some("gfx90c"));
//! assert_eq!(gpu.pci_address.as_deref(), Some("04:00.0"));
//! assert_eq!(gpu.fields.get_int("compute_units"), Some(8));
//! assert_eq!(gpu.memory_bytes, None);
//! # Ok::<(), gpudb::LimitExceeded>(())
//! ```
//!
//! [`diagnose`] goes further, to the machines that a text shows, what is wrong with each, and a
//! report, and [`compare`] shows how the machines of two texts differ. None of these functions
//! touches a file, a database or the network.
//!
//! The default feature `cli` builds the `gpudb` command. With `default-features = false` the
//! library stands alone, and builds for WebAssembly.
//!
//! The records serialise, with serde, as `gpudb parse` prints them. Later releases may add
//! members, variants and fields, and will not take any away.

#![warn(missing_docs)]
// The core also holds what only commands call, such as the fleet's tables. The default build finds
// the code that nothing calls.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// Each step imports only from those above it. The blank lines keep rustfmt from sorting them.

// The core: from texts in memory to findings and reports.
mod record;

mod transcript;

mod grammar;

mod hardware;

mod known;

mod observe;

mod machine;

mod read;

mod fleet;

mod check;

mod render;

mod library;

// The command: it reads files and keeps the database, and gives the core what it found.
#[cfg(feature = "cli")]
mod input;

#[cfg(feature = "cli")]
mod store;

#[cfg(feature = "cli")]
mod replay;

#[cfg(feature = "cli")]
mod backup;

#[cfg(feature = "cli")]
mod ingest;

#[cfg(feature = "cli")]
mod select;

#[cfg(feature = "cli")]
mod cli;

pub use check::{Confidence, Evidence, Outcome, Severity};
pub use library::{
    CheckedMachine, Comparison, ComparisonTable, Diagnosis, ReportedFinding, compare, diagnose,
    parse,
};
pub use record::{
    Cache, Device, DeviceKind, Diagnostic, DiagnosticCode, Dialect, Dump, Field, Fields, Isa,
    LimitExceeded, Platform, Pool, Status, Tool, Value,
};

/// The binary's entry point. It is not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command_line;
