use super::prelude::*;
use crate::record::group_by;

pub const RULE: Rule = Rule {
    id: RuleId::DuplicatePlatform,
    summary: "An OpenCL driver is registered twice",
    explanation: "Two platforms have the same name and version, or two drivers list one PCI \
        address. BOINC then counts one GPU as two, and darktable 4.6 refuses the set-up.\n\n\
        clinfo repeats each platform's name in every dump, which is not this. Mesa beside a \
        vendor's driver is often intended, and is not reported.",
    sources: &[
        "https://github.com/ROCm/legacy-rocm-build/issues/1604",
        "https://github.com/darktable-org/darktable/issues/16028",
        "https://github.com/BOINC/boinc/issues/3200",
    ],
    caused_by: &[],
    check,
};

const ADVICE: &str = "Remove the extra driver: on Linux its file in /etc/OpenCL/vendors, on \
    Windows the OpenCL compatibility pack.";

fn check(context: &mut Context) {
    let platforms = context.platforms();
    let duplicates =
        group_by(platforms.iter().filter(|platform| platform.version.is_some()), |platform| {
            (&platform.name, &platform.version)
        });
    if let Some(duplicate) = duplicates.iter().find(|equal| equal.len() > 1).map(|equal| equal[0]) {
        context.report(
            Warning,
            format!("the platform {} is registered twice", duplicate.name),
            ADVICE,
            [Clue::Platform(duplicate.name.clone())],
        );
        return;
    }
    for gpu in context.gpus() {
        let drivers: Vec<_> = gpu
            .words(key::OPENCL_PLATFORMS)
            .filter(|name| !matches!(*name, "Clover" | "rusticl"))
            .collect();
        if drivers.len() > 1 {
            let message = format!("{} is listed by {}", gpu.model(), drivers.join(" and by "));
            context.report(
                Note,
                message,
                ADVICE,
                drivers.iter().map(|name| Clue::Platform((*name).to_owned())),
            );
        }
    }
}
