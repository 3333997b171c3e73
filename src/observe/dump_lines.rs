//! Which lines of a text its dumps have already accounted for.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use crate::record::{DiagnosticCode, Dump};
use crate::transcript;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    /// A dump's reader understood the line, so its words are no sign of an unknown failure.
    Dump,
    /// It lies within a companion's output, whose reader passes over the lines that it does not know.
    Companion,
    Nobody,
}

pub struct DumpLines {
    /// The lines of each dump and companion, in order.
    ranges: Vec<(RangeInclusive<u32>, Owner)>,
    /// The lines that a reader had something to say about.
    remarked: FxHashMap<u32, Owner>,
}

impl DumpLines {
    pub fn of(dumps: &[Dump]) -> Self {
        use DiagnosticCode::*;
        let mut remarked = FxHashMap::default();
        for diagnostic in dumps.iter().flat_map(|dump| &dump.diagnostics) {
            match diagnostic.code {
                Missing | Elided | CutValue | Wrapped => {}
                ForeignLine | UnknownLabel | MalformedValue | Fragment => {
                    remarked.entry(diagnostic.line).or_insert(Owner::Nobody);
                }
                _ => drop(remarked.insert(diagnostic.line, Owner::Dump)),
            }
        }
        // A dump within one JSON string shares its line with whatever else the string holds.
        let owner = |dump: &Dump| if dump.is_companion() { Owner::Companion } else { Owner::Dump };
        let own = dumps.iter().filter(|it| it.first_line < it.last_line);
        let mut ranges: Vec<_> = own.map(|it| (it.first_line..=it.last_line, owner(it))).collect();
        ranges.sort_by_key(|(range, _)| *range.start());
        Self { ranges, remarked }
    }

    pub fn owner(&self, line: u32) -> Owner {
        let begun = &self.ranges[..self.ranges.partition_point(|(it, _)| *it.start() <= line)];
        let within = begun.last().filter(|(range, _)| range.contains(&line));
        let by_range = within.map_or(Owner::Nobody, |(_, owner)| *owner);
        self.remarked.get(&line).copied().unwrap_or(by_range)
    }

    /// The inner lines of each dump whose reader understood all of them. They are most of a
    /// fleet's text, and are not read a second time.
    pub fn understood(&self) -> Vec<Range<u32>> {
        /// A dump's first lines end a form's question and a container's command.
        const OPENING: u32 = 4;
        let mut remarked = Vec::from_iter(self.remarked.keys().copied());
        remarked.sort_unstable();
        let is_plain = |lines: &Range<u32>| {
            let next = remarked.get(remarked.partition_point(|line| *line < lines.start));
            !lines.is_empty() && next.is_none_or(|line| *line >= lines.end)
        };
        let dumps = self.ranges.iter().filter(|(_, owner)| *owner == Owner::Dump);
        dumps.map(|(lines, _)| lines.start() + OPENING..*lines.end()).filter(is_plain).collect()
    }

    /// Whether the text is sound dumps and blank lines alone.
    pub fn are_all_of(&self, text: &str) -> bool {
        let mut lines = transcript::physical_lines(text);
        self.remarked.is_empty()
            && lines
                .all(|line| self.owner(line.number) == Owner::Dump || line.text.trim().is_empty())
    }
}
