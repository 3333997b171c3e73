//! Which of a host's dumps bear on what it is now, so that the rest need not be read again.

use std::hash::{Hash, Hasher};

use jiff::{SignedDuration, Timestamp};

use crate::record::{DeviceKind, Dialect, Dump, Status, Tool, group_by};

/// Dumps this close in time describe the same state of a machine.
const SAME_STATE: SignedDuration = SignedDuration::from_hours(24);
/// The commands of one sweep write their files within this time.
const SAME_SWEEP: SignedDuration = SignedDuration::from_mins(10);
/// How many of a tool's newest failed or partial dumps are weighed against its last whole one.
const MOST_FLAWED: usize = 16;
/// How many of a tool's latest runs to search for a failure. Three covers a plain run, one under
/// sudo, and that again through grep.
const RECENT_RUNS: usize = 3;

/// What the database knows of a dump without parsing it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DumpSummary {
    pub tool: Option<Tool>,
    pub dialect: Option<Dialect>,
    pub status: Status,
    pub title: Option<String>,
    pub runtime_version: Option<String>,
    pub device_count: usize,
    pub gpu_count: usize,
    /// Which machine it is of if its text is a thread, from 0.
    pub machine: u32,
}

impl DumpSummary {
    pub fn of(dump: &Dump, machine: u32) -> Self {
        Self {
            machine,
            tool: dump.tool,
            dialect: dump.dialect,
            status: dump.status,
            title: dump.title.clone(),
            runtime_version: dump.runtime_version.clone(),
            device_count: dump.devices.len(),
            gpu_count: dump
                .devices
                .iter()
                .filter(|device| device.kind == Some(DeviceKind::Gpu))
                .count(),
        }
    }
}

/// Complete, and more than a list of names or versions.
pub fn is_whole(status: Status, dialect: Option<Dialect>) -> bool {
    status == Status::Complete && !matches!(dialect, Some(Dialect::List | Dialect::Version))
}

/// Whether `older` is recent enough to add devices to what `newer` shows.
pub fn is_same_state(older: Timestamp, newer: Timestamp) -> bool {
    newer.duration_since(older) <= SAME_STATE
}

/// Whether `older` may be of the sweep that gave `newer`.
pub fn is_same_sweep(older: Timestamp, newer: Timestamp) -> bool {
    newer.duration_since(older) <= SAME_SWEEP
}

/// The indices of the dumps that matter, among all of a host's in order of time.
pub fn relevant(dated: &[(Timestamp, &DumpSummary)]) -> Vec<usize> {
    let dumps: Vec<_> = dated.iter().map(|(_, dump)| *dump).collect();
    let newest = |holds: &dyn Fn(&DumpSummary) -> bool| dumps.iter().rposition(|dump| holds(dump));
    let mut indices = vec![
        dumps.len().checked_sub(1),
        newest(&|dump| dump.title.is_some()),
        newest(&|dump| dump.gpu_count > 0 && !dump.tool.is_some_and(Tool::is_companion)),
    ];
    indices.extend(newest_companions(dated).map(Some));
    for tool in Tool::all().filter(|tool| !tool.is_companion()).map(Some) {
        let whole = newest(&|dump| dump.tool == tool && is_whole(dump.status, dump.dialect));
        let since_whole = (whole.map_or(0, |index| index + 1)..dumps.len()).rev();
        let flawed = since_whole
            .filter(|&index| dumps[index].tool == tool && dumps[index].status != Status::Failed);
        indices.extend([whole, newest(&|dump| dump.tool == tool)]);
        // A good run need not clear the failure just before it, as when it was under sudo.
        let recent = (0..dumps.len()).rev().filter(|&index| dumps[index].tool == tool);
        indices.push(recent.take(RECENT_RUNS).find(|&index| dumps[index].status == Status::Failed));
        indices.extend(flawed.take(MOST_FLAWED).map(Some));
    }
    let mut indices: Vec<_> = indices.into_iter().flatten().collect();
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// For each companion's layouts and for its failures, the runs of the last sweep that had any.
fn newest_companions(dated: &[(Timestamp, &DumpSummary)]) -> impl Iterator<Item = usize> {
    let is_companion = |index: &usize| dated[*index].1.tool.is_some_and(Tool::is_companion);
    let by_layout = group_by((0..dated.len()).rev().filter(is_companion), |index| {
        let (_, dump) = dated[*index];
        (dump.tool, dump.dialect, dump.status == Status::Failed)
    });
    by_layout.into_iter().flat_map(move |indices| {
        let (newest, _) = dated[indices[0]];
        indices.into_iter().take_while(move |index| is_same_sweep(dated[*index].0, newest))
    })
}

/// Equal for two lists of dumps or logs that give the same machine, as when a sweep finds nothing
/// changed. Each comes as its time and what identifies its text.
pub fn fingerprint(texts: &[(Timestamp, impl Hash)]) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    let mut times: Vec<_> = texts.iter().map(|(at, _)| *at).collect();
    times.sort_unstable();
    for (at, text) in texts {
        // Building a machine compares times in these three ways and no other.
        let older = times.partition_point(|other| other < at);
        let other_sweeps = times.partition_point(|other| !is_same_sweep(*other, *at));
        let other_states = times.partition_point(|other| !is_same_state(*other, *at));
        (text, older, other_sweeps, other_states).hash(&mut hasher);
    }
    hasher.finish()
}
