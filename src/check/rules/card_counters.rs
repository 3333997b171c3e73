//! Judges a card's counters by how fast they climb.

use super::prelude::*;
use crate::fleet::cards::CardId;
use crate::machine::Machine;
use crate::record::units;

/// A healthy card corrects a few errors a day, and a healthy link replays a few packets.
const LEAST_DAILY_GROWTH: u64 = 1000;
/// How many times its peers' whole count a card must add.
const LEAST_RATIO: u64 = 10;

pub fn check_memory(context: &mut Context) {
    let advice =
        "Such a card often goes on to errors that cannot be corrected. Plan to test or replace it.";
    check_growth(context, key::ECC_CORRECTABLE, "correctable memory errors", advice);
}

pub fn check_link(context: &mut Context) {
    check_growth(
        context,
        key::LINK_REPLAYS,
        "PCIe replays",
        "Reseat the card and its riser at the next stop.",
    );
}

/// The same card in each earlier state that has it, the newest first.
pub(super) fn earlier<'a>(
    past: &'a [&'a Machine],
    gpu: Component,
) -> impl Iterator<Item = (&'a Machine, Component<'a>)> {
    let card = CardId::of(gpu);
    past.iter().rev().filter_map(move |state| {
        Some((*state, state.gpus().find(|it| CardId::of(*it).is_same(&card))?))
    })
}

fn check_growth(context: &mut Context, key: Key<u64>, noun: &'static str, advice: &'static str) {
    let machine = context.machine;
    if machine.gpus().all(|gpu| gpu.int(key) < Some(LEAST_DAILY_GROWTH)) {
        return;
    }
    let cards = machine.cards();
    for gpu in cards.iter().map(|partitions| partitions[0]) {
        let Some(count) = gpu.int(key).filter(|count| *count >= LEAST_DAILY_GROWTH) else {
            continue;
        };
        let siblings = cards.iter().map(|it| it[0]).filter(|other| other.position != gpu.position);
        let mut counts: Vec<_> = siblings.filter_map(|other| other.int(key)).collect();
        counts.sort_unstable();
        let of_peers = context.fleet.peers.and_then(|peers| peers.median(key));
        let usual = of_peers.or_else(|| counts.get(counts.len() / 2).copied()).unwrap_or(0);
        // A state is kept each time that the count doubles, so that is how far back to measure.
        let halved = earlier(context.fleet.past, gpu).find_map(|(state, old)| {
            Some((state.last_seen, old.int(key).filter(|old| *old <= count / 2)?))
        });
        let (address, noun) = (gpu.location(), Text::from(noun));
        let finding = match halved {
            Some((then, old)) => {
                let days = (machine.last_seen.duration_since(then).as_hours() / 24).max(1) as u64;
                if (count - old) / days < LEAST_DAILY_GROWTH
                    || count - old < usual.saturating_mul(LEAST_RATIO)
                {
                    continue;
                }
                let day = Argument::Figure.of(units::day(then));
                let message = text!(
                    "the card at {address} has {count} {noun}, and had {old} on {day}",
                    address,
                    count,
                    noun,
                    old,
                    day
                );
                context.about(key.name, Warning, message, advice)
            }
            None if count / LEAST_RATIO >= usual.max(LEAST_DAILY_GROWTH) => {
                let message = text!(
                    "the card at {address} has {count} {noun}, far more than others",
                    address,
                    count,
                    noun
                );
                context.about(key.name, Note, message, "Watch whether the count grows.")
            }
            None => continue,
        };
        context.add(Finding {
            clues: vec![field(gpu, key)],
            drains: Some(false),
            source: None,
            ..finding
        });
    }
}
