//! The part of `run-failed` for a dump that stops part-way with no word of why.

use super::prelude::*;
use crate::machine::{Machine, Run};

/// Report a truncated dump only if this host has had a complete one, or most peers have, and it is
/// not a ticket. Otherwise it may be a partial paste.
pub(super) fn check(context: &mut Context, run: &Run) {
    let Some(tool) = run.tool.filter(|_| run.is_cut_off) else { return };
    let fleet = context.fleet();
    let was_whole = |state: &&Machine| state.run(tool).is_some_and(|run| run.is_whole);
    let should_be_whole = run.is_whole
        || fleet.past.iter().any(was_whole)
        || fleet.peers.is_some_and(|peers| peers.mostly_have_whole(tool));
    if should_be_whole && !context.machine.is_ticket {
        let again = "A hung GPU makes it hang too. Run it again on the host.";
        let advice = format!("{again} {}", context.ask_for(&[NextCommand::Dmesg]));
        context.report(Error, format!("{tool} stopped part-way"), advice, []);
    }
}
