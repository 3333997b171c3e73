//! Parts of two ROCm releases are mixed.

use super::prelude::*;
use std::ops::RangeInclusive;

use crate::hardware::FullVersion;

/// The major releases whose HIP library is known to carry their number.
const NUMBERED: RangeInclusive<u32> = 4..=7;

pub fn check(context: &mut Context) {
    for (library, line) in context.missing_libraries() {
        let Some(needed) = other_major(context, library) else { continue };
        context.report(
            Error,
            text!(
                "a program needs {library} of ROCm {needed}, and this is {releases}",
                library,
                needed,
                releases = context.releases()
            ),
            text!(
                "Rebuild the program, get a build of it for this release, or install ROCm {needed} \
                 beside it.",
                needed
            ),
            [line.into(), context.release_clue()],
        );
    }
    let series = |package: &Event| FullVersion::parse(&package.value).map(|it| it.series);
    let mut packages = context.events(Seen::RocmPackage);
    if let Some(one) = packages.next()
        && let Some(other) = packages.find(|other| series(other) != series(one))
    {
        context.report(
            Warning,
            text!(
                "packages of ROCm {value} and of {other_value} are installed together",
                value = one.value,
                other_value = other.value
            ),
            "Purge all of ROCm's packages, the distribution's too, and install one release.",
            [one.into(), other.into()],
        );
    } else if let Some(named) = context.machine.system().text(key::ROCM_VERSION)
        && context.machine.release().is_none()
        && let Some(printed) = context.machine.releases()
    {
        context.report(
            Note,
            text!(
                "the text names ROCm {named}, but rocminfo's runtime is that of {printed}",
                named,
                printed
            ),
            "gpudb goes by the runtime. If the release is right, `ldd $(which rocminfo)` shows a \
             second installation.",
            [system_field(key::ROCM_VERSION), system_field(key::RUNTIME_VERSION)],
        ).explains = &[];
    }
}

/// The major release that a library is from, if the machine has another.
fn other_major(context: &Context, library: &str) -> Option<u32> {
    let needed = library.strip_prefix("libamdhip64.so.")?.split('.').next()?.parse().ok()?;
    let releases = context.machine.releases()?;
    let mut majors = releases.versions().iter().map(|release| release.major).peekable();
    let is_other = majors.peek().is_some_and(|major| NUMBERED.contains(major))
        && majors.all(|major| major != needed);
    is_other.then_some(needed)
}
