//! The part of `run-failed` for a dump that stops part-way with no word of why.

use super::prelude::*;
use crate::machine::{Machine, Run};

/// People cut what they paste, so this takes a host whose dumps, or whose peers', are whole.
pub(super) fn check(context: &mut Context, run: &Run) {
    let Some(tool) = run.tool.filter(|_| run.is_cut_off) else { return };
    let standing = context.standing();
    let was_whole = |state: &&Machine| state.run(tool).is_some_and(|run| run.is_whole);
    let should_be_whole = run.is_whole
        || standing.past.iter().any(was_whole)
        || standing.peers.is_some_and(|peers| peers.mostly_have_whole(tool));
    if should_be_whole && !context.machine.is_ticket {
        let again = "A hung GPU makes it hang too. Run it again on the host.";
        let advice = format!("{again} {}", context.ask_for(&[Request::Dmesg]));
        context.report(Error, format!("{tool} stopped part-way"), advice, []);
    }
}
