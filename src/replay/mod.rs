//! A host over time: from its stored sightings to its machine at any moment, and to the rows that
//! are derived from that.

mod backlog;
mod missed;
mod rebuild;
mod record;
mod rename;
mod schedule;
mod seen;
mod series;
pub mod texts;
mod thin;
pub mod time;
mod timeline;
mod window;

pub use backlog::Backlog;
pub use rebuild::{in_memory, open, reparse};
pub use rename::rename;
pub use schedule::schedule_at;
pub use seen::own_dumps;
pub use series::{Series, is_title};
pub use texts::{Texts, damage};
pub use thin::{Doomed, forget_sightings, sightings_of_sweep, uneventful_sightings};
pub use time::{Moment, Since, parse_moment, parse_since};
pub use timeline::Timeline;
pub use window::Window;

/// Covers the parsers, the merging of dumps and the fact tables that they read. Raise it with any
/// change to what they make of a text, so that databases rebuild their derived tables.
pub const REVISION: u32 = 3;
