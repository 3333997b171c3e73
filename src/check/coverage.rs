//! What a verdict rests on, and where to look when it names no cause.

use super::context::{NextCommand, commands};
use super::{Severity, Unchecked, Verdict};
use crate::machine::{Event, Machine};
use crate::record::ObservationKind::*;
use crate::record::{Lookup, Status, Tool, Vendor, key};

/// Absence proves nothing where rocminfo's output is missing, or either tool's is partial.
pub(super) fn unchecked_tools(machine: &Machine) -> Vec<Unchecked> {
    let has_only_other_vendors = machine.gpus().next().is_some()
        && machine.gpus().all(|gpu| gpu.vendor() != Some(Vendor::Amd));
    let is_partial =
        |tool| machine.run(tool).is_some_and(|run| !run.is_whole && run.status != Status::Failed);
    let mut platforms = machine.configuration.runs.iter().flat_map(|run| &run.platforms);
    let is_mac = platforms.any(|platform| platform.name == "Apple");
    let is_rocm_host = !has_only_other_vendors && !is_mac;
    let gaps = [
        (Tool::Rocminfo, is_rocm_host && machine.run(Tool::Rocminfo).is_none(), "the ROCm stack"),
        (
            Tool::Rocminfo,
            is_rocm_host && is_partial(Tool::Rocminfo),
            "whether a GPU or memory is missing, since the dump is not whole",
        ),
        (
            Tool::Clinfo,
            is_partial(Tool::Clinfo),
            "whether an OpenCL device or feature is missing, since the dump is not whole",
        ),
    ];
    let unchecked = |(tool, _, message): (Tool, bool, &str)| Unchecked {
        message: message.to_owned(),
        command: Some(tool.as_str()),
    };
    let outdated = machine.configuration.runs.iter().filter(|run| run.has_old_error_counts);
    let outdated = outdated.filter_map(|run| {
        Some((run.tool?, true, "memory errors, since the newest sweeps have no counts of them"))
    });
    gaps.into_iter().filter(|(_, is_gap, _)| *is_gap).chain(outdated).map(unchecked).collect()
}

/// Whether a tool that lists compute devices ran to its end, so that a clean verdict means health.
pub fn has_whole_run(machine: &Machine) -> bool {
    machine.configuration.runs.iter().any(|run| run.is_whole && run.tool != Some(Tool::Lspci))
}

/// What was read of a machine: `rocminfo`, `part of clinfo`, `the kernel log`.
pub fn grounds(machine: &Machine) -> Vec<String> {
    let tools = machine.configuration.runs.iter().filter_map(|run| {
        let tool =
            run.tool.filter(|_| run.status != Status::Failed && !run.has_old_error_counts)?;
        let name = if tool == Tool::HipBanner { "the HIP banner" } else { tool.as_str() };
        Some(if run.is_whole { name.to_owned() } else { format!("part of {name}") })
    });
    let has_log = machine.events().iter().any(|event| event.kind == KernelLog);
    tools.chain(has_log.then(|| "the kernel log".to_owned())).collect()
}

/// A program's failure that the machine's texts show.
pub fn program_failure(machine: &Machine) -> Option<&Event> {
    let is_failure = |event: &&Event| {
        matches!(event.kind, NoDevice | OutOfMemory | PageFault | GpuCallFailed | Segfault)
    };
    machine.events().iter().find(is_failure)
}

/// The commands most likely to show a cause, if the text is a complaint and no finding names one.
pub fn next_commands(machine: &Machine, verdict: &Verdict) -> Option<String> {
    use NextCommand::*;
    if verdict.findings.iter().any(|finding| finding.severity > Severity::Note) {
        return None;
    }
    let is_post = machine.system().has(key::STATED);
    let requests: &[NextCommand] = match program_failure(machine).map(|failure| failure.kind) {
        Some(NoDevice) => &[Rocminfo, Environment, HipLog],
        Some(OutOfMemory) => &[Rocminfo, HipLog],
        Some(_) => &[Dmesg, HipLog],
        None if is_post => &[Rocminfo, Dmesg, HipLog],
        None => &[],
    };
    commands(machine, requests)
}
