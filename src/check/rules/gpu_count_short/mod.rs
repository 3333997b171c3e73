//! A GPU that was there is gone.

mod lost;
mod unlisted;

use super::prelude::*;

pub fn check(context: &mut Context) {
    if lost::check(context) {
        return;
    }
    unlisted::check(context);
    let lost: Vec<_> = context.machine.system().words(key::LOST_GPUS).collect();
    if !lost.is_empty() {
        context.report(
            Error,
            text!(
                "an older dump has a GPU at {lost} that the newest lacks",
                lost = lost.join(", ")
            ),
            "Drain the node, compare `lspci` with `sudo dmesg`, power-cycle it, and then call the \
             vendor.",
            [],
        );
    }
}
