//! What a run read.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sighted::Sighted;
use crate::input::Problem;
use crate::machine::DumpSummary;
use crate::record::{Status, Tool};
use crate::store::Store;

/// Dumps are counted once for each host that has them.
#[derive(Debug, Default)]
pub struct Tally {
    pub new: usize,
    pub unchanged: usize,
    pub partial: usize,
    pub failed: usize,
    /// Texts that were kept for their observations alone.
    pub logs: usize,
    pub hosts: FxHashSet<String>,
    pub problems: Vec<Problem>,
    /// In a dry run, each text with the hosts that it would be kept for.
    pub sightings: Vec<Sighted>,
    /// By host, the tools of the failed dumps.
    failures: FxHashMap<String, Vec<Tool>>,
}

impl Tally {
    pub(super) fn count(&mut self, host: &str, dumps: &[&DumpSummary], is_repeat: bool) {
        *(if is_repeat { &mut self.unchanged } else { &mut self.new }) += dumps.len();
        self.logs += usize::from(dumps.is_empty());
        for dump in dumps {
            self.partial += usize::from(dump.status == Status::Partial);
            self.failed += usize::from(dump.status == Status::Failed);
            if let (Status::Failed, Some(tool)) = (dump.status, dump.tool) {
                self.failures.entry(host.to_owned()).or_default().push(tool);
            }
        }
        self.hosts.insert(host.to_owned());
    }

    /// A sweep runs every tool on every host. One that a host never had has not failed there.
    pub(super) fn discount_absent_tools(&mut self, store: &Store) -> Result<()> {
        if self.failures.is_empty() {
            return Ok(());
        }
        store.machines(|host, configuration| {
            let is_absent =
                |tool: &&Tool| configuration.runs.iter().all(|run| run.tool != Some(**tool));
            self.failed -= self.failures.get(host).into_iter().flatten().filter(is_absent).count();
            false
        })?;
        Ok(())
    }
}
