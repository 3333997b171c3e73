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
                    context.add(Finding { clues: Vec::from_iter(clue), ..finding });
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
