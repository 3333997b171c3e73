//! Undoes what terminals and mail do to line ends: wrapping one line and joining several.

mod joined;
mod margin;
mod unmended;
mod wrapped;

pub use joined::{continues_a_run, glued_first_line};
pub use unmended::WrapWatch;
pub use wrapped::Mender;

use crate::transcript::Line;

/// A line as the tool printed it, and the last physical line that went into it.
pub struct LogicalLine<'a> {
    pub line: Line<'a>,
    pub last_number: u32,
}
