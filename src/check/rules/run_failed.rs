use super::prelude::*;
use crate::record::Status;

pub const RULE: Rule = Rule {
    id: RuleId::RunFailed,
    summary: "A tool is missing, crashed or stopped with an error",
    explanation: "A run failed in a way that no other rule explains.\n\n\
        A command that was not found counts only if that tool once worked on the host, or no \
        other did.",
    sources: &[],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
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
            (format!("{tool} crashed"), &*format!("{check} {}", context.ask_for(&[Request::Dmesg])))
        } else if has_stopped || is_unexplained {
            (
                format!("{tool} stopped with an error"),
                "Run it again on the host, with `2>&1`, and read what it prints.",
            )
        } else {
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
