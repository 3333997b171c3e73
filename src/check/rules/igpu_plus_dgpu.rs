use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::IgpuPlusDgpu,
    summary: "Programs may pick the integrated GPU",
    explanation: "The runtime lists an integrated and a discrete GPU. A program may pick or \
        initialise the integrated one, for which it has no code.\n\n\
        It is a warning when the integrated GPU comes first, and so is the default device. It does \
        not matter for builds that cover both targets, or where a mask is set that rocminfo does \
        not reflect.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/3401",
        "https://github.com/ROCm/TheRock/issues/5543",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let mut gpus = context.rocm_gpus();
    gpus.retain(|gpu| gpu.is_seen_by(Tool::Rocminfo) || gpu.is_seen_by(Tool::HipBanner));
    let Some(integrated) = gpus.iter().position(|gpu| gpu.flag(key::APU) == Some(true)) else {
        return;
    };
    let discrete: Vec<_> =
        (0..gpus.len()).filter(|&index| gpus[index].flag(key::APU) == Some(false)).collect();
    let Some(&first_discrete) = discrete.first() else { return };
    let advice = if context.machine.system().flag(key::GPU_COUNT_EXACT) == Some(true) {
        let mask = discrete.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        format!(
            "Hide it with `HIP_VISIBLE_DEVICES={mask}`, or lower down with \
             `ROCR_VISIBLE_DEVICES={mask}`. Do not set both."
        )
    } else {
        "Hide it with `HIP_VISIBLE_DEVICES`. The index counts GPUs from 0, and takes the whole \
         output of `rocminfo` to work out."
            .to_owned()
    };
    let name = |gpu: Component| gpu.target().unwrap_or(gpu.model()).to_owned();
    context.report(
        if integrated == 0 { Warning } else { Note },
        format!(
            "programs may pick the integrated {} instead of the discrete {}",
            name(gpus[integrated]),
            name(gpus[first_discrete])
        ),
        advice,
        [field(gpus[integrated], key::NAME), field(gpus[first_discrete], key::NAME)],
    );
}
