//! The account may not open /dev/kfd.

use super::prelude::*;
use crate::machine::EarlierFailure;

pub fn check(context: &mut Context) {
    // WSL has no such device, and no group helps there.
    if context.wsl().is_some() {
        return;
    }
    let runs = &context.machine.configuration.runs;
    let needs_root =
        runs.iter().find(|run| run.earlier_failure == Some(EarlierFailure::WorksAsRoot));
    let (severity, message, clues): (_, _, Vec<_>) = if context.is_denied_access() {
        let kinds = [Seen::KfdDenied, Seen::NotInGroup, Seen::GroupUnknown];
        let lines = kinds.into_iter().flat_map(|kind| context.lines(kind));
        (Error, "this account is not allowed to open /dev/kfd", lines.collect())
    } else if let Some(tool) = needs_root.and_then(|run| run.tool) {
        let lines = context.machine.events().iter().filter(|event| event.is_from(tool));
        (
            Error,
            "the GPU is found under sudo, and not by this account",
            lines.map(Clue::from).collect(),
        )
    } else if let Some((error, sudo)) =
        context.event(Seen::NoDevice).zip(context.event(Seen::RanAsRoot))
        && context.machine.lists_amd_gpu()
    {
        (
            Warning,
            "rocminfo finds a GPU under sudo, and a program finds none",
            vec![error.into(), sudo.into()],
        )
    } else {
        return;
    };
    let advice = first_step(context).then(
        "The nodes under /dev/dri must be accessible too. In a container, add the host's numeric group id.",
    );
    let group = [Seen::InGroup, Seen::KfdGroup].map(|kind| context.event(kind).map(Clue::from));
    let is_stated = context.is_denied_access();
    let finding = context.report(
        severity,
        message,
        advice,
        clues.into_iter().chain(group.into_iter().flatten()),
    );
    finding.confidence = if is_stated { Confidence::Certain } else { Confidence::Likely };
}

fn first_step(context: &Context) -> Text {
    let group_of = |kind| context.events(kind).find_map(|event| event.get("group"));
    let owner =
        [Seen::KfdGroup, Seen::NotInGroup, Seen::GroupUnknown].into_iter().find_map(group_of);
    match (owner, group_of(Seen::InGroup)) {
        (Some("root"), _) => {
            "Only root's group has the device. Give it to render with a udev rule, and join that group.".into()
        }
        (_, Some(joined)) if owner.is_none_or(|owner| owner == joined) => text!(
            "The account is in {joined}, but this login may be from before it joined. Log in again, or reboot.",
            joined
        ),
        (Some(group), _) => {
            // Any other group may be named after a person or a project.
            let is_usual = matches!(group, "render" | "video");
            let group = if is_usual { Argument::Figure } else { Argument::Private }.of(group);
            text!("Join the group that owns it, as with `sudo usermod -aG {group} $USER`, and log in again.", group)
        }
        (None, _) => "`ls -l /dev/kfd` shows the group that owns it, usually render or video. Join \
            that group if you have not, and log in again."
            .into(),
    }
}
