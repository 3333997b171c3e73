//! The name and version of an operating system, out of free text.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::{group, pattern};
use crate::record::tsv;

const WINDOWS: &str = "Windows";

/// Each system's name, and a pattern for its spellings and the version that may follow them.
static SYSTEMS: LazyLock<(Vec<&str>, Regex)> = LazyLock::new(|| {
    #[derive(serde::Deserialize)]
    struct Row {
        name: &'static str,
        spellings: &'static str,
    }
    let rows: Vec<Row> = tsv::rows(include_str!("../../data/systems.tsv"));
    let group = |Row { spellings, .. }: &Row| {
        format!("({})", spellings.replace(',', "|").replace(' ', r"[\W_]+"))
    };
    let groups: Vec<_> = rows.iter().map(group).collect();
    let names = rows.iter().map(|row| row.name).collect();
    (names, pattern(&format!(r"\b(?:{})(?:\b|\d)", groups.join("|"))))
});

/// The `9.4` of ` Enterprise Linux 9.4 (Plow)`, or of `" VERSION="9.4"`.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^(?:[\s"=:/,_(-]|gnu|linux|enterprise|server|desktop|workstation|stream|leap|release"#,
        r"|version|id|os|lts|ve|v)*(\d{1,2}(?:\.\d{1,2}){0,2})(?:[^\d.]|\.?$|\.\s)",
    ))
});

/// Forms often hold only os-release's `22.04.3 LTS (Jammy Jellyfish)`.
static BARE_UBUNTU: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b([12]\d\.(?:04|10)(?:\.\d)?)\b"));

/// `Ubuntu 22.04` of `Windows 11, WSL2 with ubuntu22.04 LTS`.
pub fn name_and_version(text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let (names, regex) = &*SYSTEMS;
    let named = regex.captures_iter(text.as_bytes()).filter_map(|captures| {
        let mut groups = names.iter().zip(captures.iter().skip(1));
        groups.find_map(|(name, group)| Some((*name, group?.end())))
    });
    let first = named.min_by_key(|(name, _)| *name == WINDOWS);
    let bare_ubuntu = BARE_UBUNTU.captures(text.as_bytes());
    match (first, bare_ubuntu) {
        (None | Some((WINDOWS, _)), Some(version)) if !text.contains("adrenalin") => {
            Some(format!("Ubuntu {}", group(&version, 1)))
        }
        (Some((name, end)), _) => {
            let version = VERSION.captures(&text.as_bytes()[end..]);
            // A rolling system has no version, so a number after its name is its kernel's.
            Some(match version.filter(|_| name != "Arch Linux") {
                Some(version) => format!("{name} {}", group(&version, 1)),
                None => name.to_owned(),
            })
        }
        (None, _) => None,
    }
}
