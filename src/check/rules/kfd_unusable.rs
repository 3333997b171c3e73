use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::KfdUnusable,
    summary: "/dev/kfd is absent or refuses to open",
    explanation: "Opening the compute device failed for a reason other than permissions. Usually \
        the driver accepted no GPU, or the device was not passed into a container. Group \
        membership is not the cause, whatever the next line says.\n\n\
        The text cannot choose among the causes. An unsupported chip is one; a GPU stuck after \
        passthrough to a virtual machine, which a reboot clears, is another.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/2232",
        "https://github.com/ROCm/legacy-rocm-build/issues/5379",
        "https://github.com/ROCm/legacy-rocm-build/issues/4043",
    ],
    caused_by: &[RuleId::ModuleNotLoaded, RuleId::NonAmdHost],
    check,
};

fn check(context: &mut Context) {
    let reason = context.complaint(KfdOpenFailed).and_then(|message| message.rsplit(": ").next());
    if let Some(reason) =
        reason.filter(|reason| !reason.contains("Permission denied") && context.has_no_gpu_agent())
    {
        let hint = match reason {
            "No such file or directory" => "In a container, pass in /dev/kfd and /dev/dri.",
            "Operation not permitted" => "A container or a batch job may have been given no GPU.",
            _ => "Usually the driver accepted no GPU.",
        };
        let run = context.in_which_run(Tool::Rocminfo);
        let requests = [NextCommand::Dmesg, NextCommand::Lspci, NextCommand::ThunkLog];
        context.report(
            Error,
            format!("/dev/kfd cannot be opened{run} ({reason}), which is not a matter of groups"),
            format!("{hint} {}", context.ask_for(&requests)),
            [Clue::Complaint(KfdOpenFailed)],
        );
    }
}
