//! What the name and the path of a text say about how it was collected.

use super::time::without_dates;
use crate::store::{Sighting, SweepId};

/// Whether a name is a ticket's, such as `3413_[Issue] No GPU` or `3413_hang_on_boot`.
pub fn is_title(name: &str) -> bool {
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(is_word).count();
    let after_number = name.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number != name && after_number.starts_with(['_', '-', ' ']);
    if name.contains([' ', '[']) { is_numbered || words > 2 } else { is_numbered && words > 1 }
}

/// Hosts were collected together if one stream labelled them, or if their files are of one day
/// and their paths differ only in names and times, as `d/n1-0200.txt` and `d/n2-0201.txt` do.
pub fn sweep_of(host: &str, sighting: &Sighting) -> SweepId {
    let Sighting { source, at, modified, .. } = sighting;
    let identity = if sighting.lines.is_some() {
        format!("{source} {modified}")
    } else {
        let mut path = without_dates(source);
        for name in host.split('/') {
            if let Some(start) = path.rfind(name) {
                path.replace_range(start..start + name.len(), "");
            }
        }
        format!("{path} {}", at.strftime("%F"))
    };
    let hash = blake3::hash(identity.as_bytes());
    SweepId(i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place])))
}
