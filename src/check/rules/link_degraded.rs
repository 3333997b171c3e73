//! A card's PCIe link is narrower than it was, than its peers' in that slot, or than its siblings'.

use super::prelude::*;
use crate::machine::Machine;
use crate::record::units;

const ADVICE: &str = "Drain the node, power it off, and reseat the card and its riser. If the \
    link stays narrow, `gpudb report HOST --no-redact` writes the vendor's report.";

const MOST_LANES: u64 = 32;
/// With fewer, a desktop's second slot would be taken for a fault.
const LEAST_SIBLINGS: usize = 3;

pub fn check(context: &mut Context) {
    // Telling the cards apart takes a while, and most hosts have only the widest links.
    let is_narrow =
        |gpu: &Component| gpu.int(key::LINK_WIDTH).is_some_and(|it| (1..16).contains(&it));
    if !context.gpus().any(|gpu| is_narrow(&gpu)) {
        return;
    }
    let cards = context.machine.cards();
    let linked =
        cards.iter().filter_map(|card| card.iter().find(|gpu| gpu.has(key::LINK_WIDTH)).copied());
    for gpu in linked.clone().filter(is_narrow) {
        let Some((address, width)) = gpu.text(key::PCI_ADDRESS).zip(gpu.int(key::LINK_WIDTH))
        else {
            continue;
        };
        let peers =
            context.fleet.peers.filter(|_| !context.is_as_expected(&[key::LINK_WIDTH.name]));
        let usual = peers.and_then(|peers| peers.usual_at(address, key::LINK_WIDTH));
        let (mut since, mut drains) = (None, None);
        let norm = if let Some((then, lanes)) = wider_before(context, gpu, width) {
            let day = Argument::Figure.of(units::day(then.last_seen));
            text!("and was x{lanes} until {day}", lanes, day)
        } else if let Some(usual) = usual.filter(|usual| usual.value > width) {
            since = peers.and_then(|peers| peers.known_since);
            text!("{hosts} peers have x{lanes}", hosts = usual.hosts, lanes = usual.value)
        } else if let Some(lanes) = wider_siblings(linked.clone(), gpu, width)
            && usual.is_none()
            && !context.is_as_expected(&[key::LINK_WIDTH.name])
        {
            // The slot may be wired so, which is for a person to find out.
            drains = Some(false);
            text!("and those of the host's other cards are x{lanes}", lanes)
        } else {
            continue;
        };
        let message = text!("the link of {address} is x{width}, {norm}", address, width, norm);
        let finding = context.about(address, Warning, message, ADVICE);
        let (clues, figure) = (vec![field(gpu, key::LINK_WIDTH)], MOST_LANES - width);
        context.add(Finding { clues, since, drains, figure, ..finding });
    }
}

/// The newest state in which a card of this kind had a wider link in this slot.
fn wider_before<'a>(
    context: &Context<'a>,
    gpu: Component,
    width: u64,
) -> Option<(&'a Machine, u64)> {
    let address =
        gpu.pci_address().filter(|_| !context.is_stated_by_class(&[key::LINK_WIDTH.name]))?;
    let is_it = |old: &Component| {
        old.pci_address().is_some_and(|it| it.is_same_slot(address))
            && old.chip_key() == gpu.chip_key()
    };
    context.fleet.past.iter().rev().find_map(|state| {
        let lanes = state.gpus().filter(is_it).find_map(|old| old.int(key::LINK_WIDTH))?;
        (lanes > width).then_some((*state, lanes))
    })
}

/// The width that all the other cards of its kind have, if that is more.
fn wider_siblings<'a>(
    all: impl Iterator<Item = Component<'a>>,
    gpu: Component,
    width: u64,
) -> Option<u64> {
    let siblings =
        all.filter(|other| other.position != gpu.position && other.chip_key() == gpu.chip_key());
    let widths: Vec<_> = siblings.filter_map(|other| other.int(key::LINK_WIDTH)).collect();
    widths.iter().copied().min().filter(|least| *least > width && widths.len() >= LEAST_SIBLINGS)
}
