//! One override would hit GPUs of different generations.

use super::prelude::*;
use crate::hardware::rocm::{self, Support};

pub fn check(context: &mut Context) {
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
    let node = gpu.int(key::NODE).map_or("<node>".into(), |node| node.to_text());
    let value = rocm::best_override(target)
        .filter(|tried| tried.may_help())
        .map_or("<version>", |tried| tried.value);
    let clues: Vec<_> = discrete().map(|gpu| field(gpu, key::NAME)).collect();
    context.report(
        Note,
        text!("an override for {target} would also hit the GPUs of another generation", target),
        text!(
            "From ROCm 6.2, set it for that GPU alone: \
            `HSA_OVERRIDE_GFX_VERSION_{node}={value}`. The suffix is the topology node.",
            node,
            value
        ),
        clues,
    );
}
