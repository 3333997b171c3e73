//! ROCm's Python wheels, and the targets that each family of them has code for.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::record::tsv;

#[derive(Deserialize)]
struct Family {
    family: &'static str,
    #[serde(deserialize_with = "tsv::commas")]
    targets: Vec<&'static str>,
    index: Option<&'static str>,
}

static FAMILIES: LazyLock<Vec<Family>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/rocm-wheels.tsv")));

/// `name` is the end of a package's name: a target, or a family such as `gfx110X_all`.
/// `None` if the family is unknown.
pub fn has_target(name: &str, target: &str) -> Option<bool> {
    let name = name.replace('_', "-");
    let is_named = |family: &&Family| family.family.eq_ignore_ascii_case(&name);
    match FAMILIES.iter().find(is_named) {
        Some(family) => Some(family.targets.contains(&target)),
        None => super::amd::target(&name).map(|_| name == target),
    }
}

/// The command that installs a PyTorch with code for the target.
pub fn install_command(target: &str) -> Option<String> {
    let mut families = FAMILIES.iter().filter(|family| family.targets.contains(&target));
    let index = families.find_map(|family| family.index)?;
    Some(format!(
        "pip install --upgrade --index-url {index} \"torch[device-{target}]\" \"torchvision[device-{target}]\""
    ))
}
