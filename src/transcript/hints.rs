//! A quick look through a whole text for the few lines that deserve a closer one.

use aho_corasick::AhoCorasick;

use super::anchor::phrases;
use super::physical::line_end;

/// The most that one pass of the vectorised search takes at its full speed.
const GROUP: usize = 32;

/// Phrases of which an ordinary dump has few or none.
pub struct Hints(Vec<AhoCorasick>);

impl Hints {
    pub fn new<'a>(hints: impl IntoIterator<Item = &'a str>) -> Self {
        // Trim leading characters up to `/` (`/dev/kfd` becomes `dev/kfd`). The SIMD search
        // compares nibbles; 0x21-0x2F share their high nibble with space, so padding would cause
        // constant false matches.
        let trimmed = hints.into_iter().map(|hint| hint.trim_start_matches(|c| c <= '/'));
        let mut hints: Vec<_> = trimmed.collect();
        // A group is searched by as many bytes as its shortest phrase has.
        hints.sort_unstable_by_key(|hint| (hint.len(), *hint));
        hints.dedup();
        let groups = hints.len().div_ceil(GROUP);
        Self(hints.chunks(hints.len().div_ceil(groups)).map(phrases).collect())
    }

    /// Whether some line passes the test. It is put to each line that holds a hint, and to a few
    /// that do not.
    pub fn any_line(&self, text: &str, test: impl Fn(&str) -> bool) -> bool {
        let line_end = line_end(text);
        self.0.iter().any(|group| {
            let mut rest = text;
            while let Some(hint) = group.find(rest) {
                let (before, after) = rest.as_bytes().split_at(hint.start());
                let start = memchr::memrchr(line_end, before).map_or(0, |end| end + 1);
                let end = before.len() + memchr::memchr(line_end, after).unwrap_or(after.len());
                if test(&rest[start..end]) {
                    return true;
                }
                rest = rest.get(end + 1..).unwrap_or_default();
            }
            false
        })
    }
}
