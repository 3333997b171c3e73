//! The driver has no product name for the card.

use super::prelude::*;
use crate::machine::is_generic_name;

const ADVICE: &str = "Install a current `amdgpu.ids`, which comes with libdrm. In scripts, go by \
    the chip id and not the name.";

pub fn check(context: &mut Context) {
    if let Some(line) = context.event(Seen::NameTableMissing) {
        context.report(
            Note,
            "libdrm's table of product names was not found",
            ADVICE,
            [line.into()],
        );
        return;
    }
    for gpu in
        context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd) && !gpu.is_only_named())
    {
        let name = if gpu.is_seen_by(Tool::Rocminfo) || gpu.is_seen_by(Tool::Clinfo) {
            key::MARKETING_NAME
        } else {
            key::NAME
        };
        // rocminfo began to print the marketing name together with this field.
        let is_due = gpu.has(key::SIMDS_PER_CU) && context.is_whole(Tool::Rocminfo);
        let subject = gpu.target().unwrap_or("the GPU");
        match gpu.text(name) {
            None if is_due => {
                context.report(
                    Note,
                    text!("{subject} has a blank marketing name", subject),
                    ADVICE,
                    [field(gpu, key::NAME)],
                );
            }
            Some(printed)
                if is_generic_name(printed)
                    && gpu.flag(key::APU) != Some(true)
                    && gpu.target().is_some() =>
            {
                context.report(
                    Note,
                    text!("{subject} has only the generic name {printed}", subject, printed),
                    ADVICE,
                    [field(gpu, name)],
                );
            }
            _ => {}
        }
    }
}
