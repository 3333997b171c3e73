//! Remembers what the kernel's messages gave, since a storm repeats a few under new stamps.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;

use super::messages::{Candidates, Place};
use super::prose::Setting;
use crate::record::Event;

/// Where messages hold addresses, no two are equal, and remembering more would only take memory.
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
        let (key, counters) = without_counters(&line[stamp..]);
        if let Some(seen) = self.0.get(&*key).filter(is_usable) {
            return seen.events.clone();
        }
        let events = Candidates::of(&line[stamp..]).read(line, setting, &|_| true);
        let keeps_counter = events.iter().any(|(event, _)| {
            let mut kept = event.values.values().chain([&event.value]);
            kept.any(|value| counters.iter().any(|it| value.contains(it)))
        });
        if self.0.len() < MOST_MESSAGES && !keeps_counter {
            self.0.insert(key.into(), Seen { stamp, setting, events: events.clone() });
        }
        events
    }
}

/// `99999 new errors` for `48213 new errors`, with the numbers that it had. A shorter number may be
/// a code, such as an Xid's, and stays.
fn without_counters(message: &str) -> (Cow<'_, str>, Vec<&str>) {
    const LEAST_DIGITS: usize = 4;
    let (mut key, mut counters, mut start) = (Cow::Borrowed(message), Vec::new(), 0);
    for word in message.as_bytes().split(|byte| *byte == b' ') {
        let place = start..start + word.len();
        if word.len() >= LEAST_DIGITS && word[0] != b'0' && word.iter().all(u8::is_ascii_digit) {
            key.to_mut().replace_range(place.clone(), &"9".repeat(word.len()));
            counters.push(&message[place.clone()]);
        }
        start = place.end + 1;
    }
    (key, counters)
}
