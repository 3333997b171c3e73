use super::prelude::*;

pub const RULE: Rule = Rule {
    id: RuleId::RusticlNotEnabled,
    summary: "Mesa's rusticl has no device",
    explanation: "Most of Mesa's drivers must be switched on for rusticl by name, so the platform \
        is empty by default.\n\n\
        The rule is quiet when another platform serves a GPU, which is common.",
    sources: &[
        "https://github.com/darktable-org/darktable/issues/16564",
        "https://github.com/H3rz3n/davinci-helper/issues/92",
    ],
    caused_by: &[],
    check,
};

fn check(context: &mut Context) {
    let is_empty = context
        .platforms()
        .iter()
        .any(|platform| platform.name == "rusticl" && platform.device_count == Some(0));
    let are_all_shown = context.platforms().iter().all(|platform| platform.device_count.is_some());
    if is_empty && are_all_shown && context.gpus_of(Tool::Clinfo).next().is_none() {
        context.report(
            if context.gpus().next().is_some() { Warning } else { Note },
            "the rusticl platform has no device, and no other platform has a GPU",
            "Set `RUSTICL_ENABLE=radeonsi` for an AMD GPU, or `RUSTICL_ENABLE=iris` for Intel's.",
            [Clue::Platform("rusticl".to_owned())],
        );
    }
}
