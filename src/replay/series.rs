//! What the name and the path of a text say about how it was collected.

use super::time::without_dates;
use crate::input::STDIN;

/// What the paths of one scheduled job have in common from night to night. It tells a sweep from
/// a dump that someone ingested by hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Series {
    /// `sweeps/` for `sweeps/2026-03-01/n1.txt`, and `run` for `run7/n1.txt`.
    pub folder: String,
    /// `.txt` for that file of host n1.
    pub file: String,
    /// Whether each night has a folder of its own, with the date in its name.
    pub has_dated_folder: bool,
}

impl Series {
    pub fn of(source: &str, host: &str) -> Self {
        let source = source.trim_start_matches("./");
        let (folder, file) = source.rsplit_once(['/', '\\']).unwrap_or(("", source));
        let (mut undated, mut file) = (without_dates(folder), without_dates(file));
        let has_dated_folder = undated != folder;
        for name in host.split('/').rev().filter(|_| source != STDIN) {
            let part = if file.contains(name) { &mut file } else { &mut undated };
            if let Some(start) = part.rfind(name) {
                part.replace_range(start..start + name.len(), "");
            }
        }
        undated.retain(|c| has_dated_folder || !c.is_ascii_digit());
        Self { folder: undated, file, has_dated_folder }
    }

    pub fn is_stdin(&self) -> bool {
        self.file == STDIN
    }

    /// Whether the two are files of one job that writes a dated folder each night.
    pub fn shares_folders_with(&self, other: &Self) -> bool {
        self.has_dated_folder && other.has_dated_folder && self.folder == other.folder
    }
}

/// Whether a name is a ticket's, such as `3413_[Issue] No GPU` or `3413_hang_on_boot`.
pub fn is_title(name: &str) -> bool {
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(is_word).count();
    let after_number = name.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number != name && after_number.starts_with(['_', '-', ' ']);
    if name.contains([' ', '[']) { is_numbered || words > 2 } else { is_numbered && words > 1 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_is_the_same_for_each_night_and_host() {
        let same = |one, other| Series::of(one, "n1") == Series::of(other, "n2");
        assert!(same("sweeps/2026-03-01/n1.txt", "./sweeps/2026-03-02/n2.txt"));
        assert!(same("run9/n1/rocminfo.log", "run10/n2/rocminfo.log"));
        assert!(!same("sweeps/2026-03-01/rack1.txt", "sweeps/2026-03-01/rack2.txt"));
        assert!(!same("rack1/2026-03-01/pdsh.txt", "rack2/2026-03-01/pdsh.txt"));
        assert!(!same("sweeps/2026-03-01/pdsh.txt", "-"));
    }
}
