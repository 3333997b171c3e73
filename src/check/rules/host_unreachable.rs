//! The host did not answer.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let causes = [
        (
            Seen::Unreachable,
            "the host could not be reached",
            "Check that it is up and that ssh lets you in.",
        ),
        (
            Seen::TimedOut,
            "the host timed out",
            "A GPU that hangs makes these tools hang too. Look at `sudo dmesg` on the host.",
        ),
    ];
    for (kind, message, advice) in causes {
        if let Some(line) = context.event(kind) {
            context.report(Error, message, advice, [line.into()]);
        }
    }
}
