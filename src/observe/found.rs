//! Collects a text's observations, and keeps a log that repeats itself from flooding them.

use rustc_hash::FxHashMap;

use super::Reading;
use crate::record::{Observation, ObservationKind};

/// Of equal observations the first two are kept, and the last, which may undo something between.
const MOST_EQUAL: usize = 3;
/// Enough for several messages of each card of a large node.
const MOST_OF_A_KIND: usize = 64;

#[derive(Default)]
pub struct Found {
    all: Vec<Observation>,
    /// By kind, the places in `all`.
    places: FxHashMap<ObservationKind, Vec<usize>>,
}

impl Found {
    pub fn add(&mut self, reading: Reading, line: u32, text: &str) {
        let places = self.places.entry(reading.kind).or_default();
        let is_equal = |place: &usize| self.all[*place].value == reading.value;
        let equal: Vec<_> = places.iter().copied().filter(is_equal).collect();
        if equal.iter().any(|place| self.all[*place].line == line) {
            return;
        }
        let replaced = equal.get(MOST_EQUAL - 1).or(places.get(MOST_OF_A_KIND - 1)).copied();
        let observation = observation(reading, line, text);
        match replaced {
            Some(place) => self.all[place] = observation,
            None => {
                places.push(self.all.len());
                self.all.push(observation);
            }
        }
    }

    /// For a line that matters each time that it comes.
    pub fn add_each(&mut self, reading: Reading, line: u32, text: &str) {
        self.all.push(observation(reading, line, text));
    }

    /// Takes the place of what was read of the line before its wrapped end was known.
    pub fn correct(&mut self, reading: Reading, line: u32, text: &str) {
        let mut places = self.places.get(&reading.kind).into_iter().flatten();
        match places.find(|place| self.all[**place].line == line) {
            Some(place) => self.all[*place] = observation(reading, line, text),
            None => self.add(reading, line, text),
        }
    }

    pub fn in_order(mut self) -> Vec<Observation> {
        self.all.sort_by_key(|observation| observation.line);
        self.all
    }
}

fn observation(Reading { kind, value, basis }: Reading, line: u32, text: &str) -> Observation {
    Observation { source: None, host: None, kind, value, line, basis, text: text.to_owned() }
}
