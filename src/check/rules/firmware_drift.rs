//! GPU firmware differs between cards, or is old.

use super::prelude::*;
use crate::record::{group_by, units};

const FIRMWARE: [(Key<u64>, &str); 2] =
    [(key::FIRMWARE_PACKET_PROCESSOR, "packet processor"), (key::FIRMWARE_SDMA, "SDMA")];
const LEAST_PACKET_PROCESSOR: [(&str, u64); 2] = [("gfx942", 177), ("gfx950", 24)];

pub fn check(context: &mut Context) {
    for alike in group_by(context.gpus(), |gpu| gpu.chip_key()) {
        for (name, title) in FIRMWARE {
            let versions = group_by(
                alike.iter().filter_map(|gpu| Some((*gpu, gpu.int(name)?))),
                |(_, version)| *version,
            );
            if versions.len() > 1 {
                let listed: Vec<_> = versions
                    .iter()
                    .map(|cards| {
                        text!(
                            "{cards} on {other_cards}",
                            cards = cards[0].1,
                            other_cards = units::counted(cards.len(), "card")
                        )
                    })
                    .collect();
                let message = text!(
                    "equal cards have different {title} firmware: {listed}",
                    title,
                    listed = Text::join(listed, ", ")
                );
                context.report(
                    Warning,
                    message,
                    "Update the driver and its firmware, and reboot.",
                    versions.iter().map(|cards| field(cards[0].0, name)),
                );
            }
        }
    }
    for gpu in context.gpus() {
        let least = LEAST_PACKET_PROCESSOR.iter().find(|(target, _)| gpu.target() == Some(target));
        if let Some((version, (target, least))) =
            gpu.int(FIRMWARE[0].0).zip(least).filter(|(version, (_, least))| version < least)
        {
            context.report(
                Note,
                text!(
                    "packet processor firmware {version} is below the {least} that RCCL looks \
                    for on {target}",
                    version,
                    least,
                    target
                ),
                "Update the driver and its firmware. Until then, `HSA_NO_SCRATCH_RECLAIM=1` is a \
                 stopgap that costs memory.",
                [field(gpu, FIRMWARE[0].0)],
            );
        }
    }
}
