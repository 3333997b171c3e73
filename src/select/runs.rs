//! The runs of one tool within a file, each as a machine of its own.

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Group, Selector};
use crate::machine::{self, Machine};
use crate::record::group_by;
use crate::replay::Texts;

impl Selector {
    /// The runs of each tool that the group's first machine ran more than once, oldest first.
    /// Each is named for where it stands: `rocminfo, line 12`.
    pub fn repeated_runs(&self, group: &Group) -> Result<Vec<Machine>> {
        let name = &group.machines[0].host;
        let store = self.store_of(&group.storage[0])?.context("the host has no dump")?;
        let sightings = store.sightings(store.host(name)?, Timestamp::MIN)?;
        let (mut texts, mut runs) = (Texts::default(), Vec::new());
        for sighting in &sightings {
            texts.fetch(store, sighting.original)?;
            for dump in texts.read(sighting, false)?.dumps_of(sighting.machine) {
                let Some(tool) = dump.tool.filter(|tool| !tool.is_companion()) else { continue };
                let name = match sightings.len() {
                    1 => format!("{tool}, line {}", dump.first_line),
                    _ => format!("{}:{}", sighting.source, dump.first_line),
                };
                runs.push((tool, machine::build(&name, &[(sighting.at, dump)], &[]).machine));
            }
        }
        let by_tool = group_by(runs, |(tool, _)| *tool).into_iter();
        Ok(by_tool.filter(|runs| runs.len() > 1).flatten().map(|(_, run)| run).collect())
    }
}
