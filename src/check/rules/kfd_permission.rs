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
        let messages = [group_complaint, context.complaint(GroupLookupFailed)];
        let join = match messages.into_iter().flatten().find_map(group_named) {
            Some(group) => format!(
                "Join the group that owns it, as with `sudo usermod -aG {group} $USER`, and log \
                 in again."
            ),
            None => "`ls -l /dev/kfd` shows the group that owns it, usually render or video. Join \
                that group if you have not, and log in again."
                .to_owned(),
        };
        context.report(
            Error,
            "this account is not allowed to open /dev/kfd",
            format!(
                "{join} The nodes under /dev/dri must be accessible too. In a container, add the \
                 host's numeric group id."
            ),
            [KfdOpenFailed, NotInGroup, GroupLookupFailed].map(Clue::Complaint),
        );
    }
}

/// The group in `ann is not member of "video" group` or `... to check for video group membership`.
/// It goes into a command, so a name that a shell would act on is not taken.
fn group_named(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("member of ").or(message.split_once("check for "))?;
    let group = rest.split_once(" group")?.0.trim_matches('"');
    let is_plain = group.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && group.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c));
    is_plain.then_some(group)
}
