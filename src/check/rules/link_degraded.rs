//! A card's PCIe link is narrower than its peers' in that slot.

use super::prelude::*;

const ADVICE: &str = "Drain the node, power it off, and reseat the card and its riser. If the \
    link stays narrow, `gpudb report HOST --no-redact` writes the vendor's report.";

pub fn check(context: &mut Context) {
    // Telling the cards apart takes a while, and most hosts print no link.
    if context.gpus().all(|gpu| gpu.int(key::LINK_WIDTH).is_none()) {
        return;
    }
    let Some(peers) = context.fleet.peers else { return };
    for card in context.machine.cards() {
        if let Some(gpu) = card.iter().find(|gpu| gpu.int(key::LINK_WIDTH).is_some())
            && let Some((address, width)) = gpu.text(key::PCI_ADDRESS).zip(gpu.int(key::LINK_WIDTH))
            && let Some(usual) = peers.usual_at(address, key::LINK_WIDTH)
            && (1..usual.value).contains(&width)
            && !context.is_as_expected(&[key::LINK_WIDTH.name])
        {
            let (hosts, lanes) = (usual.hosts, usual.value);
            let message = text!(
                "the link of {address} is x{width}, {hosts} peers have x{lanes}",
                address,
                width,
                hosts,
                lanes
            );
            let finding = context.about(address, Warning, message, ADVICE);
            let clues = vec![field(*gpu, key::LINK_WIDTH)];
            context.add(Finding { clues, since: peers.known_since, ..finding });
        }
    }
}
