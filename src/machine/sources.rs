//! A machine beside what it was built from, for evidence and reports.

use jiff::Timestamp;

use super::Built;
use crate::record::{Dump, Observation};

/// Each dump and observation has its source, and its physical lines there.
pub struct Sources {
    pub built: Built,
    /// By the places that `built` refers to. They hold their own lines.
    pub dumps: Vec<(Timestamp, Dump)>,
    /// Oldest first, and those of one text in order of line.
    pub observations: Vec<(Timestamp, Observation)>,
}

impl Sources {
    pub fn new(
        host: &str,
        dumps: Vec<(Timestamp, Dump)>,
        observations: Vec<(Timestamp, Observation)>,
    ) -> Self {
        let built = super::build(host, &borrowed(&dumps), &borrowed(&observations));
        Self { built, dumps, observations }
    }
}

fn borrowed<T>(dated: &[(Timestamp, T)]) -> Vec<(Timestamp, &T)> {
    dated.iter().map(|(at, item)| (*at, item)).collect()
}
