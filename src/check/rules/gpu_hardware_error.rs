use super::prelude::*;
use crate::hardware::nvidia;

pub const RULE: Rule = Rule {
    id: RuleId::GpuHardwareError,
    summary: "The kernel logged a fault of the card itself",
    explanation: "A card left the bus, reached its critical temperature, or had an uncorrectable \
        or a fatal PCIe error. Or NVIDIA's driver logged an Xid that means a fault of the card: 48, 64, 74, 79, 92, 95 or 119.\n\n\
        Other Xids, such as 13 and 31, are a program's fault and are not reported. A log can \
        reach back to before a repair.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1386",
        "https://docs.nvidia.com/deploy/xid-errors/analyzing-xid-catalog.html",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let card =
        |event: &Event| event.address().map_or("a GPU".to_owned(), |at| format!("the GPU at {at}"));
    for error in context.events(Seen::HardwareError) {
        let advice = if error.subject() == "critical temperature" {
            "Check the fans, the airflow and the card's heat sink before it takes more work."
        } else {
            "Power the host off and on, and check the card's power and seating. If it happens \
             again, test the cards one at a time and call the vendor."
        };
        let message = format!("the driver says of {}: {}", card(error), error.subject());
        context.report(Error, message, advice, [error.into()]);
    }
    for xid in context.events(Seen::Xid) {
        if let Some((meaning, action)) = nvidia::fatal_xid(xid.subject().trim_start_matches("Xid "))
        {
            let message = format!("{} {meaning} ({})", card(xid), xid.subject());
            context.report(Error, message, action, [xid.into()]);
        }
    }
}
