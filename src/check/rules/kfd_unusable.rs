//! /dev/kfd is absent or refuses to open.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let Some(failure) = context.event(Seen::KfdUnusable) else { return };
    if failure.is_from(Tool::Rocminfo) && !context.has_no_gpu_agent() {
        return;
    }
    let reason = failure.get("reason").unwrap_or("no reason given");
    let hint = match reason {
        "No such file or directory" => "In a container, pass in /dev/kfd and /dev/dri.",
        "Operation not permitted" => "A container or a batch job may have been given no GPU.",
        _ => {
            "Usually the driver accepted no GPU. If it worked until a card was replugged or passed \
             to a guest, reload amdgpu or reboot."
        }
    };
    let (run, reason) = (context.in_which_run(Tool::Rocminfo), Argument::Quote.of(reason));
    let requests = [NextCommand::Dmesg, NextCommand::Lspci, NextCommand::ThunkLog];
    context.report(
        Error,
        text!(
            "/dev/kfd cannot be opened{run} ({reason}), which is not a matter of groups",
            run,
            reason
        ),
        Text::from(hint).then(context.ask_for(&requests)),
        [failure.into()],
    );
}
