//! An OpenCL driver is registered twice.

use super::prelude::*;
use crate::record::group_by;

const ADVICE: &str = "Remove the extra driver: on Linux its file in /etc/OpenCL/vendors, on \
    Windows the OpenCL compatibility pack.";

pub fn check(context: &mut Context) {
    let platforms = context.platforms();
    let duplicates =
        group_by(platforms.iter().filter(|platform| platform.version.is_some()), |platform| {
            (&platform.name, &platform.version)
        });
    if let Some(duplicate) = duplicates.iter().find(|equal| equal.len() > 1).map(|equal| equal[0]) {
        context.report(
            Warning,
            text!("the platform {name} is registered twice", name = duplicate.name),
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
            let message = text!(
                "{model} is listed by {drivers}",
                model = gpu.model(),
                drivers = drivers.join(" and by ")
            );
            context.report(
                Note,
                message,
                ADVICE,
                drivers.iter().map(|name| Clue::Platform((*name).to_owned())),
            );
        }
    }
}
