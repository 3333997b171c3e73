use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::NvidiaDriverTooNew,
    summary: "NVIDIA's driver ignores an old card",
    explanation: "The kernel log says that the card is supported through a legacy branch of \
        the driver. The installed driver ignores it, as any after 470 does a Quadro K4200.\n\n\
        It is a warning when another NVIDIA card works.",
    sources: &["https://github.com/linuxmint/mintdrivers/issues/111"],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let works = context.gpus_of(Tool::Clinfo).any(|gpu| gpu.vendor() == Some(Vendor::Nvidia));
    for event in context.events(Seen::LegacyDriver) {
        let branch = event.subject();
        context.report(
            if works { Warning } else { Error },
            format!("NVIDIA's driver ignores a card that needs the {branch} branch"),
            format!(
                "Install the {branch} driver in place of this one, and hold it at that branch."
            ),
            [event.into()],
        );
    }
}
