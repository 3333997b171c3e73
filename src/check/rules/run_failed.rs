use super::prelude::*;
use crate::record::Status;

pub const RULE: Rule = Rule {
    id: RuleId::RunFailed,
    summary: "A tool is missing, crashed or stopped with an error",
    explanation: "The newest run failed in a way that no other rule explains, whatever an older \
        one showed. A dump that stops part-way counts too, where the host's earlier dumps or \
        its peers' are whole.\n\n\
        A command that was not found counts only if that tool once worked on the host, or no \
        other did. So does any failure of lspci, amd-smi or nvidia-smi, though it is a warning if \
        a card that lspci shows has no driver that answers.",
    sources: &[],
    caused_by: &[],
    check,
};

const FIND_THE_DRIVER: &str = "Read `sudo dmesg | grep -E 'amdgpu|NVRM'`. After an upgrade of the \
    driver or the kernel, reboot, and see that `dkms status` has the module for this kernel.";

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
            let message = format!("{tool} cannot reach the driver of {}", gpu.model());
            context.report(Warning, message, FIND_THE_DRIVER, [Clue::Complaint(SmiFailed)]);
        }
    }
}

fn check(context: &mut Context) {
    check_unreachable_drivers(context);
    for run in &context.machine.configuration.runs {
        let tool = run.tool.map_or("the command", Tool::as_str);
        let has = |code| run.complaints.iter().any(|(known, _)| *known == code);
        // AMD's clinfo says with an error that a platform is empty, which is no failure.
        let has_stopped = run.complaints.iter().any(|(code, message)| {
            matches!(code, OpenclCallFailed | HipCallFailed)
                && !message.contains("clGetDeviceIDs(-1)")
        });
        let is_explained = [
            Unreachable,
            TimedOut,
            ModuleNotLoaded,
            KfdOpenFailed,
            NotInGroup,
            HsaCallFailed,
            NoPlatform,
            UnsupportedGpu,
            IncompatibleKernel,
            UnrecognizedGpu,
            InvalidOverride,
            BuildFailed,
        ];
        let is_unexplained = run.status == Status::Failed && !is_explained.into_iter().any(has);
        let (message, advice) = if has(CommandNotFound) {
            (
                format!("{tool} was not found"),
                "Install it, or add its folder to `PATH`. ROCm's tools are in /opt/rocm/bin, which \
                 a non-interactive shell may not search.",
            )
        } else if is_unexplained && super::missing_library::lacked_by(run).is_some() {
            continue;
        } else if has(Crashed) {
            let check = "Check that the kernel driver and the runtime are of one release.";
            (
                format!("{tool} crashed"),
                &*format!("{check} {}", context.ask_for(&[NextCommand::Dmesg])),
            )
        } else if has(SmiFailed) {
            (format!("{tool} cannot reach the driver or a GPU"), FIND_THE_DRIVER)
        } else if has_stopped || is_unexplained {
            (
                format!("{tool} stopped with an error"),
                "Run it again on the host, with `2>&1`, and read what it prints.",
            )
        } else {
            super::cut_off::check(context, run);
            continue;
        };
        context.report(
            Error,
            message,
            advice,
            run.complaints.iter().map(|(code, _)| Clue::Complaint(*code)),
        );
    }
}
