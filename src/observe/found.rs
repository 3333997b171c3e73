//! Collects a text's events, and keeps a log that repeats itself from flooding them.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::kernel;
use crate::record::{Action, Basis, Event, EventKind};

/// The most different events of one kind and action. A flood of one sort can therefore never push
/// out a graver one.
const MOST_OF_A_SORT: usize = 256;
/// A list of extensions or a model's whole configuration can share a line with an error.
const LONGEST_TEXT: usize = 1000;

#[derive(Default)]
pub struct Found {
    /// Each event with its section, and then its count and its last line.
    all: IndexMap<(Event, usize), (u32, u32), FxBuildHasher>,
    counts: FxHashMap<(EventKind, Option<Action>), usize>,
    /// Counts the posts and dumps so far. Equal lines on either side of one may be about two
    /// machines, and so are kept apart.
    pub section: usize,
}

impl Found {
    pub fn add(&mut self, event: Event, line: u32, text: &str) {
        if event.kind == EventKind::Noise {
            return;
        }
        let sort = (event.kind, event.action);
        let (event, section) = match self.all.entry((event, self.section)) {
            Entry::Occupied(mut known) => {
                let (count, last_line) = known.get_mut();
                *count = count.saturating_add(u32::from(*last_line != line));
                return *last_line = line;
            }
            Entry::Vacant(new) => new.into_key(),
        };
        let count = self.counts.entry(sort).or_default();
        *count += 1;
        // A thread may have any number of posts, each with its own few lines.
        if *count > MOST_OF_A_SORT + section && event.kind != EventKind::Overflow {
            let overflow = Event::new(EventKind::Overflow, event.kind.as_str(), Basis::Printed);
            return self.add(overflow, line, text);
        }
        let (text, matched) = around(text, event.matched.clone());
        let count = event.count;
        let time = kernel::stamp(&text).map(str::to_owned);
        self.all.insert((Event { line, time, text, matched, ..event }, section), (count, line));
    }

    /// Drops what was read of a line before its wrapped end was known.
    pub fn retract(&mut self, line: u32, is_wrong: impl Fn(&Event) -> bool) {
        let recent = self.all.keys().rev().take_while(|(event, _)| event.line >= line).count();
        for index in (self.all.len() - recent..self.all.len()).rev() {
            if self.all.get_index(index).is_some_and(|((event, _), _)| is_wrong(event)) {
                self.all.shift_remove_index(index);
            }
        }
    }

    pub fn in_order(self) -> Vec<Event> {
        let counted = |((event, _), (count, last_line))| Event { count, last_line, ..event };
        let mut events: Vec<_> = self.all.into_iter().map(counted).collect();
        events.sort_by_key(|event| event.line);
        events
    }
}

/// Of a very long line, the whole words around the match, and where the match is among them.
fn around(line: &str, matched: std::ops::Range<usize>) -> (String, std::ops::Range<usize>) {
    if line.len() <= LONGEST_TEXT {
        return (line.to_owned(), matched);
    }
    let start = line.floor_char_boundary(matched.start.saturating_sub(LONGEST_TEXT / 4));
    let start = line[..start].rfind(' ').filter(|blank| start - blank < 100).unwrap_or(start);
    let end = line.floor_char_boundary(start + LONGEST_TEXT);
    let end = line[start..end].rfind(' ').map_or(end, |blank| start + blank);
    let within = |offset: usize| offset.clamp(start, end) - start;
    (line[start..end].to_owned(), within(matched.start)..within(matched.end))
}
