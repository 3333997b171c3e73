//! The gfx target within a name, such as `amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-`.

use crate::record::{Fields, Key, Value, key};

/// Adds `isa`, `xnack` and `sramecc` from the named field, unless they are known already.
pub fn derive(fields: &mut Fields, from: Key<String>) {
    fields.derive(key::ISA, from, |name| bare(name.as_text()?));
    fields.derive(key::XNACK, from, |name| mode(name, "xnack"));
    fields.derive(key::SRAMECC, from, |name| {
        mode(name, "sramecc").or_else(|| mode(name, "sram-ecc"))
    });
}

pub fn bare(name: &str) -> Option<String> {
    if let Some(version) = name.strip_prefix("AMD:AMDGPU:") {
        let numbers: Option<Vec<u8>> =
            version.split(':').map(|number| number.parse().ok()).collect();
        let [major, minor, stepping] = numbers?[..] else { return None };
        return Some(format!("gfx{major}{minor:x}{stepping:x}"));
    }
    name.split(|c: char| !c.is_ascii_alphanumeric())
        .find(|word| is_target(word))
        .map(str::to_ascii_lowercase)
}

/// A major version, then one hex digit each for minor and stepping. The first major was 6, so a
/// name that was cut short, such as `gfx103`, is none.
fn is_target(word: &str) -> bool {
    matches!(word.len(), 6 | 7)
        && word[..3].eq_ignore_ascii_case("gfx")
        && word[3..word.len() - 2].parse::<u8>().is_ok_and(|major| major >= 6)
        && word[word.len() - 2..].bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `:xnack+` from ROCm 4.1 on, and `+xnack` before.
fn mode(name: &Value, feature: &str) -> Option<bool> {
    let (before, after) = name.as_text()?.split_once(feature)?;
    let sign =
        if before.ends_with(':') { after.chars().next() } else { before.chars().next_back() };
    match sign? {
        '+' => Some(true),
        '-' => Some(false),
        _ => None,
    }
}
