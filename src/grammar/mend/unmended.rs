//! Notices wrapping that could not be undone, so that a dump with half a name is not complete.

use super::LogicalLine;
use super::margin::begins_a_name;
use crate::transcript::Line;

/// Watches the lines of one dump. A line was wrapped if a stray line follows it whose first word
/// would have made it wider than any line of the dump.
#[derive(Default)]
pub struct WrapWatch {
    widest: usize,
    /// The number and width of the dump's last line, unless it ended in padding.
    last: Option<(u32, usize)>,
    suspects: Vec<Suspect>,
}

struct Suspect {
    line: u32,
    /// How wide the line before it would have been with its first word.
    width: usize,
    is_extension: bool,
}

impl WrapWatch {
    #[inline]
    pub fn own_line(&mut self, LogicalLine { line, last_number }: &LogicalLine) {
        self.widest = self.widest.max(line.width);
        self.last = (line.padding <= 1).then_some((*last_number, line.width));
    }

    pub fn other_line(&mut self, line: &Line) {
        /// Below this width, the dump is an excerpt that happens to have only short lines.
        const NARROWEST_WRAP: usize = 38;
        let Some((_, width)) = self.last.take().filter(|(last, _)| last + 1 == line.number) else {
            return;
        };
        let width = width + 1 + line.text.split(' ').next().unwrap_or_default().len();
        let is_message = line.text.contains(": ")
            || line.text.starts_with('[')
            || line.text.ends_with(['.', '!', '?', ':']);
        if !is_message && line.indent <= 1 && width > self.widest.max(NARROWEST_WRAP) {
            let is_extension = begins_a_name(&line.text);
            self.suspects.push(Suspect { line: line.number, width, is_extension });
        }
    }

    /// The first line that is the rest of the one before it. Prose may follow a dump's last line.
    pub fn first_wrap(&self, last_line: u32) -> Option<u32> {
        let is_rest =
            |it: &&Suspect| it.width > self.widest && (it.line < last_line || it.is_extension);
        self.suspects.iter().find(is_rest).map(|suspect| suspect.line)
    }
}
