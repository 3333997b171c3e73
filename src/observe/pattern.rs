//! Regular expressions for lines, and a quick way to tell which of hundreds a line may match.

use std::borrow::Cow;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use regex::bytes::{Captures, Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind};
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

/// A pattern of a table. It is compiled when the first line comes that may match it.
pub struct TablePattern {
    text: &'static str,
    compiled: OnceLock<Regex>,
}

impl TablePattern {
    pub fn new(text: &'static str) -> Self {
        Self { text, compiled: OnceLock::new() }
    }

    pub fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| pattern(&self.forgiving()))
    }

    /// A selection with the mouse often misses the first letter, as in `ocBLAS error: ...`. So a
    /// pattern that begins with a long word may do without that letter at the start of a line.
    fn forgiving(&self) -> Cow<'static, str> {
        const LONG_WORD: usize = 6;
        match self.text.as_bytes().get(..LONG_WORD) {
            Some(word) if word.iter().all(u8::is_ascii_alphabetic) => {
                format!("(?:{}|^){}", &self.text[..1], &self.text[1..]).into()
            }
            _ => self.text.into(),
        }
    }

    /// Phrases of which every matching line holds one, in some case.
    pub fn phrases(&self) -> Vec<Vec<u8>> {
        let text = self.forgiving().replace("(?i)", "").replace("(?i:", "(?:");
        let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
        let phrases = required_phrases(&parser.parse(&text).expect("the tests parse each pattern"));
        phrases.unwrap_or_else(|| panic!("`{}` has no fixed words", self.text))
    }
}

/// `amdgpu.*(?:ring \w+ timeout|hang)` gives `amdgpu`, the choice whose shortest phrase is longest.
fn required_phrases(hir: &Hir) -> Option<Vec<Vec<u8>>> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(vec![literal.0.to_vec()]),
        HirKind::Capture(group) => required_phrases(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => required_phrases(&repeated.sub),
        HirKind::Alternation(choices) => {
            Some(choices.iter().map(required_phrases).collect::<Option<Vec<_>>>()?.concat())
        }
        HirKind::Concat(parts) => {
            let shortest = |phrases: &Vec<Vec<u8>>| phrases.iter().map(Vec::len).min();
            parts.iter().filter_map(required_phrases).max_by_key(shortest)
        }
        _ => None,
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
        let mut by_phrase: IndexMap<Vec<u8>, Vec<usize>, FxBuildHasher> = IndexMap::default();
        for (index, pattern) in patterns.enumerate() {
            for phrase in pattern.phrases() {
                by_phrase.entry(phrase.to_ascii_lowercase()).or_default().push(index);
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
