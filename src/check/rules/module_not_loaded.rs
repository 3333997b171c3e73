//! The amdgpu kernel driver is not running.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let Some(absence) = context.module_absence() else { return };
    let advice = if context.is_whole(Tool::Lspci) && context.cards().is_empty() {
        "lspci lists no AMD GPU. If one is fitted, check its power and seating.".into()
    } else {
        let requests =
            [NextCommand::Modprobe, NextCommand::Dkms, NextCommand::Dmesg, NextCommand::Uname];
        context.ask_for(&requests).then(
            "The usual causes are a kernel that the driver does not support, Secure Boot, and a \
               blacklist in /etc/modprobe.d.",
        )
    };
    let message = text!(
        "the amdgpu kernel module is not running{run}",
        run = context.in_which_run(Tool::Rocminfo)
    );
    context.report(Error, message, advice, [absence]);
}
