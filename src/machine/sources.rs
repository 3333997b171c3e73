//! A machine beside what it was built from, for evidence and reports.

use jiff::Timestamp;

use super::Built;
use crate::record::{Dump, Event};

/// Each dump, and each event of the machine, has its source and its physical lines there.
pub struct Sources {
    pub built: Built,
    /// `built` refers to these by their indices. They hold their own lines.
    pub dumps: Vec<(Timestamp, Dump)>,
    /// The lines of its texts that may name a host or a user, from which redaction learns the names.
    pub naming_lines: Vec<String>,
}

impl Sources {
    pub fn new(
        host: &str,
        dumps: Vec<(Timestamp, Dump)>,
        observations: Vec<(Timestamp, Event)>,
    ) -> Self {
        let built = super::build(host, &borrowed(&dumps), &borrowed(&observations));
        Self { built, dumps, naming_lines: Vec::new() }
    }
}

fn borrowed<T>(dated: &[(Timestamp, T)]) -> Vec<(Timestamp, &T)> {
    dated.iter().map(|(at, item)| (*at, item)).collect()
}
