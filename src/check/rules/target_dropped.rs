use super::prelude::*;
use crate::hardware::rocm;

pub const RULE: Rule = Rule {
    id: RuleId::TargetDropped,
    summary: "A newer ROCm no longer has the GPU's target",
    explanation: "An earlier release listed the target and this one does not, so an upgrade \
        removed something that worked. OpenCL for gfx803 has been off by default since 4.5, and \
        ROCm 7 rejects the chip; rocBLAS 6.4.0 shipped without gfx906 kernels.\n\n\
        Distributions' and community builds may still have the target.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1659",
        "https://github.com/ROCm/clr/issues/269",
        "https://github.com/ROCm/legacy-rocm-build/issues/4625",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let has_empty_platform = context
        .platforms()
        .iter()
        .any(|platform| platform.name.starts_with("AMD") && platform.device_count == Some(0));
    for gpu in context.rocm_gpus() {
        let Some(target) = gpu.target() else { continue };
        let message = match context.dropped_after(target) {
            Some(last) => format!(
                "{target} was last on AMD's list in ROCm {}, and is not in {}",
                rocm::with_basis(target, last),
                context.releases()
            ),
            None if target == "gfx803" && has_empty_platform => {
                "AMD's OpenCL has left out gfx803 since ROCm 4.5".to_owned()
            }
            None => continue,
        };
        let advice = match target {
            "gfx803" => {
                "On ROCm 5, `ROC_ENABLE_PRE_VEGA=1` brings OpenCL back. Go no further than 6.4.2, \
                 since ROCm 7 rejects the chip."
            }
            "gfx906" => {
                "Users found that ROCm 6.3 still works. Otherwise use a distribution's or \
                 community build that has gfx906."
            }
            _ => {
                "Stay on a release that has it, or use a distribution's or community build that \
                 does."
            }
        };
        context.report(
            Warning,
            message,
            advice,
            [field(gpu, key::NAME), system_field(key::RUNTIME_VERSION)],
        );
    }
}
