//! ROCm's libraries are not built for the GPU.

use super::prelude::*;
use crate::check::context::UsedTarget;
use crate::hardware::amd;
use crate::hardware::rocm::{self, Support};

const NEEDS_A_NEWER_CARD: &str =
    "No setting helps: ROCm needs a newer card. Mesa's OpenCL or Vulkan may work on this one.";

pub fn check(context: &mut Context) {
    check_cards_that_do_not_start(context);
    let releases = context.releases();
    for target in context.used_targets() {
        let name = target.name;
        let (message, unexcused) = match context.support(name) {
            _ if matches!(name, "gfx701" | "gfx803") => continue,
            _ if context.dropped_after(name).is_some() => continue,
            _ if amd::major(name).is_some_and(|major| major < 8) => {
                let message = text!("{name} is older than any GPU that ROCm supports", name);
                let finding = context.report(Error, message, NEEDS_A_NEWER_CARD, target.clues());
                finding.explains = &[Symptom::NoGpu, Symptom::NoCode];
                continue;
            }
            Some(Support::Unlisted) => (
                text!(
                    "{name} is not on AMD's list of supported targets for {releases}",
                    name,
                    releases
                ),
                Warning,
            ),
            Some(Support::Builds) => (
                text!(
                    "{name} is at best enabled without a guarantee in {releases}",
                    name,
                    releases
                ),
                Note,
            ),
            None if !context.ships(name) && !context.is_worked_around(&target) => {
                context.report_unknown(text!(
                    "whether {name} is supported in {releases}: gpudb's table does not know",
                    name,
                    releases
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
    message: Text,
    advice: Text,
) {
    let clues = target.clues().chain([context.release_clue()]);
    match (target.no_code, context.why_it_may_work(target)) {
        (Some(_), _) if context.has_device_wheel(target.name) => {}
        // A rocBLAS that cannot read its TensileLibrary lacks the target, whatever AMD's has.
        (Some(error), _) if !context.ships(target.name) || error.get("kernels").is_some() => {
            context.report(Error, message, advice, clues);
        }
        // AMD's rocBLAS ships this target and the error names it, so the application's own build
        // lacks it. Leave that to `missing-kernels`.
        (Some(error), _) if error.target().is_some() => {}
        _ if context.is_worked_around(target) => {}
        (Some(_), _) => {
            let advice = "That is why most wheels and applications leave it out.";
            context.report(Warning, message, advice, clues);
        }
        (None, Some(reason)) => {
            context.report(
                Note,
                text!("{message}, but {reason}", message, reason),
                text!(
                    "If a library lacks code for it, use a build made for {name}.",
                    name = target.name
                ),
                clues,
            );
        }
        (None, None) => {
            let failure = context.crash().or(context.hang());
            let is_guess = target.gpu.is_some_and(Component::is_only_named) && failure.is_none();
            let clues = clues.chain(failure.map(Clue::from));
            context.report(if is_guess { Note } else { unexcused }, message, advice, clues);
        }
    }
}

fn check_cards_that_do_not_start(context: &mut Context) {
    let cards = context.cards();
    if let Some(failure) = context.failed_start()
        && let Some(card) = cards.first()
        && cards.iter().all(|card| card.is_too_old())
    {
        context
            .report(
                Error,
                text!("the {name} card is older than any GPU that ROCm supports", name = card.name),
                NEEDS_A_NEWER_CARD,
                [card.clue.clone(), failure],
            )
            .explains = &[Symptom::NoModule];
    }
    // The runtime starts on most unlisted cards, so this is only a guess.
    let is_unlisted = |target| context.support(target) == Some(Support::Unlisted);
    if let Some(failure) = context.failed_start().filter(|_| context.machine.reports_a_problem())
        && cards.iter().all(|card| card.target.is_some_and(is_unlisted) && !card.is_too_old())
        && let Some((card, target)) = cards.first().and_then(|card| Some((card, card.target?)))
    {
        let message = text!(
            "{target} is not on AMD's list of supported targets for {releases}",
            target,
            releases = context.releases()
        );
        let advice = advice(context, target);
        context.report(Note, message, advice, [card.clue.clone(), failure]);
    }
    if let Some((card, first)) = context.card_newer_than_release() {
        let fatal = context.event(Seen::GpuInitFailed).map(Clue::from);
        context
            .report(
                context.severity_of_lost_card(),
                text!(
                    "the {name} card is newer than {releases}, whose driver cannot start it",
                    name = card.name,
                    releases = context.releases()
                ),
                text!("Upgrade to ROCm {first} or later, with its driver and firmware.", first),
                [card.clue, context.release_clue()].into_iter().chain(fatal),
            )
            .explains = &[Symptom::NoFirmware];
    }
}

fn advice(context: &Context, target: &str) -> Text {
    let first = rocm::usable_in(target).find(|(_, support)| *support == Support::Supported);
    let advice = match first {
        Some((release, _)) => text!(
            "Prefer a build made for {target}, which ROCm first supported in {release}.",
            target,
            release = rocm::with_basis(target, release)
        ),
        None => text!("Prefer a build made for {target}, such as your distribution's.", target),
    };
    let is_tried = |value: &str| context.events(Seen::Override).any(|tried| tried.value == value);
    advice.then(match rocm::best_override(target) {
        _ if context.wsl().is_some() => Text::default(),
        Some(best) if is_tried(best.value) => {
            text!(
                "On the override {value}: {record}",
                value = best.value,
                record = Text::from(best.record)
            )
        }
        Some(best) if best.may_help() => {
            text!("Unofficially, try {best}", best = Argument::Figure.of(best))
        }
        Some(best) => text!(
            "Avoid the override {value}. {record}",
            value = best.value,
            record = Text::from(best.record)
        ),
        None => "gpudb knows of no override that helps.".into(),
    })
}
