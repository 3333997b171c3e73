//! A newer ROCm no longer has the GPU's target.

use super::prelude::*;
use super::target_unsupported::report_unlisted;
use crate::hardware::rocm;

pub fn check(context: &mut Context) {
    check_polaris_on_rocm_7(context);
    let has_empty_platform = context
        .platforms()
        .iter()
        .any(|platform| platform.name.starts_with("AMD") && platform.device_count == Some(0));
    for target in context.used_targets() {
        let name = target.name;
        let clues = target.clues().chain([context.release_clue()]);
        if name == "gfx701" {
            let advice =
                "Only ROCm 1.9 and older work with it. Mesa's OpenCL or Vulkan may serve instead.";
            context.report(Warning, "gfx701 has not worked since ROCm 2.0", advice, clues);
        } else if name == "gfx803" && has_empty_platform {
            let message = "AMD's OpenCL has left out gfx803 since ROCm 4.5";
            let finding = context.report(Error, message, advice(context, name), clues);
            finding.explains = &[Symptom::NoOpencl];
        } else if let Some(last) = context.dropped_after(name) {
            let message = text!(
                "{name} was last on AMD's list in ROCm {last}, and is not in {releases}",
                name,
                last = rocm::with_basis(name, last),
                releases = context.releases()
            );
            report_unlisted(context, &target, Warning, message, advice(context, name).into());
        } else if name == "gfx803" && context.support(name).is_some() {
            let message = "gfx803 has had no support since ROCm 4.0".into();
            report_unlisted(context, &target, Note, message, advice(context, name).into());
        }
    }
}

fn check_polaris_on_rocm_7(context: &mut Context) {
    if let Some(failure) = context.failed_start().filter(|_| context.module_absence().is_none())
        && context.releases().versions().first().is_some_and(|oldest| oldest.major >= 7)
        && let Some(card) = context.cards().into_iter().find(|card| card.target == Some("gfx803"))
    {
        context
            .report(
                Error,
                text!(
                    "ROCm 7 does not start while a gfx803 card ({name}) is in the machine",
                    name = card.name
                ),
                "Remove that card, or go back to ROCm 6.4.2.",
                [card.clue, context.release_clue(), failure],
            )
            .explains = &[Symptom::NoKfd];
    }
}

fn advice(context: &Context, target: &str) -> &'static str {
    let is_before_6 = context.releases().versions().first().is_some_and(|oldest| oldest.major < 6);
    match target {
        "gfx803" if is_before_6 => {
            "On ROCm 5, `ROC_ENABLE_PRE_VEGA=1` brings OpenCL back. Go no further than 6.4.2, \
             since ROCm 7 rejects the chip."
        }
        "gfx803" => {
            "ROCm 5.7 is the last with its rocBLAS kernels, and there `ROC_ENABLE_PRE_VEGA=1` \
             brings OpenCL back. Otherwise use Mesa's OpenCL or Vulkan."
        }
        "gfx906" => {
            "Users found that ROCm 6.3 still works. Otherwise use a distribution's or community \
             build that has gfx906."
        }
        _ => "Stay on a release that has it, or use a distribution's or community build that does.",
    }
}
