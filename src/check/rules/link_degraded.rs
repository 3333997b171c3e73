use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::LinkDegraded,
    summary: "A card's PCIe link is narrower than its peers' in that slot",
    explanation: "amd-smi or nvidia-smi shows fewer lanes than most of the host's peers have at \
        the same address. The card or its riser is badly seated, or a lane has failed, and copies \
        to the card are slower.\n\n\
        The link's speed is never judged, since an idle card lowers it. A host with no peers is \
        not judged either: many slots are wired with fewer lanes than the card has.",
    sources: &[],
    caused_by: &[],
    check,
};

const ADVICE: &str = "Drain the node, power it off, and reseat the card and its riser. If the \
    link stays narrow, `gpudb report HOST --no-redact` writes the vendor's report.";

fn check(context: &mut Context) {
    // Return before calling `fleet()` if no GPU has a link width, so that the result can be
    // cached per configuration.
    if context.gpus().all(|gpu| gpu.int(key::LINK_WIDTH).is_none()) {
        return;
    }
    let Some(peers) = context.fleet().peers else { return };
    for card in context.machine.cards() {
        if let Some(gpu) = card.iter().find(|gpu| gpu.int(key::LINK_WIDTH).is_some())
            && let Some((address, width)) = gpu.text(key::PCI_ADDRESS).zip(gpu.int(key::LINK_WIDTH))
            && let Some(usual) = peers.usual_at(address, key::LINK_WIDTH)
            && (1..usual.value).contains(&width)
            && !context.is_as_expected(&[key::LINK_WIDTH.name])
        {
            let (hosts, lanes) = (usual.hosts, usual.value);
            let message = format!("the link of {address} is x{width}, {hosts} peers have x{lanes}");
            let finding = context.about(address, Warning, message, ADVICE);
            let clues = vec![field(*gpu, key::LINK_WIDTH)];
            context.add(Finding { clues, since: peers.known_since, ..finding });
        }
    }
}
