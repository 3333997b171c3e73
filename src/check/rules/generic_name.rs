use super::prelude::*;
use crate::machine::is_generic_name;

pub const RULE: Rule = Rule {
    id: RuleId::GenericName,
    summary: "The driver has no product name for the card",
    explanation: "A discrete GPU has a blank or generic name, or libdrm's `amdgpu.ids` was not \
        found. The name table is old or missing, which is mostly cosmetic.\n\n\
        Many APUs really are named `AMD Radeon Graphics`, and are not reported.",
    sources: &[
        "https://github.com/ROCm/TheRock/issues/4693",
        "https://github.com/ROCm/legacy-rocm-build/issues/1778",
    ],
    caused_by: &[],
    check,
};

const ADVICE: &str = "Install a current `amdgpu.ids`, which comes with libdrm. In scripts, go by \
    the chip id and not the name.";

fn check(context: &mut Context) {
    if context.complaint(NameTableMissing).is_some() {
        return context.report(
            Note,
            "libdrm's table of product names was not found",
            ADVICE,
            [Clue::Complaint(NameTableMissing)],
        );
    }
    for gpu in context.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd)) {
        let name = if gpu.is_seen_by(Tool::Rocminfo) || gpu.is_seen_by(Tool::Clinfo) {
            key::MARKETING_NAME
        } else {
            key::NAME
        };
        // rocminfo began to print the marketing name together with this field.
        let is_due = gpu.has(key::SIMDS_PER_CU) && context.is_whole(Tool::Rocminfo);
        let subject = gpu.target().unwrap_or("the GPU");
        match gpu.text(name) {
            None if is_due => context.report(
                Note,
                format!("{subject} has a blank marketing name"),
                ADVICE,
                [field(gpu, key::NAME)],
            ),
            Some(printed)
                if is_generic_name(printed)
                    && gpu.flag(key::APU) != Some(true)
                    && gpu.target().is_some() =>
            {
                context.report(
                    Note,
                    format!("{subject} has only the generic name {printed}"),
                    ADVICE,
                    [field(gpu, name)],
                );
            }
            _ => {}
        }
    }
}
