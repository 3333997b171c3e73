//! Regular expressions for lines, and a quick way to tell which of hundreds a line may match.

use std::borrow::Cow;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use regex::bytes::{Captures, Regex, RegexBuilder};
use rustc_hash::FxBuildHasher;

/// Its classes are ASCII's, which are much quicker to compile.
pub fn pattern(text: &str) -> Regex {
    RegexBuilder::new(text).unicode(false).build().expect("the tests compile every pattern")
}

/// The text of a group, or nothing if it took no part in the match.
pub fn group<'a>(captures: &Captures<'a>, index: usize) -> &'a str {
    captures.get(index).and_then(|group| str::from_utf8(group.as_bytes()).ok()).unwrap_or_default()
}

/// Lines are matched with each run of blanks as one, since pastes stretch and collapse them.
pub fn with_single_blanks(line: &str) -> Cow<'_, str> {
    if !line.contains("  ") && !line.contains('\t') {
        return line.into();
    }
    Vec::from_iter(line.split_whitespace()).join(" ").into()
}

/// For each pattern of the tables, in order of its text: the expression to compile, and phrases in
/// lower case of which every matching line holds one. `build/patterns.rs` works them out.
static PREPARED: &[(&str, &str, &[&[u8]])] = &include!(concat!(env!("OUT_DIR"), "/patterns.rs"));

/// A pattern of a table. It is compiled when the first line comes that may match it.
pub struct TablePattern {
    expression: &'static str,
    pub phrases: &'static [&'static [u8]],
    compiled: OnceLock<Regex>,
}

impl TablePattern {
    pub fn new(text: &str) -> Self {
        let place = PREPARED.binary_search_by_key(&text, |(text, ..)| text);
        let (_, expression, phrases) = PREPARED[place.expect("the build reads the same tables")];
        Self { expression, phrases, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| pattern(self.expression))
    }
}

/// Finds in one pass over a line which patterns are worth trying on it.
pub struct Prefilter {
    phrases: AhoCorasick,
    /// For each phrase, the indices of its patterns. Dozens of them share one such as `error`.
    patterns: Vec<Vec<usize>>,
}

impl Prefilter {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a TablePattern>) -> Self {
        let mut by_phrase: IndexMap<&[u8], Vec<usize>, FxBuildHasher> = IndexMap::default();
        for (index, pattern) in patterns.enumerate() {
            assert!(!pattern.phrases.is_empty(), "`{}` has no fixed words", pattern.expression);
            for phrase in pattern.phrases {
                by_phrase.entry(phrase).or_default().push(index);
            }
        }
        let (phrases, patterns): (Vec<_>, Vec<_>) = by_phrase.into_iter().unzip();
        let phrases = AhoCorasick::builder().ascii_case_insensitive(true).build(phrases);
        Self { phrases: phrases.expect("the phrases are few and short"), patterns }
    }

    /// The indices of the patterns, in order.
    pub fn candidates(&self, line: &str) -> Vec<usize> {
        let (mut phrases, mut indices) = (Vec::with_capacity(16), Vec::with_capacity(32));
        for found in self.phrases.find_overlapping_iter(line) {
            if let Err(at) = phrases.binary_search(&found.pattern()) {
                phrases.insert(at, found.pattern());
                indices.extend(&self.patterns[found.pattern().as_usize()]);
            }
        }
        indices.sort_unstable();
        indices.dedup();
        indices
    }
}
