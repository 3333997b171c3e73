//! The way from machines back to their texts, and the lines that findings quote from those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use crate::check::{self, Evidence, Verdict};
use crate::machine::Sources;

/// The texts that some machines were built from, wherever they are kept.
pub trait Originals {
    /// Calls `work` with each of these indices and that machine's sources. A fleet's sources do
    /// not fit in memory together, so only what `work` returns is kept.
    fn map_sources<T: Send>(
        &self,
        indices: &[usize],
        work: impl Fn(usize, &Sources) -> T + Sync,
    ) -> Result<Vec<T>>;
}

impl Originals for Vec<Sources> {
    fn map_sources<T: Send>(
        &self,
        indices: &[usize],
        work: impl Fn(usize, &Sources) -> T + Sync,
    ) -> Result<Vec<T>> {
        Ok(indices.iter().map(|&index| work(index, &self[index])).collect())
    }
}

/// By a machine's index, the lines that each of its findings quotes.
pub type EvidenceByMachine = BTreeMap<usize, Vec<Vec<Evidence>>>;

/// Which machines' lines are shown.
#[derive(Clone, Copy)]
pub enum Quoting {
    /// Every machine that has a finding, as JSON and CSV list them.
    EveryMachine,
    /// Of the machines that share a finding only the first, for at most this many findings.
    FirstMachine { findings: usize },
    /// At most this many machines, those with the most severe findings.
    WorstMachines(usize),
}

impl Quoting {
    /// Their indices, beginning with those of the most severe finding.
    pub(super) fn machines(self, verdicts: &[Arc<Verdict>]) -> Vec<usize> {
        let (findings, machines, in_all) = match self {
            Self::EveryMachine => (usize::MAX, usize::MAX, usize::MAX),
            Self::FirstMachine { findings } => (findings, 1, usize::MAX),
            Self::WorstMachines(most) => (usize::MAX, usize::MAX, most),
        };
        let folded = check::fold_findings(verdicts).into_iter().take(findings);
        let indices = folded.flat_map(|folded| folded.machines.into_iter().take(machines));
        let mut seen = BTreeSet::new();
        indices.filter(|index| seen.insert(*index)).take(in_all).collect()
    }
}

/// Line numbers are not stored, so this parses the quoted machines' texts again.
pub fn gather_evidence(
    originals: &impl Originals,
    verdicts: &[Arc<Verdict>],
    quoting: Quoting,
) -> Result<EvidenceByMachine> {
    let evidence = originals.map_sources(&quoting.machines(verdicts), |index, sources| {
        let findings = verdicts[index].findings.iter();
        (index, findings.map(|finding| check::evidence(finding, sources)).collect())
    })?;
    Ok(evidence.into_iter().collect())
}
