//! The lines around a dump that say something of the host.

mod messages;

use crate::record::{Basis, Observation};
use crate::transcript;

/// The observations in one host's text, in order of line.
pub fn observe(text: &str) -> Vec<Observation> {
    let mut found = Vec::new();
    if !messages::may_occur_in(text) {
        return found;
    }
    // A line beyond the limit ends the reading. `grammar::read` reports it.
    let _ = transcript::read_lines(text, |line| {
        found.extend(messages::read(&line.text).map(|(kind, value)| Observation {
            source: None,
            host: None,
            kind,
            value,
            line: line.number,
            basis: Basis::Printed,
            text: line.text.to_string(),
        }));
        Ok(())
    });
    found
}
