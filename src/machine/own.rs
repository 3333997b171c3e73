//! The values that a machine does not share with machines of the same configuration.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Event;
use crate::record::Value;

/// For each component, the values of its description's `own` fields. And the host's events.
#[derive(Debug, Default)]
pub struct OwnValues {
    values: Vec<Vec<Value>>,
    events: Vec<Event>,
    was_read: AtomicBool,
}

impl OwnValues {
    pub fn new(values: Vec<Vec<Value>>) -> Self {
        Self { values, ..Self::default() }
    }

    pub fn with_events(self, events: Vec<Event>) -> Self {
        Self { events, ..self }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn all(&self) -> &[Vec<Value>] {
        self.mark_as_read();
        &self.values
    }

    /// Those of the component at `position`.
    pub fn of(&self, position: usize) -> &[Value] {
        self.all().get(position).map_or(&[], Vec::as_slice)
    }

    /// For whatever else is one machine's alone, such as its past.
    pub fn mark_as_read(&self) {
        self.was_read.store(true, Relaxed);
    }

    /// Runs `work`, and says whether it read any of these values. If it did not, its result
    /// holds for every machine that has the same configuration and events.
    pub fn are_read_by(&self, work: impl FnOnce()) -> bool {
        self.was_read.store(false, Relaxed);
        work();
        self.was_read.load(Relaxed)
    }
}

impl Clone for OwnValues {
    fn clone(&self) -> Self {
        Self::new(self.values.clone()).with_events(self.events.clone())
    }
}
