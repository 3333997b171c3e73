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

impl Dump {
    /// When the dump was taken, given the time of its text. A report is one text with dumps of
    /// several times, and says how much older one is in its command: `clinfo # 192h earlier`.
    pub(crate) fn taken_at(&self, text_time: Timestamp) -> Timestamp {
        let earlier = || {
            let (_, age) = self.command.as_ref()?.strip_suffix(" earlier")?.rsplit_once("# ")?;
            text_time.checked_sub(age.parse().ok().filter(SignedDuration::is_positive)?).ok()
        };
        earlier().unwrap_or(text_time)
    }
}
