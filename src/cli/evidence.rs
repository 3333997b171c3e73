//! Gives the core the selected machines' texts, from their files or from the database.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use crate::check::{self, Clue, Evidence, Verdict};
use crate::machine::Sources;
use crate::render::Format;
use crate::render::report::{Originals, Quoting, gather_evidence};
use crate::select::{Group, Selector};

pub struct GroupOriginals<'a> {
    pub selector: &'a Selector,
    pub group: &'a Group,
}

impl Originals for GroupOriginals<'_> {
    fn map_sources<T: Send>(
        &self,
        indices: &[usize],
        work: impl Fn(usize, &Sources) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.selector.map_sources(self.group, indices, work)
    }
}

/// The lines that a list of findings quotes in this format.
pub fn evidence_for(
    selector: &Selector,
    group: &Group,
    verdicts: &[Arc<Verdict>],
    format: Format,
) -> Result<BTreeMap<usize, Vec<Vec<Evidence>>>> {
    let group_is_stored = group.is_stored();
    let quoting = match format {
        Format::Json | Format::Csv => Quoting::EveryMachine,
        Format::Table | Format::Md => Quoting::FirstMachine { findings: usize::MAX },
        Format::Hostlist => Quoting::FirstMachine { findings: 0 },
    };
    // An event has its own line, so a verdict that rests only on events needs no text to be read.
    let is_located = |clue: &Clue| matches!(clue, Clue::Event(event) if event.source.is_some());
    let needs_texts = |verdict: &Verdict| {
        !group_is_stored
            || !verdict.findings.iter().flat_map(|finding| &finding.clues).all(is_located)
    };
    let nothing = Arc::new(Verdict::default());
    let others: Vec<_> =
        verdicts.iter().map(|it| if needs_texts(it) { it } else { &nothing }.clone()).collect();
    let mut evidence = gather_evidence(&GroupOriginals { selector, group }, &others, quoting)?;
    let no_texts = Sources::new("", Vec::new(), Vec::new());
    for (index, verdict) in
        verdicts.iter().enumerate().filter(|(_, it)| !it.findings.is_empty() && !needs_texts(it))
    {
        evidence.insert(
            index,
            verdict.findings.iter().map(|it| check::evidence(it, &no_texts)).collect(),
        );
    }
    Ok(evidence)
}
