//! What every step of building a machine works on.

use jiff::Timestamp;

use crate::record::Dump;

/// A dump of a host, and when it was taken.
#[derive(Clone, Copy)]
pub(super) struct DatedDump<'a> {
    /// Among the host's dumps, which are in order of time.
    pub index: usize,
    pub at: Timestamp,
    pub dump: &'a Dump,
}
