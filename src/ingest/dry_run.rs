//! Works out what `ingest` would store, and stores nothing.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::gather::{HostText, Outcome, Sighted, gather_with_progress};
use super::naming::{Collisions, Naming};
use crate::input::Problem;

pub fn dry_run(
    database: &Path,
    paths: &[PathBuf],
    naming: &Naming,
    mut progress: impl FnMut(u64),
) -> (Vec<Sighted>, Vec<Problem>) {
    let (mut sightings, mut problems) = (Vec::new(), Vec::new());
    let mut collisions = Collisions::default();
    let prepare = |entry: HostText| {
        let tools: Vec<_> = entry.dumps(false)?.iter().map(|dump| dump.tool).collect();
        if tools.is_empty() {
            return Ok(None);
        }
        entry.sighted.storable_rule()?;
        Ok(Some((Sighted { lines: None, ..entry.sighted }, tools)))
    };
    gather_with_progress(paths, Some(database), naming, prepare, &mut |batch, done| {
        for outcome in batch {
            match outcome {
                Outcome::Problem(problem) => problems.push(problem),
                Outcome::Entry((sighted, tools)) => match collisions.admit(&sighted, &tools) {
                    Ok(()) => sightings.push(sighted),
                    Err(reason) => problems.push(Problem::refused(&sighted.source, reason)),
                },
            }
        }
        progress(done);
        ControlFlow::Continue(())
    });
    (sightings, problems)
}
