//! Which GPUs are partitions of one PCI device.

use super::Identity;
use crate::hardware::amd;
use crate::record::group_by;

/// The places of the GPUs, grouped by card. An MI300X in CPX mode is eight GPUs whose addresses
/// differ at most in the function digit. Each die of an MI250 is a PCI device, and so a card.
pub fn cards<'a>(gpus: impl IntoIterator<Item = &'a Identity>) -> Vec<Vec<usize>> {
    let by_slot = group_by(gpus.into_iter().enumerate(), |(_, gpu)| (gpu.slot(), share(gpu)));
    let mut cards: Vec<Vec<usize>> = Vec::new();
    for gpus in by_slot {
        let places = gpus.iter().map(|(place, _)| *place);
        let has_functions = gpus.iter().any(|(_, gpu)| gpu.is_further_function());
        // rocminfo prints no domain, so several cards of a guest can have one address.
        let size = match share(gpus[0].1) {
            Some(partitions) => partitions,
            None if has_functions => gpus.len(),
            None => 1,
        };
        cards.extend(places.collect::<Vec<_>>().chunks(size).map(<[usize]>::to_vec));
    }
    cards.sort_unstable();
    cards
}

/// How many such GPUs make up the chip, if it is one that can be partitioned.
fn share(gpu: &Identity) -> Option<usize> {
    let full = amd::chip(gpu.chip_id?)?.full_units?;
    Some(full.checked_div(gpu.compute_units?)?.max(1) as usize)
}
