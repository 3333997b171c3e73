//! Phrases that only a tool's output holds. In `n01: ROCk module is loaded`, what stands before
//! the phrase must be a host's label or a logger's prefix. That is how those are told from
//! `Name: gfx90c`.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::clean::Cleaner;
use super::prefix::Prefix;
use super::{Transcript, strings};
use crate::record::Tool;

static OPENERS: LazyLock<Vec<&str>> =
    LazyLock::new(|| Tool::all().flat_map(|tool| tool.spec().openers).copied().collect());

static MARKS: LazyLock<Vec<&str>> =
    LazyLock::new(|| Tool::all().flat_map(|tool| tool.spec().marks).copied().collect());

/// These occur where a tool could not be run. They need not begin the line.
const FAILURES: &[&str] = &["not found", "ssh: ", "ailed to connect to the host"];

/// A text with more kinds of prefix than this is not a log of dumps.
const MAX_PREFIXES: usize = 16;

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

/// What must come off the lines of one text.
#[derive(Default)]
pub struct Wrappers {
    pub prefixes: Vec<Prefix>,
    /// Some dump has its line ends spelt `\n`, or lies in JSON strings.
    pub has_escapes: bool,
    pub has_json_strings: bool,
    /// Something stands before an opener. Only the lines around it tell whether it is a prefix.
    may_have_prefixes: bool,
}

/// The distinct lines are enough, except to learn a prefix, which takes a line's real neighbours.
pub fn survey(text: &Transcript) -> Wrappers {
    let survey = survey_lines(text.distinct());
    let lacks_lines = text.distinct().len() < text.whole().len();
    if survey.may_have_prefixes && lacks_lines { survey_lines(text.whole()) } else { survey }
}

fn survey_lines(text: &str) -> Wrappers {
    let mut survey = Wrappers::default();
    let cleaner = Cleaner::new(Vec::new());
    let line_end = char::from(super::line_end(text));
    let mut from = 0;
    while let Some(found) = ANCHORS.find(&text[from..]) {
        let at = from + found.start();
        let start = text[from..at].rfind(line_end).map_or(from, |end| from + end + 1);
        let end = text[at..].find(line_end).map_or(text.len(), |end| at + end);
        from = end;
        let (head, line) = (&text[start..at], &text[start..end]);
        if strings::ends_within_string(head) {
            (survey.has_json_strings, survey.has_escapes) = (true, true);
        } else if line.contains("\\n") {
            survey.has_escapes = true;
        } else if !head.trim_ascii().is_empty()
            && found.pattern().as_usize() < OPENERS.len()
            && survey.prefixes.len() < MAX_PREFIXES
        {
            let before = text[..start].rsplit(line_end).skip(1).take(2);
            let after = text[end..].split(line_end).skip(1).take(2);
            let neighbours = before.chain(after).map(|line| cleaner.clean(0, line, true).text);
            let line = cleaner.clean(0, line, true).text;
            let opener = &text[at..at + found.len()];
            let head = line.split_once(opener).map(|(head, _)| head).filter(|it| !it.is_empty());
            survey.may_have_prefixes |= head.is_some();
            let prefix = head.and_then(|head| Prefix::learn(head, neighbours));
            survey.prefixes.extend(prefix.filter(|prefix| !survey.prefixes.contains(prefix)));
        }
    }
    survey
}
