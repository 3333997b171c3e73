//! Machines straight from files, with no database.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::Timestamp;
use rayon::prelude::*;

use super::{Group, Selector, Storage};
use crate::ingest::{self, Collisions, HostText, Naming, Original, Outcome, Text, Timeline};
use crate::input::Problem;
use crate::machine::{self, Configurations, DumpSummary};
use crate::record::hostlist;

/// The name of a machine that arrives on standard input with no label.
const UNNAMED: &str = "stdin";

impl Selector {
    pub(super) fn files(&self, paths: &[PathBuf], naming: &Naming) -> Result<Group> {
        let (mut originals, mut problems) = (Vec::new(), Vec::new());
        let mut collisions = Collisions::default();
        ingest::gather(paths, Some(&self.database), naming, read, |batch| {
            for outcome in batch {
                match outcome {
                    Outcome::Problem(problem) => problems.push(problem),
                    Outcome::Entry((sighted, original)) => {
                        match collisions.admit(
                            &sighted,
                            &original.dumps.iter().map(|dump| dump.tool).collect::<Vec<_>>(),
                        ) {
                            Err(reason) => problems.push(Problem::refused(&sighted.source, reason)),
                            Ok(()) if sighted.hosts.is_empty() => {
                                originals.push((UNNAMED.to_owned(), original))
                            }
                            Ok(()) => originals.extend(
                                sighted.hosts.into_iter().map(|host| (host, original.clone())),
                            ),
                        }
                    }
                }
            }
            ControlFlow::Continue(())
        });
        let name = paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
        if let ([only], []) = (&problems[..], &originals[..]) {
            bail!("{}: {}", only.source, only.reason);
        }
        let is_named = |problem: &Problem| {
            paths.iter().any(|path| path.as_os_str() == problem.source.as_str())
        };
        for problem in problems {
            if problem.is_refusal {
                self.refusals.borrow_mut().push(problem);
            } else if is_named(&problem) {
                self.note(format!("skipped {}: {}", problem.source, problem.reason));
            }
        }
        if originals.is_empty() {
            bail!("{name}: no dump found");
        }
        let timeline = |sightings: Vec<(String, Original)>| {
            Timeline::new(
                sightings[0].0.clone(),
                sightings.into_iter().map(|(_, original)| original).collect(),
            )
        };
        let mut timelines: Vec<_> = machine::group_by(originals, |(host, _)| host.clone())
            .into_iter()
            .map(timeline)
            .collect();
        timelines.sort_by(|a, b| hostlist::natural(&a.host, &b.host));
        let configurations = Configurations::default();
        let build =
            |timeline: &Timeline| Ok(configurations.share(timeline.machine(Timestamp::MAX)?));
        let machines = match &timelines[..] {
            [only] => vec![build(only)?],
            all => all.par_iter().map(build).collect::<Result<_>>()?,
        };
        Ok(Group { machines, storage: timelines.into_iter().map(Storage::Files).collect() })
    }
}

/// Keeps the text and not its dumps, which take more room and lack their lines.
fn read(entry: HostText) -> Result<Option<(ingest::Sighted, Original)>> {
    let dumps: Arc<[_]> = entry.dumps(false)?.iter().map(DumpSummary::of).collect();
    if dumps.is_empty() {
        return Ok(None);
    }
    let HostText { sighted, bytes, .. } = entry;
    let original = Original {
        hash: blake3::hash(bytes),
        at: sighted.at,
        modified: sighted.modified,
        source: sighted.source.clone(),
        lines: sighted.packed_lines()?,
        dumps,
        text: Text::Plain(bytes.into()),
    };
    Ok(Some((sighted, original)))
}
