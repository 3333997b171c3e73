//! The values that a machine does not share with machines of the same configuration.

use crate::record::{Event, Value};

#[derive(Debug, Clone, Default)]
pub struct OwnValues {
    /// For each component, the values of its description's `own` fields.
    values: Vec<Vec<Value>>,
    events: Vec<Event>,
}

impl OwnValues {
    pub fn new(values: Vec<Vec<Value>>) -> Self {
        Self { values, events: Vec::new() }
    }

    pub fn with_events(self, events: Vec<Event>) -> Self {
        Self { events, ..self }
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn all(&self) -> &[Vec<Value>] {
        &self.values
    }

    /// Those of the component at `position`.
    pub fn of(&self, position: usize) -> &[Value] {
        self.values.get(position).map_or(&[], Vec::as_slice)
    }
}
