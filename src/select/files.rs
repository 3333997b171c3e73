//! Machines from files.
//!
//! One text goes to the same function as a text that is given to the library. Anything more goes
//! through a database in memory, so that a folder gives the same answers whether or not it has
//! been ingested.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::OnceLock;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{Group, Selector, Storage, Subjects};
use crate::check;
use crate::ingest::{self, Naming, Purpose, Request};
use crate::input::{Item, Problem};
use crate::machine::{Machine, Sources};
use crate::read;
use crate::replay;
use crate::store::Store;
use crate::transcript::Owner;

impl Selector {
    pub(super) fn files(
        &self,
        paths: &[PathBuf],
        naming: &Naming,
        subjects: Subjects,
    ) -> Result<Group> {
        let (database, tags, purpose) = (&*self.database, BTreeMap::new(), Purpose::Answer);
        let (only_text, now) = (OnceLock::new(), self.clock.now);
        let take =
            |item: &Item| read_alone(item, naming, now).is_some_and(|it| only_text.set(it).is_ok());
        let takes_only_item = (!self.keeps_texts.get()).then_some(&take as _);
        let request = Request { paths, database, naming, tags, purpose, takes_only_item };
        let (tally, store) = ingest::ingest(&request, None, replay::in_memory, |_| ())?;
        if let Some(sources) = only_text.into_inner() {
            let machines = sources.iter().map(|it| it.built.machine.clone()).collect();
            return Ok(Group::new(machines, &Storage::Text(sources.into())));
        }
        let (store, mut problems) = (store.map_or_else(replay::in_memory, Ok)?, tally.problems);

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

/// The machines of a text that labels no hosts, if it has any.
fn read_alone(item: &Item, naming: &Naming, now: Timestamp) -> Option<Vec<Sources>> {
    let Item::Text(origin, bytes) = item else { return None };
    let name = naming
        .hosts(origin, &Owner::Unlabelled)
        .0
        .pop()
        .unwrap_or_else(|| ingest::UNNAMED.to_owned());
    let (at, _) = naming.time(origin, now);
    let machines = check::subjects(read::machines_in(bytes, &origin.source, &name, at).ok()?);
    let is_own = |it: &Sources| {
        it.built.machine.host == name
            || it.built.machine.host.starts_with(&format!("{name}/machine-"))
    };
    (!machines.is_empty() && machines.iter().all(is_own)).then_some(machines)
}

fn without_dump(store: &Store, machine: &Machine) -> Result<Vec<Problem>> {
    let host = store.host(&machine.host)?;
    let mut sightings = store.sightings(host, Timestamp::MIN)?;
    // A stream that labels hosts has other lines too, and is not skipped for those.
    let is_all = store.hosts()?.len() == 1;
    sightings.retain(|sighting| sighting.lines.is_none() || is_all);
    Ok(sightings.iter().map(|seen| Problem::skipped(&seen.source, ingest::NO_DUMP)).collect())
}
