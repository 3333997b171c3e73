use super::prelude::*;
use crate::check::context::chip_named;

pub const RULE: Rule = Rule {
    id: RuleId::PcieAtomics,
    summary: "The path to the card lacks PCIe atomics",
    explanation: "The kernel log says `PCI rejects atomics`, and the card is left out. Or the \
        runtime says `Pcie atomics not enabled`, and refuses kernels that print or call the \
        host. The CPU, the board and every switch or tunnel on the way must carry atomic \
        operations.\n\n\
        It is a warning when a GPU is listed. The driver's `PCIE atomic ops is not supported` \
        alone is a note, since the card starts all the same.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/722",
        "https://github.com/ROCm/legacy-rocm-build/issues/4198",
    ],
    caused_by: &[],
    check,
};

const MOVE_THE_CARD: &str = "Put the card in a slot that is wired to the CPU, with no riser, USB4 \
    or Thunderbolt in between. If that fails, the CPU or the board lacks atomics. In a virtual \
    machine, enable them on the guest's PCIe port.";

fn check(context: &mut Context) {
    for rejection in context.events(Seen::AtomicsRejected) {
        let card = chip_named(rejection).map_or(rejection.subject(), |chip| chip.code_name);
        context.report(
            context.severity_of_lost_card(),
            format!("the driver skipped a card ({card}) for lack of PCIe atomics"),
            MOVE_THE_CARD,
            [rejection.into()],
        );
    }
    let lack = context.event(Seen::AtomicsMissing).map(Clue::from);
    if let Some(refusal) = context.event(Seen::HostcallRefused) {
        context.report(
            Warning,
            "kernels that print or call the host are refused for lack of PCIe atomics",
            MOVE_THE_CARD,
            [refusal.into()].into_iter().chain(lack),
        );
    } else if lack.is_some() && context.event(Seen::AtomicsRejected).is_none() {
        context.report(
            Note,
            "a card has no PCIe atomics, which most programs do not need",
            "If a program fails with `hostcall not supported`, use a slot that is wired to the CPU.",
            lack,
        );
    }
}
