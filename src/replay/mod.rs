//! A host over time: from its stored sightings to its machine at any moment, and to the rows that
//! are derived from that.

mod backlog;
mod rebuild;
mod rename;
mod sweep;
pub mod texts;
pub mod time;
mod timeline;
mod window;

pub use backlog::Backlog;
pub use rebuild::{in_memory, open, reparse};
pub use rename::rename;
pub use sweep::{is_title, sweep_of};
pub use texts::{Texts, damage};
pub use time::{Moment, parse_moment, parse_since};
pub use timeline::{Timeline, own_dumps};
pub use window::Window;

/// Covers the parsers, the merging of dumps and the fact tables that they read. Raise it with any
/// change to what they make of a text, so that databases rebuild their derived tables.
pub const REVISION: u32 = 3;
