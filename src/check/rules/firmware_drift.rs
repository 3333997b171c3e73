use super::prelude::*;
use crate::record::{group_by, units};

pub const RULE: Rule = Rule {
    id: RuleId::FirmwareDrift,
    summary: "GPU firmware differs between cards, or is old",
    explanation: "Cards with one chip id print different packet processor or SDMA firmware, so an \
        update missed some. `gpudb outliers` finds the same between hosts.\n\n\
        Packet processor firmware below 177 on gfx942, or 24 on gfx950, is a note. Those are \
        RCCL's thresholds for the MEC firmware; that this field is the same is an inference, and \
        hosts below them do work.",
    sources: &[
        "https://github.com/ROCm/rccl/pull/1867",
        "https://github.com/ROCm/legacy-rocm-build/issues/5724",
    ],
    caused_by: &[],
    check,
};

const FIRMWARE: [(Key<u64>, &str); 2] =
    [(key::FIRMWARE_PACKET_PROCESSOR, "packet processor"), (key::FIRMWARE_SDMA, "SDMA")];
const LEAST_PACKET_PROCESSOR: [(&str, u64); 2] = [("gfx942", 177), ("gfx950", 24)];

fn check(context: &mut Context) {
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
                        format!("{} on {}", cards[0].1, units::counted(cards.len(), "card"))
                    })
                    .collect();
                let message =
                    format!("equal cards have different {title} firmware: {}", listed.join(", "));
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
                format!(
                    "packet processor firmware {version} is below the {least} that RCCL looks \
                    for on {target}"
                ),
                "Update the driver and its firmware. Until then, `HSA_NO_SCRATCH_RECLAIM=1` is a \
                 stopgap that costs memory.",
                [field(gpu, FIRMWARE[0].0)],
            );
        }
    }
}
