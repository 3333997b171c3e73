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
//! The records serialise, with serde, as `gpudb parse` prints them. Later releases may add
//! members, variants and fields, and will not take any away.

#![warn(missing_docs)]

// Each step imports only from those above it.
mod record;

mod input;

mod transcript;

mod grammar;

mod hardware;

mod machine;

mod store;

mod ingest;
mod select;

mod check;
mod fleet;

mod render;

mod cli;

pub use record::{
    Cache, Device, DeviceKind, Diagnostic, DiagnosticCode, Dialect, Dump, Field, Fields, Isa,
    LimitExceeded, Platform, Pool, Status, Tool, Value,
};

/// The binary's entry point. It is not part of the library's interface.
#[doc(hidden)]
pub use cli::main as run_command_line;

/// Finds the dumps in a text, which is UTF-8, or UTF-16 with a byte-order mark.
///
/// A text with no dump gives none, and a damaged dump gives what is certain of it, with
/// [diagnostics](Dump::diagnostics). Where lines carry a host's label, [`Dump::host`] has it. A
/// dump under a range of hosts is returned once for each, so memory grows with the range.
///
/// # Errors
///
/// Only when the text exceeds one of the limits that [`LimitExceeded`] lists.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Vec<Dump>, LimitExceeded> {
    if text.as_ref().len() as u64 > record::limits::TEXT_BYTES {
        return Err(LimitExceeded::Text);
    }
    let text = transcript::decode(text.as_ref());
    let Some(sections) = transcript::split(&text)? else {
        return dumps_in(&text, false);
    };
    let mut all = Vec::new();
    for section in sections {
        let (own, lines) = section.extract(&text);
        let mut dumps = dumps_in(&own, section.expects_dump)?;
        dumps.iter_mut().for_each(|dump| dump.renumber(|line| lines.physical(line)));
        let hosts = match section.owner {
            transcript::Owner::Hosts(hosts) => hosts.into_iter().map(Some).collect(),
            transcript::Owner::Task(part) => vec![Some(part)],
            transcript::Owner::Unlabelled => vec![None],
        };
        all.extend(
            hosts.iter().flat_map(|host| {
                dumps.iter().map(|dump| Dump { host: host.clone(), ..dump.clone() })
            }),
        );
    }
    Ok(all)
}

fn dumps_in(text: &str, expects_dump: bool) -> Result<Vec<Dump>, LimitExceeded> {
    let mut dumps = grammar::read(text, grammar::ReadOptions { keep_lines: false, expects_dump })?;
    dumps.retain(|dump| !dump.is_companion());
    Ok(dumps)
}
