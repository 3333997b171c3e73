//! The HSA runtime did not start.

use super::prelude::*;

pub fn check(context: &mut Context) {
    if context.event(Seen::HsaFailed).is_none() {
        return;
    }
    let message = if context.has_no_gpu_agent()
        || context.events(Seen::HsaFailed).all(|it| it.complaint.is_none())
    {
        text!("the HSA runtime failed to start{run}", run = context.in_which_run(Tool::Rocminfo))
    } else {
        "the HSA runtime failed while it listed the agents".into()
    };
    let may_be_apu = context.dkms().is_some() && context.cards().is_empty();
    let as_root = "If `sudo rocminfo` works, it is a matter of permissions.";
    let advice = sentences([(context.event(Seen::RanAsRoot).is_none(), as_root)])
        .then(context.ask_for(&[NextCommand::Dmesg, NextCommand::Lspci, NextCommand::ThunkLog]))
        .then(sentences([
            (may_be_apu, "A recent Ryzen APU needs the kernel's own driver, and not the DKMS one."),
            (true, "An `HSA_OVERRIDE_GFX_VERSION` that is set but empty also causes this."),
        ]));
    context.report(Error, message, advice, context.lines(Seen::HsaFailed));
}
