use super::prelude::*;
use crate::hardware::rocm::{self, Support};

pub const RULE: Rule = Rule {
    id: RuleId::TargetUnsupported,
    summary: "ROCm's libraries are not built for the GPU",
    explanation: "A GPU's gfx target is not on AMD's list for the ROCm release. The runtime sees \
        the GPU, but prebuilt libraries hold no code for it, so programs stop with an invalid \
        device function or a missing TensileLibrary file.\n\n\
        A dump only narrows the release, and the rule stays quiet if any candidate supports the \
        target; `--rocm` names one. It does not matter for OpenCL or Vulkan work, or with a \
        distribution's or TheRock's build that covers the target. An integrated GPU beside a \
        discrete one is left to `igpu-plus-dgpu`.",
    sources: &[
        "https://github.com/ROCm/rocBLAS/issues/1398",
        "https://github.com/ROCm/legacy-rocm-build/issues/4557",
        "https://github.com/ROCm/legacy-rocm-build/issues/2527",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let gpus = context.rocm_gpus();
    let has_discrete = gpus.iter().any(|gpu| gpu.flag(key::APU) == Some(false));
    let releases = context.releases();
    for gpu in gpus {
        let is_spare = has_discrete && gpu.flag(key::APU) == Some(true);
        let is_worked_around = is_overridden(gpu) && context.options.rocm.is_none();
        let Some(target) = gpu.target().filter(|_| !is_spare && !is_worked_around) else {
            continue;
        };
        let clues = [field(gpu, key::NAME), system_field(key::RUNTIME_VERSION)];
        match context.support(target) {
            Some(Support::Unlisted) if context.dropped_after(target).is_none() => {
                context.report(
                    Warning,
                    format!("{target} is not on AMD's list of supported targets for {releases}"),
                    advice(target),
                    clues,
                );
            }
            Some(Support::Builds) => {
                context.report(
                    Note,
                    format!("{target} is at best enabled without a guarantee in {releases}"),
                    advice(target),
                    clues,
                );
            }
            None => context.report_unknown(format!(
                "whether {target} is supported in {releases}: gpudb's table does not know"
            )),
            Some(_) => {}
        }
    }
}

fn advice(target: &str) -> String {
    let mut advice =
        match rocm::usable_in(target).find(|(_, support)| *support == Support::Supported) {
            Some((release, _)) => format!(
                "Prefer a build made for {target}, which ROCm first supported in {}.",
                rocm::with_basis(target, release)
            ),
            None => format!("Prefer a build made for {target}, such as your distribution's."),
        };
    advice += &match rocm::best_override(target) {
        Some(tried) if tried.may_help() => format!(" Unofficially, try {tried}"),
        Some(tried) => format!(" Avoid the override {}. {}", tried.value, tried.record),
        None => " gpudb knows of no override that helps.".to_owned(),
    };
    advice
}
