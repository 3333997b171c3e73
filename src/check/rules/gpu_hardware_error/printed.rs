//! The faults that amd-smi, nvidia-smi and lspci show.

use super::advice;
use crate::check::rules::prelude::*;
use crate::record::Action;

const ASK_AGAIN: &str = "Run the tool again on the host. If the card still does not answer, read \
    `sudo dmesg`, drain the node and power it off and on.";

pub fn check(context: &mut Context) {
    let machine = context.machine;
    // Nearly every card has none of these fields, and telling cards apart takes longer.
    let has_sign = |gpu: Component| {
        [key::UNRESPONSIVE, key::METRICS_UNAVAILABLE, key::INFOROM_CORRUPT]
            .iter()
            .any(|it| gpu.has(*it))
            || gpu.has(key::RECOVERY_ACTION)
            || gpu.has(key::MISSED_BY)
            || gpu.has(key::UNREADABLE_FIGURES)
    };
    if !machine.gpus().any(has_sign) {
        return;
    }
    let is_ticket = machine.reports_a_problem();
    for card in machine.cards() {
        let gpu = card[0];
        let has_counts = |it: Component| it.has(key::ECC_UNCORRECTABLE);
        let has_sibling_with_counts =
            || machine.gpus().any(|it| it.model() == gpu.model() && has_counts(it));
        let (severity, what, advice, clue): (_, Text, _, _) = if gpu.has(key::UNRESPONSIVE) {
            (Error, "does not answer".into(), advice(Action::Reseat), field(gpu, key::UNRESPONSIVE))
        } else if let Some(action) = gpu.text(key::RECOVERY_ACTION) {
            let what = text!("needs a recovery action, says nvidia-smi: {action}", action);
            (Error, what, advice(Action::Reboot), field(gpu, key::RECOVERY_ACTION))
        } else if let Some(tool) = gpu.text(key::MISSED_BY).filter(|_| !is_ticket) {
            let what = text!("is missing from {tool}, which lists the other such cards", tool);
            (Warning, what, ASK_AGAIN, field(gpu, key::PCI_ADDRESS))
        } else if gpu.has(key::METRICS_UNAVAILABLE)
            && !card.iter().copied().any(has_counts)
            && has_sibling_with_counts()
        {
            let what = "gives amd-smi no figures, unlike the other such cards".into();
            (Warning, what, ASK_AGAIN, field(gpu, key::METRICS_UNAVAILABLE))
        } else if gpu.has(key::INFOROM_CORRUPT) {
            let advice = "The card can compute, but its record of memory errors is in doubt. Ask \
                the vendor to repair or replace it.";
            (Warning, "has a corrupt infoROM".into(), advice, field(gpu, key::INFOROM_CORRUPT))
        } else if gpu.has(key::UNREADABLE_FIGURES) {
            let advice = "Check that its fan turns and its power cables are seated. A reboot may \
                clear the sensor.";
            let what = "has a sensor that nvidia-smi cannot read".into();
            (Warning, what, advice, field(gpu, key::UNREADABLE_FIGURES))
        } else {
            continue;
        };
        let at = gpu.pci_address().map(|address| text!(" at {address}", address));
        let message = text!("{model}{at} {what}", model = gpu.model(), at, what);
        context.report(severity, message, advice, [clue]);
    }
}
