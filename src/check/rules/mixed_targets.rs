use super::prelude::*;
use crate::hardware::rocm::{self, Support};

pub const RULE: Rule = Rule {
    id: RuleId::MixedTargets,
    summary: "One override would hit GPUs of different generations",
    explanation: "Discrete GPUs of different generations share the machine, and at least one is \
        unsupported. The plain `HSA_OVERRIDE_GFX_VERSION` applies to all of them, and breaks \
        those that need none.\n\n\
        Some programs' own detection, such as ollama's, has ignored the form for one GPU.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/5069",
        "https://github.com/ROCm/ROCT-Thunk-Interface/pull/104",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let discrete =
        || context.gpus_of(Tool::Rocminfo).filter(|gpu| gpu.flag(key::APU) == Some(false));
    let mut architectures = discrete().filter_map(|gpu| gpu.text(key::ARCHITECTURE));
    let Some(first) = architectures.next() else { return };
    if architectures.all(|other| other == first) {
        return;
    }
    let needy = discrete().find_map(|gpu| {
        Some((
            gpu,
            gpu.target().filter(|target| context.support(target) == Some(Support::Unlisted))?,
        ))
    });
    let Some((gpu, target)) = needy else { return };
    let node = gpu.int(key::NODE).map_or("<node>".to_owned(), |node| node.to_string());
    let value = rocm::best_override(target)
        .filter(|tried| tried.may_help())
        .map_or("<version>", |tried| tried.value);
    let clues: Vec<_> = discrete().map(|gpu| field(gpu, key::NAME)).collect();
    context.report(
        Note,
        format!("an override for {target} would also hit the GPUs of another generation"),
        format!(
            "From ROCm 6.2, set it for that GPU alone: \
            `HSA_OVERRIDE_GFX_VERSION_{node}={value}`. The suffix is the topology node."
        ),
        clues,
    );
}
