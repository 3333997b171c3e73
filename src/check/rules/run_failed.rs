//! A tool is missing, crashed or stopped with an error.

use super::prelude::*;
use crate::machine::{Machine, Run};
use crate::record::Status;

const FIND_THE_DRIVER: &str = "Read `sudo dmesg | grep -E 'amdgpu|NVRM'`. After an upgrade of the \
    driver or the kernel, reboot, and see that `dkms status` has the module for this kernel.";

pub fn check(context: &mut Context) {
    check_unreachable_drivers(context);
    for run in &context.machine.configuration.runs {
        let tool = match run.tool {
            None => "the command".into(),
            Some(Tool::HipBanner) => "a HIP program".into(),
            Some(tool) => tool.to_text(),
        };
        let is_own = |event: &&Event| event.complaint.is_some_and(|it| it.tool == run.tool);
        let lines = context.machine.events().iter().filter(is_own);
        let has = |kind| lines.clone().any(|line| line.kind == kind);
        let topic = run.tool.map(|tool| tool.to_string());
        if run.is_missed && run.tool.is_some_and(|tool| context.fleet.dropped_tools.contains(&tool))
        {
            let message = text!(
                "no host answers with {tool} any more, so what it showed is not watched",
                tool
            );
            context
                .report(Note, message, "If that is not on purpose, mend the sweep's command.", [])
                .topic = topic;
            continue;
        }
        let (message, advice) = if run.is_missed && run.status != Status::Failed {
            let advice =
                "It has crashed or hung, or is no longer run. Run it on the host, with `2>&1`.";
            (
                text!("{tool} used to answer, and the newest sweep has nothing of it", tool),
                advice.into(),
            )
        } else if has(Seen::ToolMissing) {
            let advice = "Install it, or add its folder to `PATH`. ROCm's tools are in \
                /opt/rocm/bin, which a non-interactive shell may not search.";
            (text!("{tool} was not found", tool), advice.into())
        } else if has(Seen::ToolCrashed) {
            let advice =
                Text::from("Check that the kernel driver and the runtime are of one release.");
            (text!("{tool} crashed", tool), advice.then(context.ask_for(&[NextCommand::Dmesg])))
        } else if has(Seen::ToolHung) {
            let advice = Text::from("A GPU that does not answer makes it hang.");
            (
                text!("{tool} hung, and was interrupted", tool),
                advice.then(context.ask_for(&[NextCommand::Dmesg])),
            )
        } else if has(Seen::SmiFailed) {
            (text!("{tool} cannot reach the driver or a GPU", tool), FIND_THE_DRIVER.into())
        } else if has(Seen::ToolFailed) || run.status == Status::Failed {
            let advice = "Run it again on the host, with `2>&1`, and read what it prints.";
            (text!("{tool} stopped with an error", tool), advice.into())
        } else if has_stopped_early(context, run) {
            let advice = Text::from("A hung GPU makes it hang too. Run it again on the host.");
            (
                text!("{tool} stopped part-way", tool),
                advice.then(context.ask_for(&[NextCommand::Dmesg])),
            )
        } else {
            continue;
        };
        // An issue form asks for a tool that the reporter may never have installed.
        let is_aside = has(Seen::ToolMissing) && context.machine.reports_a_problem();
        let drains = Some(has(Seen::SmiFailed) && !run.is_missed);
        let finding = context.report(
            if is_aside { Note } else { Error },
            message,
            advice,
            lines.map(Clue::from),
        );
        (finding.topic, finding.drains) = (topic, drains);
    }
}

/// A dump with no end may be a partial paste, unless this host or most of its peers give whole ones.
fn has_stopped_early(context: &Context, run: &Run) -> bool {
    let Some(tool) = run.tool.filter(|_| run.is_cut_off) else { return false };
    let was_whole = |state: &&Machine| state.run(tool).is_some_and(|run| run.is_whole);
    let should_be_whole = run.is_whole
        || context.fleet.past.iter().any(was_whole)
        || context.fleet.peers.is_some_and(|peers| peers.mostly_have_whole(tool));
    should_be_whole && !context.machine.is_ticket
}

/// A sweep runs every tool on every host, so this failure matters only where lspci alone shows a
/// card of the tool's vendor.
fn check_unreachable_drivers(context: &mut Context) {
    let machine = context.machine;
    for tool in machine.system().words(key::UNREACHABLE_DRIVERS).filter_map(Tool::from_spelling) {
        let vendor = tool.spec().sees.only_vendor();
        let mut gpus = machine.gpus().filter(|gpu| gpu.vendor() == vendor);
        let is_explained = vendor == Some(Vendor::Amd) && machine.run(Tool::Rocminfo).is_some();
        if !is_explained
            && gpus.clone().all(|gpu| gpu.words(key::SEEN_BY).eq([Tool::Lspci.as_str()]))
            && let Some(gpu) = gpus.next()
        {
            let message = text!("{tool} cannot reach the driver of {gpu}", tool, gpu = gpu.model());
            let lines = context.events(Seen::SmiFailed).filter(|line| line.is_from(tool));
            context.report(Warning, message, FIND_THE_DRIVER, lines.map(Clue::from));
        }
    }
}
