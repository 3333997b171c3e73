//! A card no longer gives a figure that it used to. amd-smi prints N/A where its query fails, or
//! nothing at all, and that neither ends last night's errors nor shows that there are none.

use jiff::SignedDuration;

use super::card_counters::earlier;
use super::prelude::*;
use crate::check::AffectedCard;
use crate::machine::{Machine, Run};
use crate::record::{DiagnosticCode, Status, units};

/// A sooner text may be one command that somebody ran by hand.
const NEXT_SWEEP: SignedDuration = SignedDuration::from_hours(20);

/// A card with no such figure now, beside the last state in which it had one, and that figure.
type Lost<'a> = (Component<'a>, &'a Machine, u64);

fn lost<'a>(context: &Context<'a>, key: Key<u64>) -> Vec<Lost<'a>> {
    let (machine, past) = (context.machine, context.fleet.past);
    let has_any = |state: &&Machine| state.gpus().any(|gpu| gpu.has(key));
    if !past.iter().any(has_any) || machine.gpus().all(|gpu| gpu.has(key)) {
        return Vec::new();
    }
    let silent = machine.cards().into_iter().filter(|card| card.iter().all(|gpu| !gpu.has(key)));
    let last = |card: Vec<Component<'a>>| {
        earlier(past, card[0]).find_map(|(state, old)| Some((card[0], state, old.int(key)?)))
    };
    silent.filter_map(last).collect()
}

/// Returns whether a card had errors when it last gave a count.
pub fn check_memory(context: &mut Context) -> bool {
    let (machine, key) = (context.machine, key::ECC_UNCORRECTABLE);
    let lost = lost(context, key);
    if !lost.is_empty() && !machine.configuration.runs.iter().any(|run| run.has_old_error_counts) {
        context.report_gap("memory errors, since the newest sweep has no count of them".into());
    }
    for &(gpu, state, count) in lost.iter().filter(|(_, _, count)| *count > 0) {
        let message = text!(
            "{model} at {address} had {errors} on {day}, and has given no count since",
            model = gpu.model(),
            address = gpu.location(),
            errors = units::counted(count, "uncorrectable memory error"),
            day = Argument::Figure.of(units::day(state.last_seen))
        );
        let advice =
            "Drain the node and reset the GPU. The finding stays until a sweep counts 0 errors.";
        let finding = context.about(key.name, Error, message, advice);
        let cards = vec![AffectedCard::of(gpu, machine)];
        context.add(Finding { cards, figure: count, source: None, ..finding });
    }
    lost.iter().any(|(_, _, count)| *count > 0)
}

/// Tells a person that a card is no longer watched, where no other finding does.
pub fn check_runs(context: &mut Context) {
    let machine = context.machine;
    let has_failed = |run: &Run| {
        let has_crashed = run.complaints.iter().any(|(code, _)| *code == DiagnosticCode::Crashed);
        run.is_missed || run.status == Status::Failed || has_crashed
    };
    if machine.is_ticket || machine.configuration.runs.iter().any(has_failed) {
        return;
    }
    let watched = [(key::ECC_UNCORRECTABLE, "memory errors"), (key::LINK_WIDTH, "link")];
    let found = watched.into_iter().find_map(|(key, what)| {
        let has_sibling = machine.gpus().any(|gpu| gpu.has(key));
        let is_untold = |(gpu, state, _): &Lost| {
            let is_told = gpu.has(key::UNRESPONSIVE)
                || gpu.has(key::MISSED_BY)
                || gpu.has(key::METRICS_UNAVAILABLE) && has_sibling;
            !is_told && machine.last_seen.duration_since(state.last_seen) >= NEXT_SWEEP
        };
        let cards = lost(context, key).into_iter().filter(is_untold).count();
        (cards > 0).then_some((key, Text::from(what), cards))
    });
    let Some((key, what, cards)) = found else { return };
    let finding = if context.fleet.peers.is_some_and(|peers| peers.all_lack(key)) {
        let message = text!("no host gives its cards' {what} any more, which is not watched", what);
        context.about(
            key.name,
            Note,
            message,
            "If that is not on purpose, mend the sweep's command.",
        )
    } else {
        let cards = units::counted(cards, "card");
        let message =
            text!("the newest sweep has no figure for the {what} of {cards}", what, cards);
        let advice =
            "Run `amd-smi metric --pcie --ecc` or `nvidia-smi -q` on the host, with `2>&1`.";
        context.about(key.name, Warning, message, advice)
    };
    context.add(Finding { drains: Some(false), ..finding });
}
