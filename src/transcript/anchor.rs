//! Phrases that only a tool's output holds. In `n01: ROCk module is loaded`, what stands before
//! the phrase must be a host's label or a logger's prefix. That is how those are told from
//! `Name: gfx90c`.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::record::Tool;

static OPENERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| Tool::all().flat_map(|tool| tool.spec().openers).copied().collect());

static MARKS: LazyLock<Vec<&str>> =
    LazyLock::new(|| Tool::all().flat_map(|tool| tool.spec().marks).copied().collect());

/// These occur where a tool could not be run. They need not begin the line.
const FAILURES: &[&str] = &["not found", "ssh: ", "ailed to connect to the host"];

static ANCHORS: LazyLock<AhoCorasick> =
    LazyLock::new(|| phrases(OPENERS.iter().chain(&*MARKS).chain(FAILURES)));

pub fn openers() -> &'static [&'static str] {
    &OPENERS
}

/// Searches for the longest of some phrases. It is vectorised, and quickest from four letters on.
pub fn phrases(phrases: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    // A DFA would take longer to build than a dump takes to read.
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(phrases).expect("a few short phrases fit any automaton")
}

/// Whether the text holds a phrase that begins a line of some dump.
pub fn has_opener(text: &str) -> bool {
    find_opener(text).is_some()
}

pub fn find_opener(text: &str) -> Option<usize> {
    let mut anchors = ANCHORS.find_iter(text);
    anchors.find(|found| found.pattern().as_usize() < OPENERS.len()).map(|found| found.start())
}

pub fn has_anchor(text: &str) -> bool {
    ANCHORS.is_match(text)
}

pub fn starts_with_opener(text: &str) -> bool {
    OPENERS.iter().any(|opener| text.starts_with(opener))
}

/// Where the first anchor stands, and whether it is one that begins a line of a dump.
pub fn find_anchor(text: &str) -> Option<(Range<usize>, bool)> {
    ANCHORS.find(text).map(|found| (found.range(), found.pattern().as_usize() < OPENERS.len()))
}
