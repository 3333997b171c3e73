//! How each tool last fared on a machine.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::dated::DatedDump;
use super::relevance::{is_same_state, is_whole};
use crate::record::{
    Basis, Diagnostic, DiagnosticCode, Dialect, Dump, Event, EventKind, Lookup, Status, Tool, key,
};

/// Past this many, a run keeps only the complaints of a kind that it does not have yet.
const MOST_COMPLAINTS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Run {
    /// `None` when the host did not answer.
    pub tool: Option<Tool>,
    /// Of the newest dump.
    pub status: Status,
    /// Whether the dump that describes the machine is complete, and more than a list of names.
    pub is_whole: bool,
    pub dialect: Option<Dialect>,
    pub complaints: Vec<(DiagnosticCode, String)>,
    pub platforms: Vec<PlatformSummary>,
    /// The GPUs that this tool itself printed, whatever the others show.
    pub gpu_count: usize,
    /// The newest dump has its beginning and not its end, as when the tool hangs and is killed.
    pub is_cut_off: bool,
    /// The tool last printed counts of memory errors over a day before the host's newest dump, as
    /// when amd-smi has begun to hang or has dropped out of the sweep.
    pub has_old_error_counts: bool,
    /// The host used to answer with this tool, and its newest sweep has nothing of it.
    pub is_missed: bool,
    /// Set if `complaints` holds those of a failed run that came before this one in its text.
    pub earlier_failure: Option<EarlierFailure>,
}

/// Why a good run does not clear the failure before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum EarlierFailure {
    /// Only the good run was under sudo.
    WorksAsRoot,
    /// Nothing shows that the two were run in the same way.
    Unexplained,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PlatformSummary {
    pub name: String,
    pub version: Option<String>,
    pub device_count: Option<u64>,
}

/// Each tool's newest dump, as far as it counts for the host's status. `bases` are the dumps that
/// describe the machine.
pub(super) fn newest_runs<'a>(all: &[DatedDump<'a>], bases: &[DatedDump]) -> Vec<DatedDump<'a>> {
    // amd-smi prints its version even when it cannot reach a GPU.
    let newest = Tool::all().filter_map(|tool| {
        let runs = all.iter().filter(|dated| dated.dump.tool == Some(tool));
        // An issue form asks for `/opt/rocm/bin/rocminfo`, which a distribution keeps elsewhere.
        let is_elsewhere = |run: &DatedDump| {
            is_not_found(run) && runs.clone().any(|it| it.at == run.at && !is_not_found(it))
        };
        runs.clone()
            .filter(|run| !is_elsewhere(run))
            .max_by_key(|dated| dated.dump.dialect != Some(Dialect::Version))
    });
    let counts = |dated: &&DatedDump| {
        if dated.dump.is_companion() {
            return companion_counts(dated, all);
        }
        // A workstation that answers with nvidia-smi and has never had ROCm lacks nothing.
        let lists_gpus =
            |run: &DatedDump| run.dump.tool != Some(Tool::Lspci) && !run.dump.devices.is_empty();
        !is_not_found(dated)
            || bases.is_empty() && !all.iter().any(lists_gpus)
            || bases.iter().any(|basis| basis.dump.tool == dated.dump.tool)
    };
    let unanswered = all.last().filter(|dated| dated.dump.tool.is_none());
    newest.filter(counts).chain(unanswered).copied().collect()
}

fn is_not_found(run: &DatedDump) -> bool {
    run.dump.diagnostics.iter().any(|found| found.code == DiagnosticCode::CommandNotFound)
}

/// A sweep runs every tool on every host, so a companion's failure says something only where the
/// tool has worked, or where there is nothing else to go by.
fn companion_counts(newest: &DatedDump, all: &[DatedDump]) -> bool {
    let has_worked =
        |run: &DatedDump| run.dump.tool == newest.dump.tool && !run.dump.devices.is_empty();
    let says_nothing = |run: &DatedDump| run.dump.is_companion() && run.dump.devices.is_empty();
    newest.dump.status != Status::Failed
        || all.iter().any(has_worked)
        || all.iter().all(says_nothing)
}

