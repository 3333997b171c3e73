//! The library's functions: from a text in memory to dumps, findings and a report.

mod comparison;
mod diagnosis;

pub use comparison::{Comparison, ComparisonTable, compare};
pub use diagnosis::{CheckedMachine, Diagnosis, ReportedFinding, diagnose};

use crate::grammar::{self, ReadOptions};
use crate::read;
use crate::record::{Dump, LimitExceeded};

/// Finds the dumps in a text, which is UTF-8, or UTF-16 with a byte-order mark.
///
/// A text with no dump gives none, and a damaged dump gives what is certain of it, with
/// [diagnostics](Dump::diagnostics). Where lines carry a host's label, [`Dump::host`] has it. A
/// dump under a range of hosts is returned once for each, so memory grows with the range.
///
/// # Errors
///
/// Only when the text exceeds one of the limits that [`LimitExceeded`] lists.
pub fn parse(text: impl AsRef<[u8]>) -> Result<Vec<Dump>, LimitExceeded> {
    let mut all = Vec::new();
    read::for_each_host(text.as_ref(), |output| {
        let options = ReadOptions { keep_lines: false, expects_dump: output.expects_dump };
        let mut dumps = grammar::read(output.text, options)?;
        dumps.iter_mut().for_each(|dump| dump.renumber(|line| output.lines.physical(line)));
        dumps.retain(|dump| !dump.is_companion());
        for host in &output.hosts {
            all.extend(dumps.iter().map(|dump| Dump { host: host.clone(), ..dump.clone() }));
        }
        Ok(())
    })?;
    Ok(all)
}
