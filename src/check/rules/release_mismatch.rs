use super::prelude::*;
use std::ops::RangeInclusive;

use crate::hardware::FullVersion;

pub const RULE: Rule = Rule {
    id: RuleId::ReleaseMismatch,
    summary: "Parts of two ROCm releases are mixed",
    explanation: "A program needs the `libamdhip64.so` of another major release than the \
        installed one, or one library of ROCm lacks a symbol that another needs. Packages of two \
        releases under unversioned names are a warning. A release that rocminfo's runtime cannot \
        be from is a note.\n\n\
        Several /opt/rocm-* folders, a wheel's own `+rocm` version and the driver's number are \
        no mismatch.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/4403",
        "https://github.com/ROCm/legacy-rocm-build/issues/3654",
    ],
    caused_by: &[],
    check,
};

/// The major releases whose HIP library is known to carry their number.
const NUMBERED: RangeInclusive<u32> = 4..=7;

fn check(context: &mut Context) {
    for (library, clue) in super::missing_library::libraries(context) {
        let Some(needed) = other_major(context, library) else { continue };
        context.report(
            Error,
            format!(
                "a program needs {library} of ROCm {needed}, and this is {}",
                context.releases()
            ),
            format!(
                "Rebuild the program, get a build of it for this release, or install ROCm {needed} \
                 beside it."
            ),
            [clue, context.release_clue()],
        );
    }
    if let Some(symbol) = context.event(Seen::SymbolMissing) {
        context.report(
            Error,
            format!("a library of ROCm needs {}, which the one beside it lacks", symbol.value),
            "Libraries of two releases are being loaded. `ldd` on the one that is named shows \
             from where; take the other out of `LD_LIBRARY_PATH`, or purge it.",
            [symbol.into()],
        );
    }
    let series = |package: &Event| FullVersion::parse(&package.value).map(|it| it.series);
    let mut packages = context.events(Seen::RocmPackage);
    if let Some(one) = packages.next()
        && let Some(other) = packages.find(|other| series(other) != series(one))
    {
        context.report(
            Warning,
            format!("packages of ROCm {} and of {} are installed together", one.value, other.value),
            "Purge all of ROCm's packages, the distribution's too, and install one release.",
            [one.into(), other.into()],
        );
    } else if let Some(named) = context.machine.system().text(key::ROCM_VERSION)
        && context.machine.release().is_none()
        && let Some(printed) = context.machine.releases()
    {
        context.report(
            Note,
            format!("the text names ROCm {named}, but rocminfo's runtime is that of {printed}"),
            "gpudb goes by the runtime. If the release is right, `ldd $(which rocminfo)` shows a \
             second installation.",
            [system_field(key::ROCM_VERSION), system_field(key::RUNTIME_VERSION)],
        );
    }
}

/// The major release that a library is from, if the machine has another.
pub(super) fn other_major(context: &Context, library: &str) -> Option<u32> {
    let needed = library.strip_prefix("libamdhip64.so.")?.split('.').next()?.parse().ok()?;
    let releases = context.machine.releases()?;
    let mut majors = releases.versions().iter().map(|release| release.major).peekable();
    let is_other = majors.peek().is_some_and(|major| NUMBERED.contains(major))
        && majors.all(|major| major != needed);
    is_other.then_some(needed)
}