/// The companions' newest runs that could not reach a driver, and do not count as failures.
pub(super) fn without_driver<'a>(
    all: &[DatedDump<'a>],
    newest: &[DatedDump],
) -> Vec<DatedDump<'a>> {
    let uncounted = Tool::all().filter(|tool| newest.iter().all(|it| it.dump.tool != Some(*tool)));
    let last_failure = |tool| {
        all.iter().rfind(|run| {
            run.dump.tool == Some(tool)
                && run.dump.diagnostics.iter().any(|found| found.code == DiagnosticCode::SmiFailed)
                && all.iter().all(|other| is_same_state(run.at, other.at))
        })
    };
    uncounted.filter_map(last_failure).copied().collect()
}

/// The worst of the runs. A companion is mostly pasted in part, which takes nothing from a dump.
pub(super) fn status(runs: &[Run]) -> Status {
    let is_companion = |run: &&Run| run.tool.is_some_and(Tool::is_companion);
    let has_dump = !runs.iter().all(|run| is_companion(&run));
    let counts = |run: &&Run| !has_dump || !is_companion(run) || run.status == Status::Failed;
    runs.iter().filter(counts).map(|run| run.status).max().unwrap_or(Status::Partial)
}

/// The tool's failed run just before `newest` in the same text, unless that explains it away.
pub(super) fn standing_failure<'a>(
    newest: DatedDump,
    all: &[DatedDump<'a>],
    observations: &[(Timestamp, &Event)],
) -> Option<(DatedDump<'a>, EarlierFailure)> {
    let good = newest.dump;
    let failed =
        *all.iter().rfind(|it| it.dump.tool == good.tool && it.dump.status == Status::Failed)?;
    let has = |code| failed.dump.diagnostics.iter().any(|found| found.code == code);
    let is_same_text = failed.at == newest.at && failed.dump.last_line < good.first_line;
    // A tool that was not found was then installed, or run by its full path.
    let was_not_there = has(DiagnosticCode::CommandNotFound) || has(DiagnosticCode::LibraryMissing);
    if good.status == Status::Failed || good.is_companion() || !is_same_text || was_not_there {
        return None;
    }
    let is_root = |dump: &Dump| dump.command.as_ref().is_some_and(|it| it.starts_with("sudo "));
    if is_root(good) && !is_root(failed.dump) && !has(DiagnosticCode::ModuleNotLoaded) {
        return Some((failed, EarlierFailure::WorksAsRoot));
    }
    let mut around = observations.iter().filter(|(at, _)| *at == newest.at).map(|(_, found)| found);
    let stands = match failed.dump.command.as_ref().zip(good.command.as_ref()) {
        Some((one, other)) => one != other || around.any(|it| it.kind == EventKind::ContainerRun),
        // If either command is unknown, keep the earlier failure only if it failed to open /dev/kfd
        // or the text has human-written facts, such as an issue form.
        None => has(DiagnosticCode::KfdOpenFailed) || around.any(|it| it.basis == Basis::Stated),
    };
    stands.then_some((failed, EarlierFailure::Unexplained))
}

/// Whether the tool itself stopped part-way. False if the dump looks hand-edited: it has `...`,
/// lacks its header, or follows the full dump in the same text.
fn is_cut_off(newest: DatedDump, basis: Option<&DatedDump>) -> bool {
    let dump = newest.dump;
    let is_edit = |found: &Diagnostic| match found.code {
        DiagnosticCode::Elided | DiagnosticCode::Fragment | DiagnosticCode::Wrapped => true,
        DiagnosticCode::Missing => {
            found.line == dump.first_line && found.message.contains("header")
        }
        _ => false,
    };
    let is_quote =
        basis.is_some_and(|whole| whole.at == newest.at && whole.dump.last_line < dump.first_line);
    dump.status == Status::Partial
        // Of the companions, only nvidia-smi says how many cards it is going to list.
        && (!dump.is_companion() || dump.tool == Some(Tool::NvidiaSmi))
        && !dump.diagnostics.iter().any(is_edit)
        && !is_quote
}

