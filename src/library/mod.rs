//! The library's functions: from a text in memory to dumps, findings and a report.

mod diagnosis;

pub use diagnosis::{CheckedMachine, Diagnosis, ReportedFinding, diagnose};

use crate::grammar::{self, ReadOptions};
use crate::record::{Dump, LimitExceeded, limits};
use crate::transcript::{self, LineMap, Owner, Transcript};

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
    split_by_host(text.as_ref(), |output| {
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

/// The lines that one host printed, or several hosts alike.
struct HostOutput<'a> {
    /// A single `None` for lines without a label.
    hosts: Vec<Option<String>>,
    text: &'a Transcript<'a>,
    /// Where its lines stand in the whole text.
    lines: LineMap,
    expects_dump: bool,
}

fn split_by_host(
    bytes: &[u8],
    mut visit: impl FnMut(HostOutput) -> Result<(), LimitExceeded>,
) -> Result<(), LimitExceeded> {
    if bytes.len() as u64 > limits::TEXT_BYTES {
        return Err(LimitExceeded::Text);
    }
    let text = transcript::decode(bytes);
    let text = Transcript::new(&text);
    let Some(sections) = transcript::split(&text)? else {
        let lines = LineMap::default();
        return visit(HostOutput { hosts: vec![None], text: &text, lines, expects_dump: false });
    };
    sections.into_iter().try_for_each(|section| {
        let (own, lines) = section.extract(text.whole());
        let hosts = match section.owner {
            Owner::Hosts(hosts) => hosts.into_iter().map(Some).collect(),
            Owner::Task(task) => vec![Some(task)],
            Owner::Unlabelled => vec![None],
        };
        visit(HostOutput {
            hosts,
            text: &Transcript::new(&own),
            lines,
            expects_dump: section.expects_dump,
        })
    })
}
