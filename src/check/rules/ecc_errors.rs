//! A card has uncorrectable memory errors.

use super::lost_readings;
use super::prelude::*;
use crate::record::units::counted;

const DRAIN: &str = "Drain the node and reset the GPU. If the errors return, send the vendor the \
    output of `gpudb report HOST --no-redact`, which has the card's serial number.";

pub fn check(context: &mut Context) {
    let machine = context.machine;
    // Partitions repeat their card's counts. Telling cards apart is skipped where all is well.
    if machine.gpus().any(|gpu| fault(gpu).is_some()) {
        for card in machine.cards() {
            let faults = card.iter().filter_map(|gpu| Some((gpu, fault(*gpu)?)));
            if let Some((gpu, fault)) = faults.rev().max_by_key(|(_, fault)| fault.severity) {
                let place =
                    gpu.text(key::PCI_ADDRESS).map(|address| text!(" at {address}", address));
                let message = text!(
                    "{model}{place} {what}",
                    model = gpu.model(),
                    place = place.unwrap_or_default(),
                    what = fault.what
                );
                let finding = Finding::new(context.rule, fault.severity, message, fault.advice);
                // The rule's source is NVIDIA's manual, which is no help with another card.
                let source = finding.source.filter(|_| gpu.vendor() == Some(Vendor::Nvidia));
                context.add(Finding { source, clues: vec![fault.clue], ..finding });
            }
        }
    }
    let unplaced: Vec<_> = machine.system().words(key::UNPLACED_ECC_ERRORS).collect();
    // Last night's counts cannot be paired with tonight's cards, and are the same errors.
    if !lost_readings::check_memory(context) && !unplaced.is_empty() {
        context.report(
            Error,
            text!(
                "uncorrectable memory errors are counted for {unplaced}",
                unplaced = unplaced.join(", ")
            ),
            text!(
                "`amd-smi static` in the same sweep would say which card that is. {DRAIN}",
                DRAIN
            ),
            [],
        );
    }
}

struct Fault {
    severity: Severity,
    what: Text,
    advice: &'static str,
    clue: Clue,
}

/// The gravest that the GPU has.
fn fault(gpu: Component) -> Option<Fault> {
    let errors =
        |key| Some(counted(gpu.int(key).filter(|n| *n > 0)?, "uncorrectable memory error"));
    let (severity, what, advice, clue) = if gpu.flag(key::ECC_REPAIR_FAILED) == Some(true) {
        let advice = "Drain the node, and ask the vendor to replace the card. \
            `gpudb report HOST --no-redact` has its serial number.";
        let what = "has more faulty memory than it can repair".into();
        (Error, what, advice, field(gpu, key::ECC_REPAIR_FAILED))
    } else if let Some(errors) = errors(key::ECC_UNCORRECTABLE) {
        (Error, text!("has {errors}", errors), DRAIN, field(gpu, key::ECC_UNCORRECTABLE))
    } else if gpu.flag(key::ECC_REPAIR_PENDING) == Some(true) {
        let advice = "Let its jobs end, and then reboot or run `sudo nvidia-smi --gpu-reset`.";
        let what = "has faulty memory that stays in use until a reset".into();
        (Warning, what, advice, field(gpu, key::ECC_REPAIR_PENDING))
    } else if let Some(count) = gpu.int(key::ECC_DEFERRED).filter(|count| *count > 0) {
        let what = text!("has {count}", count = counted(count, "deferred memory error"));
        (Warning, what, DRAIN, field(gpu, key::ECC_DEFERRED))
    } else {
        let what = text!(
            "had {errors} before its last reset",
            errors = errors(key::ECC_LIFETIME_UNCORRECTABLE)?
        );
        let advice = "Nothing is needed unless the count grows.";
        (Note, what, advice, field(gpu, key::ECC_LIFETIME_UNCORRECTABLE))
    };
    Some(Fault { severity, what, advice, clue })
}
