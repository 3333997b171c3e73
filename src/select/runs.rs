//! The runs of one tool within a file, each as a machine of its own.

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Group, Selector};
use crate::machine::{self, Machine};
use crate::record::{Dump, group_by};
use crate::replay::Texts;

impl Selector {
    /// The runs of each tool that the group's first machine ran more than once, oldest first.
    /// Each is named for where it stands: `rocminfo, line 12`.
    pub fn repeated_runs(&self, group: &Group) -> Result<Vec<Machine>> {
        let name = &group.machines[0].host;
        let mut runs = Vec::new();
        let mut add = |at, dump: &Dump, source: Option<&str>| {
            let Some(tool) = dump.tool.filter(|tool| !tool.is_companion()) else { return };
            let line = dump.first_line;
            let name = source.map_or(format!("{tool}, line {line}"), |it| format!("{it}:{line}"));
            runs.push((tool, machine::build(&name, &[(at, dump)], &[]).machine));
        };
        if let Some(sources) = group.text_sources(0) {
            sources.dumps.iter().for_each(|(at, dump)| add(*at, dump, None));
        } else {
            let store = self.store_of(&group.storage[0])?.context("the host has no dump")?;
            let sightings = store.sightings(store.host(name)?, Timestamp::MIN)?;
            let mut texts = Texts::default();
            for sighting in &sightings {
                texts.fetch(store, sighting.original)?;
                let source = Some(&*sighting.source).filter(|_| sightings.len() > 1);
                let contents = texts.read(sighting, false)?;
                contents.dumps_of(sighting.machine).for_each(|dump| add(sighting.at, dump, source));
            }
        }
        let by_tool = group_by(runs, |(tool, _)| *tool).into_iter();
        Ok(by_tool.filter(|runs| runs.len() > 1).flatten().map(|(_, run)| run).collect())
    }
}