fn has_old_error_counts(tool: Option<Tool>, in_use: &[DatedDump]) -> bool {
    let has_counts = |dated: &&DatedDump| {
        let mut devices = dated.dump.devices.iter();
        dated.dump.tool == tool && devices.any(|device| device.fields.has(key::ECC_UNCORRECTABLE))
    };
    let counted = in_use.iter().filter(has_counts).map(|dated| dated.at).max();
    let newest = in_use.iter().map(|dated| dated.at).max();
    counted.zip(newest).is_some_and(|(counted, newest)| !is_same_state(counted, newest))
}

impl Run {
    /// Whether the host itself printed something, if only that the command crashed.
    pub fn is_answer(&self) -> bool {
        use DiagnosticCode::{NoDump, TimedOut, Unreachable};
        let is_own =
            |(code, _): &(DiagnosticCode, _)| !matches!(code, Unreachable | TimedOut | NoDump);
        self.tool.is_some() || self.complaints.iter().any(is_own)
    }

    /// Why it failed, or the run before it did, in the words of the tool or the shell.
    pub fn failure(&self) -> Option<&str> {
        let has_failed = self.status == Status::Failed || self.earlier_failure.is_some();
        let mut messages = self.complaints.iter().map(|(_, message)| message.as_str());
        let first = messages.clone().next();
        // A failed call's first line gives a place in the source, and its second the cause.
        let cause = messages.find(|message| !message.starts_with("hsa api call failure at:"));
        cause.or(first).filter(|_| has_failed)
    }

    pub(super) fn of(
        newest: DatedDump,
        bases: &[DatedDump],
        earlier: Option<(DatedDump, EarlierFailure)>,
    ) -> Self {
        let of_tool = bases.iter().filter(|basis| {
            basis.dump.tool == newest.dump.tool && newest.dump.status != Status::Failed
        });
        let basis = of_tool.min_by_key(|basis| !is_whole(basis.dump.status, basis.dump.dialect));
        let dump = basis.map_or(newest.dump, |basis| basis.dump);
        let mut complaints = Vec::new();
        let earlier_diagnostics = earlier.iter().flat_map(|(failed, _)| &failed.dump.diagnostics);
        // An older, fuller dump may describe the machine, and says nothing of how this run ended.
        let is_ending = |found: &&Diagnostic| {
            matches!(
                found.code,
                DiagnosticCode::Crashed | DiagnosticCode::Interrupted | DiagnosticCode::TimedOut
            )
        };
        for diagnostic in dump
            .diagnostics
            .iter()
            .chain(newest.dump.diagnostics.iter().filter(is_ending))
            .chain(earlier_diagnostics)
            .filter(|found| found.code.is_about_machine())
        {
            let complaint = (diagnostic.code, diagnostic.message.clone());
            let is_new_kind = complaints.iter().all(|(code, _)| *code != diagnostic.code);
            if is_new_kind || complaints.len() < MOST_COMPLAINTS && !complaints.contains(&complaint)
            {
                complaints.push(complaint);
            }
        }
        let platforms = dump.platforms.iter().map(|platform| PlatformSummary {
            name: platform.name.clone().unwrap_or_default(),
            version: platform.fields.text(key::CL_PLATFORM_VERSION).map(str::to_owned),
            device_count: platform.device_count,
        });
        Self {
            tool: dump.tool,
            status: newest.dump.status,
            is_whole: is_whole(dump.status, dump.dialect),
            dialect: dump.dialect,
            complaints,
            platforms: platforms.collect(),
            gpu_count: super::DumpSummary::of(dump, 0).gpu_count,
            is_cut_off: is_cut_off(newest, basis),
            has_old_error_counts: has_old_error_counts(newest.dump.tool, bases),
            is_missed: false,
            earlier_failure: earlier.map(|(_, why)| why),
        }
    }
}
