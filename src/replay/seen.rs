//! One of a host's texts, and how it stands to the others.

use jiff::SignedDuration;

use super::series::Series;
use crate::machine::{DumpSummary, is_same_sweep};
use crate::record::{Dialect, Status, Tool};
use crate::store::Sighting;

/// A sweep that runs one tool on every host, and then the next tool, can take this long to come
/// back to a host.
pub const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(1);

/// A sighting, with what the database knows of its text without parsing it.
pub struct SeenText {
    pub sighting: Sighting,
    pub series: Series,
    /// The host's own dumps, each with its position among those of the text.
    pub dumps: Vec<(usize, DumpSummary)>,
    /// Orders texts that nothing else does, whichever was ingested first.
    pub hash: [u8; blake3::OUT_LEN],
}

impl SeenText {
    fn tools(&self) -> impl Iterator<Item = Option<Tool>> {
        self.dumps.iter().map(|(_, dump)| dump.tool)
    }

    /// Whether it has a run of the tool, good or failed. amd-smi prints its version even when it
    /// can do nothing else, so that is no run.
    pub fn has_run(&self, tool: Tool) -> bool {
        self.runs(tool).next().is_some()
    }

    pub fn has_answer(&self, tool: Tool) -> bool {
        self.runs(tool).any(|dump| dump.status != Status::Failed)
    }

    fn runs(&self, tool: Tool) -> impl Iterator<Item = &DumpSummary> {
        let dumps = self.dumps.iter().map(|(_, dump)| dump);
        dumps.filter(move |dump| dump.tool == Some(tool) && dump.dialect != Some(Dialect::Version))
    }

    /// Whether a collector put the host's label on each of its lines.
    pub fn is_labelled(&self) -> bool {
        self.sighting.lines.is_some()
    }

    fn shares_a_tool_with(&self, other: &Self) -> bool {
        self.tools().any(|tool| other.tools().any(|other| other == tool))
    }

    /// Whether it takes the place of an earlier text, as opposed to adding to it. A file of
    /// `amd-smi metric` adds to one of `amd-smi static`.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        let is_dump = |tool: &Option<Tool>| !tool.is_some_and(Tool::is_companion);
        let lists_again =
            self.tools().filter(is_dump).any(|tool| earlier.tools().any(|it| it == tool));
        let is_same_file = self.sighting.source == earlier.sighting.source;
        lists_again || is_same_file && (!self.series.is_stdin() || self.shares_a_tool_with(earlier))
    }

    /// Whether it comes from a later run of the job that gave an earlier text, and so should hold
    /// the same tools.
    pub fn repeats_job_of(&self, earlier: &Self) -> bool {
        let (at, then) = (self.sighting.at, earlier.sighting.at);
        let is_same_kind =
            self.series.file == earlier.series.file && self.is_labelled() == earlier.is_labelled();
        if is_same_kind {
            // People pipe one tool at a time, so standard input says nothing of the other tools.
            self.shares_a_tool_with(earlier) || !self.series.is_stdin() && !is_same_sweep(then, at)
        } else {
            self.series.shares_folders_with(&earlier.series)
                && at.duration_since(then) > LONGEST_PAUSE
                && self.sighting.at.strftime("%F").to_string() != then.strftime("%F").to_string()
        }
    }
}

/// Those of a text's dumps that are the sighted host's, each with its position.
pub fn own_dumps<'a>(
    sighting: &Sighting,
    all: &'a [DumpSummary],
) -> impl Iterator<Item = (usize, &'a DumpSummary)> {
    // Later parsers may find fewer machines in a thread, and a host must keep some dump.
    let machine = sighting.machine.filter(|own| all.iter().any(|dump| dump.machine == *own));
    let is_log = sighting.is_log;
    all.iter().enumerate().filter(move |(_, dump)| {
        machine.is_none_or(|own| dump.machine == own) && !(is_log && dump.tool.is_none())
    })
}
