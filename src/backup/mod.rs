//! The folder that `gpudb export` writes, and from which `gpudb ingest` restores a fleet.

mod export;
mod manifest;

pub use export::export;
pub use manifest::{FILE_NAME, HostNotes, Record, parse_manifest};
