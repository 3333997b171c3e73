use super::prelude::*;
use crate::check::expect::{Judgement, judge};

pub const RULE: Rule = Rule {
    id: RuleId::Expectation,
    summary: "The host does not meet its class",
    explanation: "A condition of the host's class in the [site file](site-file.md) does not hold. \
        A condition on a device's field must hold for every GPU. `check --expect` reports under \
        this id too.\n\n\
        A condition that the dumps cannot settle is listed as not checked.",
    sources: &[],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    for class in context.fleet().classes {
        for condition in &class.expectations {
            match judge(context.machine, condition) {
                Judgement::Met => {}
                Judgement::Unmet(found, clue) => {
                    let message =
                        format!("{found}, where class {} expects {condition}", class.name);
                    let advice = "`gpudb history HOST` shows whether it was once so. Mend the \
                                  host, or its class in the site file.";
                    let finding = context.about(&condition.field, Error, message, advice);
                    context.add(Finding { clues: Vec::from_iter(clue), ..finding });
                }
                Judgement::Unsettled(reason) => {
                    context.report_unknown(format!("class {}, since {reason}", class.name));
                }
            }
        }
    }
}
