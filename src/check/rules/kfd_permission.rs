use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::KfdPermission,
    summary: "The account may not open /dev/kfd",
    explanation: "Opening the compute device failed with `Permission denied`. Every later failure \
        of the run follows from that.\n\n\
        A line that says `is member of` is harmless by itself. Any other reason for not opening \
        the device is `kfd-unusable`.",
    sources: &[
        "https://github.com/ROCm/rocminfo/issues/34",
        "https://github.com/ROCm/ROCm-docker/issues/116",
    ],
    caused_by: &[RuleId::ModuleNotLoaded, RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
    let group_complaint = context.complaint(NotInGroup);
    // Before ROCm 3.5, rocminfo tested the group and not the device.
    let is_denied = context
        .complaint(KfdOpenFailed)
        .map_or(group_complaint.is_some(), |message| message.contains("Permission denied"));
    if is_denied && context.has_no_gpu_agent() {
        let group = if group_complaint.is_some_and(|message| message.contains("\"video\"")) {
            "video"
        } else {
            "render"
        };
        context.report(
            Error,
            "this account is not allowed to open /dev/kfd",
            format!(
                "Join the group that owns it, as with `sudo usermod -aG {group} $USER`, and \
                log in again. The nodes under /dev/dri must be accessible too. In a container, add \
                the host's numeric group id."
            ),
            [Clue::Complaint(KfdOpenFailed), Clue::Complaint(NotInGroup)],
        );
    }
}
