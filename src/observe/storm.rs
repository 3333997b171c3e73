//! Remembers what the kernel's messages gave, since a storm repeats a few under new stamps.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::messages::{Candidates, Place};
use super::prose::Setting;
use crate::record::Event;

/// Where messages hold counters, no two are equal, and remembering more would only take memory.
const MOST_MESSAGES: usize = 1024;

#[derive(Default)]
pub struct SeenMessages(FxHashMap<Box<str>, Seen>);

struct Seen {
    /// The length of the stamp before the message, on which the events' offsets depend.
    stamp: usize,
    setting: Setting,
    events: Vec<(Event, Place)>,
}

impl SeenMessages {
    pub fn read(&mut self, line: &str, setting: Setting) -> Vec<(Event, Place)> {
        static KERNEL: LazyLock<Finder> = LazyLock::new(|| Finder::new("kernel: "));
        let end_of_stamp =
            if line.starts_with('[') { line.find(']') } else { KERNEL.find(line.as_bytes()) };
        let stamp = end_of_stamp.unwrap_or(0);
        let is_usable = |seen: &&Seen| seen.stamp == stamp && seen.setting == setting;
        if let Some(seen) = self.0.get(&line[stamp..]).filter(is_usable) {
            return seen.events.clone();
        }
        let events = Candidates::of(&line[stamp..]).read(line, setting, &|_| true);
        if self.0.len() < MOST_MESSAGES {
            self.0.insert(line[stamp..].into(), Seen { stamp, setting, events: events.clone() });
        }
        events
    }
}
