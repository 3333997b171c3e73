use super::prelude::*;
use super::target_unsupported::report_unlisted;
use crate::hardware::rocm;

pub const RULE: Rule = Rule {
    id: RuleId::TargetDropped,
    summary: "A newer ROCm no longer has the GPU's target",
    explanation: "An earlier release listed the target and this one does not, so an upgrade \
        removed something that worked. gfx701 has been broken since 2.0. OpenCL for gfx803 has \
        been off by default since 4.5, and ROCm 7 does not start beside such a card. rocBLAS \
        6.4.0 shipped without gfx906 kernels.\n\n\
        It is an error or only a note on the same grounds as `target-unsupported`.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1659",
        "https://github.com/ROCm/clr/issues/269",
        "https://github.com/ROCm/legacy-rocm-build/issues/4625",
    ],
    caused_by: &[RuleId::Wsl],
    check,
};

fn check(context: &mut Context) {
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
            context.report(Warning, message, advice(context, name), clues);
        } else if let Some(last) = context.dropped_after(name) {
            let message = format!(
                "{name} was last on AMD's list in ROCm {}, and is not in {}",
                rocm::with_basis(name, last),
                context.releases()
            );
            report_unlisted(context, &target, Warning, message, advice(context, name).to_owned());
        } else if name == "gfx803" && context.support(name).is_some() {
            let message = "gfx803 has had no support since ROCm 4.0".to_owned();
            report_unlisted(context, &target, Note, message, advice(context, name).to_owned());
        }
    }
}

fn check_polaris_on_rocm_7(context: &mut Context) {
    if let Some(failure) = context.failed_start().filter(|_| context.module_absence().is_none())
        && context.releases().versions().first().is_some_and(|oldest| oldest.major >= 7)
        && let Some(card) = context.cards().into_iter().find(|card| card.target == Some("gfx803"))
    {
        context.report(
            Error,
            format!("ROCm 7 does not start while a gfx803 card ({}) is in the machine", card.name),
            "Remove that card, or go back to ROCm 6.4.2.",
            [card.clue, context.release_clue(), failure],
        );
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
