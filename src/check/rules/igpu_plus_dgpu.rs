//! Programs may pick the integrated GPU.

use super::prelude::*;

pub fn check(context: &mut Context) {
    let mut gpus = context.rocm_gpus();
    gpus.retain(|gpu| gpu.is_in_runtime());
    let Some(integrated) = gpus.iter().position(|gpu| gpu.flag(key::APU) == Some(true)) else {
        return check_unlisted(context);
    };
    let discrete: Vec<_> =
        (0..gpus.len()).filter(|&index| gpus[index].flag(key::APU) == Some(false)).collect();
    let Some(&first_discrete) = discrete.first() else { return };
    let advice = if context.machine.system().flag(key::GPU_COUNT_EXACT) == Some(true) {
        let mask = discrete.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        text!(
            "Hide it with `HIP_VISIBLE_DEVICES={mask}`, or lower down with \
             `ROCR_VISIBLE_DEVICES={mask}`. Do not set both.",
            mask
        )
    } else {
        "Hide it with `HIP_VISIBLE_DEVICES`. The index counts GPUs from 0, and takes the whole \
         output of `rocminfo` to work out."
            .into()
    };
    let name = |gpu: Component| gpu.target().unwrap_or(gpu.model()).to_owned();
    // An error that names the discrete target is no fault of the integrated GPU.
    let crash = context.crash().filter(|crash| crash.target().is_none());
    let (severity, verb, failure) = match context.error_about_integrated() {
        Some(error) => (Error, "a program picked", Some(error)),
        None if crash.is_some() || integrated == 0 => (Warning, "programs may pick", crash),
        None => (Note, "programs may pick", None),
    };
    let clues = [integrated, first_discrete].map(|index| field(gpus[index], key::NAME));
    context.report(
        severity,
        text!(
            "{verb} the integrated {integrated} instead of the discrete {first_discrete}",
            verb,
            integrated = name(gpus[integrated]),
            first_discrete = name(gpus[first_discrete])
        ),
        advice.then("If that does not help, disable it in the firmware's settings."),
        clues.into_iter().chain(failure.map(Clue::from)),
    );
}

/// People cut the integrated GPU out of a dump, or take the dump with a mask set.
fn check_unlisted(context: &mut Context) {
    if let Some(error) = context.error_about_integrated() {
        let target = error.target().unwrap_or_default();
        context.report(
            Error,
            text!("a program picked an integrated {target} instead of the discrete GPU", target),
            "Hide it with `ROCR_VISIBLE_DEVICES`, which counts GPUs from 0, or disable it in the \
             firmware's settings.",
            [error.into()],
        );
    }
}
