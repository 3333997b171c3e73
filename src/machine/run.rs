//! How each tool last fared on a machine.

use serde::{Deserialize, Serialize};

use super::dated::DatedDump;
use super::relevance::is_whole;
use crate::record::{DiagnosticCode, Dialect, Lookup, Status, Tool, key};

/// More would only repeat these.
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
    let newest =
        Tool::all().filter_map(|tool| all.iter().rfind(|dated| dated.dump.tool == Some(tool)));
    let counts = |dated: &&DatedDump| {
        let mut codes = dated.dump.diagnostics.iter().map(|diagnostic| diagnostic.code);
        let is_not_found = codes.any(|code| code == DiagnosticCode::CommandNotFound);
        !is_not_found
            || bases.is_empty()
            || bases.iter().any(|basis| basis.dump.tool == dated.dump.tool)
    };
    let unanswered = all.last().filter(|dated| dated.dump.tool.is_none());
    newest.filter(counts).chain(unanswered).copied().collect()
}

impl Run {
    pub(super) fn of(newest: DatedDump, bases: &[DatedDump]) -> Self {
        let basis = bases.iter().find(|basis| {
            basis.dump.tool == newest.dump.tool && newest.dump.status != Status::Failed
        });
        let dump = basis.map_or(newest.dump, |basis| basis.dump);
        let mut complaints = Vec::new();
        for diagnostic in dump.diagnostics.iter().filter(|found| found.code.is_about_machine()) {
            let complaint = (diagnostic.code, diagnostic.message.clone());
            if complaints.len() < MOST_COMPLAINTS && !complaints.contains(&complaint) {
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
        }
    }
}
