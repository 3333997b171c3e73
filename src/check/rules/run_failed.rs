use super::prelude::*;
use crate::machine::Run;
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

pub(super) const INSTALL_THE_LIBRARY: &str = "Install the package that has this library. If the \
    file is there, as in /opt/rocm/lib, add its folder with `ldconfig` or `LD_LIBRARY_PATH`. After \
    an upgrade, look for a tool left over from the old release.";

/// The library in `...: libhsakmt.so.1: cannot open shared object file: No such file ...`.
pub(super) fn missing_library(run: &Run) -> Option<&str> {
    run.complaints.iter().find_map(|(_, message)| {
        let (before, _) = message.split_once(": cannot open shared object file")?;
        before.rsplit([' ', '/']).next()
    })
}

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
        } else if let Some(library) = missing_library(run).filter(|_| is_unexplained) {
            (format!("{tool} cannot load {library}"), INSTALL_THE_LIBRARY)
        } else if has(Crashed) {
            (
                format!("{tool} crashed"),
                "Read `sudo dmesg` for a fault of the GPU, and check that the kernel driver and \
                 the runtime are of one release.",
            )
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
