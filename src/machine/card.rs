//! Which GPUs are partitions of one PCI device.

use super::Identity;
use crate::hardware::amd;
use crate::record::{PciAddress, group_by};

/// The indices of the GPUs, grouped by card. An MI300X in CPX mode is eight GPUs whose addresses
/// differ at most in the function digit. Each die of an MI250 is a PCI device, and so a card.
pub fn cards<'a>(gpus: impl IntoIterator<Item = &'a Identity>) -> Vec<Vec<usize>> {
    let slot = |gpu: &Identity| gpu.address.map(PciAddress::card);
    let by_slot = group_by(gpus.into_iter().enumerate(), |(_, gpu)| (slot(gpu), share(gpu)));
    let mut cards: Vec<Vec<usize>> = Vec::new();
    let indices = |card: &[(usize, &Identity)]| card.iter().map(|(index, _)| *index).collect();
    for gpus in by_slot {
        let has_functions = gpus.iter().any(|(_, gpu)| gpu.address != slot(gpu));
        // rocminfo prints no domain, so several cards of a guest can have one address.
        match share(gpus[0].1) {
            Some(partitions) => cards.extend(gpus.chunks(partitions).map(indices)),
            None if has_functions => cards.push(indices(&gpus)),
            // `amd-smi static --partition` prints no address, but counts each card from 0.
            None => cards.extend(gpus.chunk_by(|_, (_, gpu)| gpu.partition > Some(0)).map(indices)),
        }
    }
    cards.sort_unstable();
    cards
}

/// How many such GPUs make up the chip, if it is one that can be partitioned.
fn share(gpu: &Identity) -> Option<usize> {
    let full = amd::chip(gpu.chip_id?)?.full_units?;
    Some(full.checked_div(gpu.compute_units?)?.max(1) as usize)
}
