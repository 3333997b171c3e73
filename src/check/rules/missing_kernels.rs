//! A library has no code for the GPU.

use super::prelude::*;
use crate::check::context::UsedTarget;
use crate::hardware::{Version, rocm, wheels};

pub fn check(context: &mut Context) {
    let targets = context.used_targets();
    targets.iter().for_each(|target| check_wheels(context, target));
    let has_spare_gpu = context.rocm_gpus().len() > context.main_gpus().len();
    for target in &targets {
        let Some(error) = target.no_code else { continue };
        let is_in_doubt =
            error.target().is_none() && (has_spare_gpu || context.is_worked_around(target));
        report(
            context,
            if is_in_doubt { Warning } else { Error },
            error,
            Some(target.name),
            target.clues(),
        );
    }
    // What is left are errors about a target that an override chose, or about an unknown GPU.
    if let Some(error) = context.event(Seen::NoCode)
        && targets.iter().all(|target| target.no_code.is_none())
    {
        let severity = if targets.is_empty() { Error } else { Warning };
        report(context, severity, error, error.target(), [error.into()]);
    }
}

/// ROCm's wheels are made for some targets, and pip does not know which the machine has.
fn check_wheels(context: &mut Context, target: &UsedTarget) {
    let (name, installed) = (target.name, context.events(Seen::DeviceWheel));
    let is_for_others = |wheel: &Event| wheels::has_target(&wheel.value, name) == Some(false);
    if let Some(wheel) = installed.clone().next().filter(|_| installed.clone().all(is_for_others)) {
        let message = text!(
            "the installed wheels are for {family}, and the GPU is a {name}",
            family = wheel.value,
            name
        );
        let clues = target.clues().chain([wheel.into()]);
        let severity = if target.no_code.is_some() { Error } else { Warning };
        let finding = context.report(severity, message, install_wheel(name), clues);
        (finding.confidence, finding.symptom) = (Confidence::Likely, None);
        finding.explains = &[Symptom::NoCode, Symptom::NoDevice];
    }
}

fn report(
    context: &mut Context,
    severity: Severity,
    error: &Event,
    target: Option<&str>,
    clues: impl IntoIterator<Item = Clue>,
) {
    let name = target.map_or("the GPU".into(), |target| target.to_text());
    let message = match error.target() {
        Some(_) => error.value.to_text(),
        None => text!("a library has no code for {name} ({error})", name, error = error.value),
    };
    let wheel = context.events(Seen::TorchBuild).find(|build| build.get("release").is_some());
    let advice = advice(context, error, target, wheel, name);
    context.report(severity, message, advice, clues.into_iter().chain(wheel.map(Clue::from)));
}

fn advice(
    context: &Context,
    error: &Event,
    target: Option<&str>,
    wheel: Option<&Event>,
    name: Text,
) -> Text {
    if context.machine.is_nvidia_host() {
        return "Install a build that includes this card's compute capability. gpudb does not \
            diagnose CUDA's software any further."
            .into();
    }
    let remedy = if error.get("folder").is_some() {
        text!("Install rocBLAS again, or a later release of it, so that it has {name}.", name)
    } else if target.is_some_and(|target| context.has_device_wheel(target)) {
        text!(
            "The wheels for {name} are installed, so one library in them was built without it. \
             Try a later build, and report the call that fails.",
            name
        )
    } else if let Some((target, wheel)) = target.zip(wheel) {
        for_wheel(target, wheel)
    } else {
        text!("Use a wheel or build that includes {name}, or build it for {name} yourself.", name)
    };
    let has_hidden_igpu = context.event(Seen::ApuNamed).is_some()
        && context
            .rocm_gpus()
            .iter()
            .all(|gpu| gpu.is_only_named() && gpu.flag(key::APU) == Some(false));
    remedy.then(sentences([
        (
            has_hidden_igpu && error.target().is_none(),
            "The processor has a GPU of its own, which the program may have picked: set `HIP_VISIBLE_DEVICES` to the card's number.",
        ),
        (error.target().is_none(), "`AMD_LOG_LEVEL=3` shows which library it is, and the targets that it has."),
    ]))
}

fn for_wheel(target: &str, wheel: &Event) -> Text {
    let built_with: Option<Version> = wheel.get("release").and_then(|release| release.parse().ok());
    let first = rocm::usable_in(target).next().map(|(release, _)| release);
    let build = &wheel.value;
    let fault = match built_with.zip(first) {
        Some((built_with, first)) if built_with < first => {
            text!(
                "PyTorch is the {build} build, and {target} came with ROCm {first}.",
                build,
                target,
                first
            )
        }
        _ => {
            text!("PyTorch's {build} build, or an extension of it, lacks {target}.", build, target)
        }
    };
    fault.then(install_wheel(target))
}

fn install_wheel(target: &str) -> Text {
    wheels::install_command(target).map_or_else(
        || text!("Use a build that includes {target}.", target),
        |command| {
            text!("Install one that has it: `{command}`.", command = Argument::Figure.of(command))
        },
    )
}
