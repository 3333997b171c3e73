use super::prelude::*;
use crate::machine::EarlierFailure;

pub const RULE: Rule = Rule {
    id: RuleId::KfdPermission,
    summary: "The account may not open /dev/kfd",
    explanation: "Opening the compute device failed with `Permission denied`, or a tool failed and \
        then worked under sudo. A good dump that was taken with sudo hides the fault, so it is a \
        warning if a program finds no GPU beside one.\n\n\
        `is member of` speaks of the account and not of this login. Any other reason for not \
        opening the device is `kfd-unusable`.",
    sources: &[
        "https://github.com/ROCm/rocminfo/issues/34",
        "https://github.com/ROCm/ROCm-docker/issues/116",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
    let runs = &context.machine.configuration.runs;
    let needs_root =
        runs.iter().find(|run| run.earlier_failure == Some(EarlierFailure::WorksAsRoot));
    let (severity, message, clues): (_, _, Vec<_>) = if context.is_denied_access() {
        let complaints = [KfdOpenFailed, NotInGroup, GroupLookupFailed].map(Clue::Complaint);
        let event = context.event(Seen::KfdDenied).map(Clue::from);
        (
            Error,
            "this account is not allowed to open /dev/kfd",
            complaints.into_iter().chain(event).collect(),
        )
    } else if let Some(run) = needs_root {
        let complaints = run.complaints.iter().map(|(code, _)| Clue::Complaint(*code));
        (Error, "the GPU is found under sudo, and not by this account", complaints.collect())
    } else if let Some((error, sudo)) =
        context.event(Seen::NoDevice).zip(context.event(Seen::RanAsRoot))
        && context.lists_amd_gpu()
    {
        (
            Warning,
            "rocminfo finds a GPU under sudo, and a program finds none",
            vec![error.into(), sudo.into()],
        )
    } else {
        return;
    };
    let advice = format!(
        "{} The nodes under /dev/dri must be accessible too. In a container, add the host's \
         numeric group id.",
        first_step(context)
    );
    let group = [Seen::InGroup, Seen::KfdGroup].map(|kind| context.event(kind).map(Clue::from));
    context.report(severity, message, advice, clues.into_iter().chain(group.into_iter().flatten()));
}

fn first_step(context: &Context) -> String {
    let messages = [NotInGroup, GroupLookupFailed].map(|code| context.complaint(code));
    let owner = context.event(Seen::KfdGroup).map(|group| &*group.value);
    let group = owner.or(messages.into_iter().flatten().find_map(group_named));
    let joined = context.event(Seen::InGroup).map(|group| &*group.value);
    match (group, joined) {
        (Some("root"), _) => {
            "Only root's group has the device. Give it to render with a udev rule, \
            and join that group."
                .to_owned()
        }
        (_, Some(joined)) if group.is_none_or(|group| group == joined) => format!(
            "The account is in {joined}, but this login may be from before it joined. Log in \
             again, or reboot."
        ),
        (Some(group), _) => format!(
            "Join the group that owns it, as with `sudo usermod -aG {group} $USER`, and log in again."
        ),
        (None, _) => {
            "`ls -l /dev/kfd` shows the group that owns it, usually render or video. Join \
            that group if you have not, and log in again."
                .to_owned()
        }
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
