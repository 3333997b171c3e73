//! The lines that `check` and `report` quote, which take parsing the originals again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::session::Session;
use crate::check::{self, Evidence, Verdict};
use crate::select::Group;

/// The machines whose evidence is shown: all that have findings, or the first of each folded one.
pub fn witnesses(verdicts: &[Arc<Verdict>], is_unfolded: bool) -> Vec<usize> {
    let folded = check::fold_findings(verdicts);
    let places = folded
        .iter()
        .flat_map(|folded| &folded.machines[..if is_unfolded { folded.machines.len() } else { 1 }]);
    places.copied().collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn gather_evidence(
    session: &Session,
    group: &Group,
    verdicts: &[Arc<Verdict>],
    places: &[usize],
) -> Result<BTreeMap<usize, Vec<Vec<Evidence>>>> {
    let evidence = session.selector.map_sources(group, places, |place, sources| {
        let findings = verdicts[place].findings.iter();
        (place, findings.map(|finding| check::evidence(finding, &sources)).collect())
    })?;
    Ok(evidence.into_iter().collect())
}
