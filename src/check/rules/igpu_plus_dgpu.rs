use super::prelude::*;
use crate::check::context::target_named;
use crate::hardware::amd;

pub const RULE: Rule = Rule {
    id: RuleId::IgpuPlusDgpu,
    summary: "Programs may pick the integrated GPU",
    explanation: "The runtime lists an integrated and a discrete GPU. A program may pick or \
        initialise the integrated one, for which it has no code.\n\n\
        It is an error when a library says that it has no code for the integrated target. It is a \
        warning when a program crashed, or when the integrated GPU comes first and so is the \
        default device. Otherwise it seldom matters, and is a note.",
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
        return check_unlisted(context);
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
    // An error that names the discrete target is no fault of the integrated GPU.
    let crash = context.crash().filter(|crash| target_named(crash).is_none());
    let (severity, verb, failure) = match error_about_integrated(context) {
        Some(error) => (Error, "a program picked", Some(error)),
        None if crash.is_some() || integrated == 0 => (Warning, "programs may pick", crash),
        None => (Note, "programs may pick", None),
    };
    let clues = [integrated, first_discrete].map(|index| field(gpus[index], key::NAME));
    context.report(
        severity,
        format!(
            "{verb} the integrated {} instead of the discrete {}",
            name(gpus[integrated]),
            name(gpus[first_discrete])
        ),
        advice + " If that does not help, disable it in the firmware's settings.",
        clues.into_iter().chain(failure.map(Clue::from)),
    );
}

/// People cut the integrated GPU out of a dump, or take the dump with a mask set.
fn check_unlisted(context: &mut Context) {
    if let Some(error) = error_about_integrated(context) {
        let target = target_named(error).unwrap_or_default();
        context.report(
            Error,
            format!("a program picked an integrated {target} instead of the discrete GPU"),
            "Hide it with `ROCR_VISIBLE_DEVICES`, which counts GPUs from 0, or disable it in the \
             firmware's settings.",
            [error.into()],
        );
    }
}

/// An error that names the target of an integrated GPU beside a discrete one.
pub(super) fn error_about_integrated<'a>(context: &Context<'a>) -> Option<&'a Event> {
    context.main_gpus().iter().find(|gpu| gpu.flag(key::APU) == Some(false))?;
    let is_integrated = |target| amd::target(target).is_some_and(|it| it.is_apu == Some(true));
    context.events(Seen::NoCode).find(|error| target_named(error).is_some_and(is_integrated))
}
