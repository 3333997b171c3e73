//! Tells which entries of two lists are the same device.

use std::cell::LazyCell;

use super::card::cards;
use super::identity::Identity;

/// What a pass does when entries of several cards fit equally well.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnTie {
    /// Leaves them to a later pass, since a serial on the wrong card is worse than none.
    Wait,
    PairInOrder,
}

/// One round of pairing. Its test takes an index on the left and one on the right.
pub(super) type Pass<'a> = (&'a dyn Fn(usize, usize) -> bool, OnTie);

/// For each entry on the right, the index of its partner on the left. Each pass sees only the
/// entries that the passes before it left unpaired. The partitions of one card are never a tie.
pub(super) fn pair_by<'a>(
    left: impl ExactSizeIterator<Item = &'a Identity>,
    right: impl ExactSizeIterator<Item = &'a Identity>,
    passes: &[Pass],
) -> Vec<Option<usize>> {
    let (mut is_taken, mut partners) = (vec![false; left.len()], vec![None; right.len()]);
    let left_cards = LazyCell::new(|| card_numbers(left));
    let right_cards = LazyCell::new(|| card_numbers(right));
    for &(is_like, on_tie) in passes {
        for entry in 0..partners.len() {
            if partners[entry].is_some() {
                continue;
            }
            let mut fitting = (0..is_taken.len()).filter(|&it| !is_taken[it] && is_like(it, entry));
            let Some(first) = fitting.next() else { continue };
            let mut rivals = (0..partners.len())
                .filter(|&it| it != entry && partners[it].is_none() && is_like(first, it));
            if on_tie == OnTie::PairInOrder
                || fitting.all(|it| left_cards[it] == left_cards[first])
                    && rivals.all(|it| right_cards[it] == right_cards[entry])
            {
                (partners[entry], is_taken[first]) = (Some(first), true);
            }
        }
    }
    partners
}

/// For each GPU, a number that only the other partitions of its card share.
fn card_numbers<'a>(gpus: impl ExactSizeIterator<Item = &'a Identity>) -> Vec<usize> {
    let mut numbers = vec![0; gpus.len()];
    for (number, card) in cards(gpus).into_iter().enumerate() {
        card.into_iter().for_each(|index| numbers[index] = number);
    }
    numbers
}

/// Pairs the devices of two dumps, or of two states of a host: by UUID, serial or address, and
/// then by model and order. `allowed` takes an index on the left and one on the right.
pub fn pair(
    left: &[Identity],
    right: &[Identity],
    allowed: impl Fn(usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let allowed = &allowed;
    let by = |test: fn(&Identity, &Identity) -> bool| {
        move |old: usize, new: usize| {
            let (one, other) = (&right[new], &left[old]);
            test(one, other) && !one.is_other_kind(other) && allowed(old, new)
        }
    };
    let passes: [Pass; _] = [
        (&by(|one, other| one.has_same_uuid(other) && one.has_same_address(other)), OnTie::Wait),
        (&by(Identity::has_same_uuid), OnTie::Wait),
        (&by(Identity::has_same_serial), OnTie::Wait),
        (&by(Identity::has_same_address), OnTie::Wait),
        (&by(|one, other| one.has_same_product(other) && one.may_be(other)), OnTie::PairInOrder),
        (&by(Identity::has_same_silicon), OnTie::PairInOrder),
    ];
    pair_by(left.iter(), right.iter(), &passes)
}
