//! The host does not meet its class.

use super::prelude::*;
use crate::check::expect::{Judgement, judge};

pub fn check(context: &mut Context) {
    for class in context.fleet.classes {
        for condition in &class.expectations {
            match judge(context.machine, condition) {
                Judgement::Met => {}
                Judgement::Unmet(found, clue) => {
                    let (class, wanted) =
                        (Argument::Private.of(&class.name), Argument::Private.of(condition));
                    let message = text!(
                        "{found}, where class {class} expects {wanted}",
                        found,
                        class,
                        wanted
                    );
                    let advice = "`gpudb history HOST` shows whether it was once so. Mend the \
                                  host, or its class in the site file.";
                    let finding = context.about(&condition.field, Error, message, advice);
                    let value =
                        context.machine.field(None, &condition.field).and_then(|it| it.as_int());
                    let share = |(value, wanted): (u64, u64)| {
                        value.abs_diff(wanted).checked_div((wanted / 100).max(1))
                    };
                    let figure = value.zip(condition.wanted.as_int()).and_then(share).unwrap_or(0);
                    context.add(Finding { figure, clues: Vec::from_iter(clue), ..finding });
                }
                Judgement::Unsettled(reason) => {
                    context.report_unknown(text!(
                        "class {name}, since {reason}",
                        reason,
                        name = Argument::Private.of(&class.name)
                    ));
                }
            }
        }
    }
}
