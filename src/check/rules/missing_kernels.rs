use super::prelude::*;
use crate::check::context::target_named;

pub const RULE: Rule = Rule {
    id: RuleId::MissingKernels,
    summary: "One library has no code for the GPU",
    explanation: "A program stopped with `invalid device function`, `hipErrorNoBinaryForGpu`, \
        `no kernel image` or an unreadable TensileLibrary, although ROCm has the target. That \
        copy of the library was built without it. A wheel or an application brings its own.\n\n\
        Where an override or an integrated GPU may be the reason, that comes first and this is \
        a warning. A target that ROCm lacks is left to `target-unsupported`.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/4380",
        "https://github.com/ROCm/legacy-rocm-build/issues/4208",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let targets = context.used_targets();
    let has_spare_gpu = context.rocm_gpus().len() > context.main_gpus().len();
    let blames_unlisted =
        targets.iter().any(|it| it.no_code.is_some() && is_absent(context, it.name));
    for target in &targets {
        let Some(error) = target.no_code else { continue };
        let is_named = target_named(error).is_some();
        if is_absent(context, target.name) || !is_named && blames_unlisted {
            continue;
        }
        let is_in_doubt = !is_named && (has_spare_gpu || context.is_worked_around(target));
        let severity = if is_in_doubt { Warning } else { Error };
        report(context, severity, error, target.name, target.clues());
    }
    // What is left are errors about a target that an override chose, or about an unknown GPU.
    let is_taken = targets.iter().any(|target| target.no_code.is_some())
        || super::igpu_plus_dgpu::error_about_integrated(context).is_some();
    if let Some(error) = context.event(Seen::NoCode).filter(|_| !is_taken)
        && context.failed_start().is_none()
    {
        let severity = if targets.is_empty() { Error } else { Warning };
        report(context, severity, error, target_named(error).unwrap_or("the GPU"), [error.into()]);
    }
}

/// Whether ROCm itself is known to have no code for the target.
pub(super) fn is_absent(context: &Context, target: &str) -> bool {
    context.support(target).is_some() && !context.is_supported(target) && !context.ships(target)
}

fn report(
    context: &mut Context,
    severity: Severity,
    error: &Event,
    target: &str,
    clues: impl IntoIterator<Item = Clue>,
) {
    let (message, advice) = match target_named(error) {
        Some(_) => (error.value.clone(), ""),
        None => (
            format!("a library has no code for {target} ({})", error.value),
            " `AMD_LOG_LEVEL=3` shows which library it is, and the targets that it has.",
        ),
    };
    let remedy = if error.value.starts_with("ROCm's") {
        format!("Install rocBLAS again, or a later release of it, so that it has {target}.")
    } else {
        format!("Use a wheel or build that includes {target}, or build it for {target} yourself.")
    };
    context.report(severity, message, remedy + advice, clues);
}
