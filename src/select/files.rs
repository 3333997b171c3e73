//! Machines from files. They go through a database in memory, so that a file gives the same
//! answers whether or not it has been ingested.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use super::{Group, Selector, Storage, Subjects};
use crate::check;
use crate::ingest::{self, Naming, Purpose, Request};
use crate::input::Problem;
use crate::machine::Machine;
use crate::replay;
use crate::store::Store;

impl Selector {
    pub(super) fn files(
        &self,
        paths: &[PathBuf],
        naming: &Naming,
        subjects: Subjects,
    ) -> Result<Group> {
        let (database, tags, purpose) = (&*self.database, BTreeMap::new(), Purpose::Answer);
        let request = Request { paths, database, naming, tags, purpose };
        let (tally, store) =
            ingest::ingest(&request, Some(replay::in_memory()?), replay::in_memory, |_| ())?;
        let (store, mut problems) = (store.context("no dump found")?, tally.problems);

        let is_wanted = |machine: &Machine| {
            let is_described =
                !machine.configuration.runs.is_empty() || machine.reports_a_problem();
            is_described || subjects == Subjects::Judged && check::is_subject(machine)
        };
        let (machines, left_out): (Vec<_>, Vec<_>) =
            store.machines(|_, _| true)?.into_iter().partition(is_wanted);
        for machine in left_out {
            problems.extend(without_dump(&store, &machine)?);
        }
        if let ([only], []) = (&problems[..], &machines[..]) {
            bail!("{}: {}", only.source, only.reason);
        }
        for problem in problems {
            if problem.is_refusal {
                self.refusals.borrow_mut().push(problem);
            } else if paths.iter().any(|path| path.as_os_str() == problem.source.as_str()) {
                self.note(format!("skipped {}: {}", problem.source, problem.reason));
            }
        }
        if machines.is_empty() {
            let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            bail!("{}: no dump found", names.join(", "));
        }
        Ok(Group::new(machines, &Storage::Files(Rc::new(store))))
    }
}

fn without_dump(store: &Store, machine: &Machine) -> Result<Vec<Problem>> {
    let host = store.host(&machine.host)?;
    let mut sightings = store.sightings(host, Timestamp::MIN)?;
    // A stream that labels hosts has other lines too, and is not skipped for those.
    let is_all = store.hosts()?.len() == 1;
    sightings.retain(|sighting| sighting.lines.is_none() || is_all);
    Ok(sightings.iter().map(|seen| Problem::skipped(&seen.source, ingest::NO_DUMP)).collect())
}
