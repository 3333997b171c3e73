//! What every step of building a machine works on.

use jiff::{SignedDuration, Timestamp};

use crate::record::Dump;

/// A dump of a host, and when it was taken.
#[derive(Clone, Copy)]
pub(super) struct DatedDump<'a> {
    /// Among the host's dumps, which are in order of time.
    pub index: usize,
    pub at: Timestamp,
    pub dump: &'a Dump,
}

impl<'a> DatedDump<'a> {
    /// `at` is the time of the dump's text. A report is one text with dumps of several times, and
    /// says how much older one is in its command: `clinfo # 192h earlier`.
    pub fn new(index: usize, at: Timestamp, dump: &'a Dump) -> Self {
        let earlier = || {
            let (_, age) = dump.command.as_ref()?.strip_suffix(" earlier")?.rsplit_once("# ")?;
            at.checked_sub(age.parse().ok().filter(SignedDuration::is_positive)?).ok()
        };
        Self { index, at: earlier().unwrap_or(at), dump }
    }
}
