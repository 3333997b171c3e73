//! Finds the tools that a host used to answer with, and that its newest sweep lacks.
//!
//! A tool that dies may print anything or nothing, so this goes by what is absent.

use super::seen::SeenText;
use crate::record::Tool;

#[derive(Default)]
pub struct Missed {
    pub tools: Vec<Tool>,
    /// The indices of the texts from which the same answer can be worked out again.
    pub grounds: Vec<usize>,
}

/// `texts` are the host's, oldest first.
pub fn missed_tools(texts: &[&SeenText]) -> Missed {
    let mut missed = Missed::default();
    for tool in Tool::all().filter(|tool| tool.spec().command.is_some()) {
        let mut answers = (0..texts.len()).rev().filter(|index| texts[*index].has_answer(tool));
        let Some(newest) = answers.next() else { continue };
        // The newest answer may have been ingested by hand, and then the one before is the sweep's.
        let other = answers.find(|index| texts[*index].series != texts[newest].series);
        let last_run = texts.iter().rposition(|text| text.has_run(tool)).unwrap_or(newest);
        let lacks_tool = |index: &usize| {
            let text = texts[*index];
            text.sighting.at > texts[last_run].sighting.at
                && text.dumps.iter().any(|(_, dump)| dump.tool.is_some())
                && other.into_iter().chain([newest]).any(|it| text.repeats_job_of(texts[it]))
        };
        let sweep = (last_run + 1..texts.len()).rfind(lacks_tool);
        missed.tools.extend(sweep.map(|_| tool));
        missed.grounds.extend([Some(newest), Some(last_run), other, sweep].into_iter().flatten());
    }
    missed
}
