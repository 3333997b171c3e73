use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::HostUnreachable,
    summary: "The host did not answer",
    explanation: "In the newest sweep the host could not be reached, or timed out. Any later dump \
        clears this. Until then the other rules judge the host by its last dumps.",
    sources: &[],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let causes = [
        (
            Unreachable,
            "the host could not be reached",
            "Check that it is up and that ssh lets you in.",
        ),
        (
            TimedOut,
            "the host timed out",
            "A GPU that hangs makes these tools hang too. Look at `sudo dmesg` on the host.",
        ),
    ];
    for (code, message, advice) in causes {
        if context.complaint(code).is_some() {
            context.report(Error, message, advice, [Clue::Complaint(code)]);
        }
    }
}
