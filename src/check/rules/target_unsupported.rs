use super::prelude::*;
use crate::check::context::{UsedTarget, target_named};
use crate::hardware::amd;
use crate::hardware::rocm::{self, Support};

pub const RULE: Rule = Rule {
    id: RuleId::TargetUnsupported,
    summary: "ROCm's libraries are not built for the GPU",
    explanation: "A GPU's gfx target is not on AMD's list for the ROCm release. The runtime \
        sees the GPU, but prebuilt libraries hold no code for it. It is an error when a \
        program says so, as with an invalid device function or a missing TensileLibrary file, \
        and when the card is too old or too new for the runtime to start.\n\n\
        It is only a note if work ran on the GPU, if rocBLAS has its kernels all the same, or \
        with a distribution's or a nightly build. A dump only narrows the release, and the \
        rule stays quiet if any candidate supports the target; the text or `--rocm` can name \
        one. An integrated GPU beside a discrete one is left to `igpu-plus-dgpu`.",
    sources: &[
        "https://github.com/ROCm/rocBLAS/issues/1398",
        "https://github.com/ROCm/legacy-rocm-build/issues/4557",
        "https://github.com/ROCm/legacy-rocm-build/issues/2527",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
    check_cards_that_do_not_start(context);
    let releases = context.releases();
    for target in context.used_targets() {
        let name = target.name;
        let (message, unexcused) = match context.support(name) {
            _ if matches!(name, "gfx701" | "gfx803") => continue,
            _ if context.dropped_after(name).is_some() => continue,
            _ if amd::major(name) < Some(8) && amd::major(name).is_some() => {
                (format!("{name} is older than any GPU that ROCm supports"), Warning)
            }
            Some(Support::Unlisted) => (
                format!("{name} is not on AMD's list of supported targets for {releases}"),
                Warning,
            ),
            Some(Support::Builds) => {
                (format!("{name} is at best enabled without a guarantee in {releases}"), Note)
            }
            None if !context.ships(name) && !context.is_worked_around(&target) => {
                context.report_unknown(format!(
                    "whether {name} is supported in {releases}: gpudb's table does not know"
                ));
                continue;
            }
            _ => continue,
        };
        report_unlisted(context, &target, unexcused, message, advice(context, name));
    }
}

/// Reports a target missing from AMD's support list. The severity depends mainly on whether the
/// input shows a missing-kernel error.
pub(super) fn report_unlisted(
    context: &mut Context,
    target: &UsedTarget,
    unexcused: Severity,
    message: String,
    advice: String,
) {
    let clues = target.clues().chain([context.release_clue()]);
    match (target.no_code, context.why_it_may_work(target)) {
        (Some(_), _) if !context.ships(target.name) => {
            context.report(Error, message, advice, clues)
        }
        // AMD's rocBLAS ships this target and the error names it, so the application's own build
        // lacks it. Leave that to `missing-kernels`.
        (Some(error), _) if target_named(error).is_some() => {}
        _ if context.is_worked_around(target) => {}
        (Some(_), _) => {
            let advice = "That is why most wheels and applications leave it out.";
            context.report(Warning, message, advice, clues);
        }
        (None, Some(reason)) => context.report(
            Note,
            format!("{message}, but {reason}"),
            format!("If a library lacks code for it, use a build made for {}.", target.name),
            clues,
        ),
        (None, None) => context.report(unexcused, message, advice, clues),
    }
}

fn check_cards_that_do_not_start(context: &mut Context) {
    let cards = context.cards();
    if let Some(failure) = context.failed_start()
        && let Some(card) = cards.first()
        && cards.iter().all(|card| card.generation.is_some_and(|generation| generation < 8))
    {
        context.report(
            Error,
            format!("the {} card is older than any GPU that ROCm supports", card.name),
            "No setting helps: ROCm needs a newer card. Mesa's OpenCL or Vulkan may work on this one.",
            [card.clue.clone(), failure],
        );
    }
    if let Some((card, first)) = context.card_newer_than_release() {
        let fatal = context.event(Seen::GpuInitFailed).map(Clue::from);
        context.report(
            context.severity_of_lost_card(),
            format!(
                "the {} card is newer than {}, whose driver cannot start it",
                card.name,
                context.releases()
            ),
            format!("Upgrade to ROCm {first} or later, with its driver and firmware."),
            [card.clue, context.release_clue()].into_iter().chain(fatal),
        );
    }
}

fn advice(context: &Context, target: &str) -> String {
    let first = rocm::usable_in(target).find(|(_, support)| *support == Support::Supported);
    let mut advice = match first {
        Some((release, _)) => format!(
            "Prefer a build made for {target}, which ROCm first supported in {}.",
            rocm::with_basis(target, release)
        ),
        None => format!("Prefer a build made for {target}, such as your distribution's."),
    };
    let is_tried = |value: &str| context.events(Seen::Override).any(|tried| tried.value == value);
    advice += &match rocm::best_override(target) {
        _ if context.wsl().is_some() => String::new(),
        Some(best) if is_tried(best.value) => {
            format!(" On the override {}: {}", best.value, best.record)
        }
        Some(best) if best.may_help() => format!(" Unofficially, try {best}"),
        Some(best) => format!(" Avoid the override {}. {}", best.value, best.record),
        None => " gpudb knows of no override that helps.".to_owned(),
    };
    advice
}
