//! Tells what a program printed from what a person says about it.
//!
//! People name messages to deny them, to ask about them and to suggest looking for them. None of
//! that is evidence. A whole message that its author reports, as in ``I get `HIP error: ...` ``, is.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::messages::pattern;
use crate::record::Basis;
use crate::transcript;

/// Words that begin no program's message. A person is speaking.
const PERSONAL: [&str; 12] =
    ["i", "i'm", "i've", "i'd", "me", "my", "we", "we're", "our", "you", "your", "you'll"];
/// Words of any English sentence, which some programs write too.
const COMMON: [&str; 32] = [
    "a", "about", "an", "and", "any", "are", "as", "but", "for", "get", "getting", "got", "has",
    "if", "in", "is", "it", "like", "never", "no", "not", "of", "or", "says", "see", "that", "the",
    "this", "to", "was", "with", "without",
];
/// After a message, these make it the subject of a sentence: `GPU reset begin is what I feared`.
const CONTINUING: [&str; 19] = [
    "appears", "are", "as", "can", "does", "error", "errors", "happens", "is", "line", "lines",
    "means", "message", "messages", "never", "occurs", "was", "went", "would",
];

/// A page's or a mail's title, or a command that searches for the message.
static NOT_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^(?:(?:title|subject|re):|\[(?:issue|bug|feature|documentation|question)\w*\])",
        r"|(?:^|[\s|])(?:[ez]?grep|rg|echo)\s",
    ))
});

/// A denial, a suggestion, another's machine or a problem that has passed.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:\bnot|n't|\bnever|\bno longer) (?:\w+ )?(?:see|seen|get|got|show|say|print)",
        r"|\b(?:see|get|got|is|are|was|shows|has|have) (?:no|never)\b",
        r"|\b(?:you|your|whether|someone|others|people|used to|previously|ago|went away)\b",
        r"|\b(?:last year|is gone|is fixed|was fixed)\b",
    ))
});

/// The verb in `I get`, `it fails with` or `dmesg shows`.
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:gets?|got|getting|see|seeing|receive[ds]?|shows?|says|prints|gives|throws",
        r"|reports|returns|results in|(?:fail|crash|abort|die|end|exit|stop)\w* with)\b",
    ))
});

/// A sentence that announces an example: `If you see this:`, `I never get the following:`.
static ANNOUNCES_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:if|whether|unless|do) you (?:\w+ )?(?:see|get|find)\b",
        r"|\byou (?:should|may|might) (?:see|get) (?:\w+ ){1,2}like\b",
        r"|\b(?:look|check|search|watch) (?:\w+ ){0,3}for (?:\w+ ){0,2}(?:like|such as)\b",
        r"|(?:\bnot|n't|\bnever|\bno longer) (?:see|get) (?:this|these|the following|\w+ like)",
    ))
});

/// Who vouches for a message, given the text on either side of it. `None` if it is only named.
pub fn basis(before: &str, message: &str, after: &str) -> Option<Basis> {
    let is_link = after.contains("](http");
    if is_link || after.contains(" · Issue #") || is_not_output(before) {
        return None;
    }
    let sentence = before.rsplit(". ").next().unwrap_or(before);
    let is_personal = has_word(sentence, &PERSONAL) || sentence.contains('`');
    if !is_personal && !has_word(sentence, &COMMON) {
        return (!goes_on(after)).then_some(Basis::Printed);
    }
    if DOUBT.is_match(sentence.as_bytes()) || after.ends_with('?') {
        return None;
    }
    // Programs chain their errors: `Could not load the model: HIP error: out of memory`.
    if !is_personal && sentence.trim_end_matches(['"', '\'', ' ']).ends_with([':', ']']) {
        return (!goes_on(after)).then_some(Basis::Printed);
    }
    let rest = after.split(". ").next().unwrap_or(after);
    let verb = REPORT.find(sentence.as_bytes()).filter(|_| !DOUBT.is_match(rest.as_bytes()))?;
    let is_whole = sentence.get(verb.end()..)?.contains(": ")
        || message.contains(": ")
        || after.starts_with(':')
        || after.starts_with(" (Agent handle");
    is_whole.then_some(Basis::Stated)
}

fn is_not_output(before: &str) -> bool {
    !before.is_empty() && NOT_OUTPUT.is_match(before.as_bytes())
}

/// Whether the words after a message carry on a sentence about it.
fn goes_on(after: &str) -> bool {
    let first = after.trim_start_matches(['`', '"', '\'']).strip_prefix(' ');
    let first = first.and_then(|rest| rest.split([' ', ',', '.']).next());
    first.is_some_and(|word| CONTINUING.contains(&word)) || after.ends_with('?')
}

fn has_word(text: &str, list: &[&str]) -> bool {
    let mut words = text.split([' ', ',']);
    // `I` is a level in the logs of TensorFlow and Android, where a file's name follows it.
    let is_log_level = text.contains(".cc:") || text.contains(".cpp:");
    words.any(|word| {
        !(word == "I" && is_log_level) && list.iter().any(|known| known.eq_ignore_ascii_case(word))
    })
}

pub fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// The number of the first line, if it is a Markdown title: `# HIP error: out of memory`.
pub fn heading_title(text: &str) -> Option<u32> {
    let first = transcript::physical_lines(text).find(|line| !line.text.trim().is_empty())?;
    let mut others = transcript::physical_lines(text).skip(first.number as usize);
    // Where the next line has the mark too, the text is a comment or a root shell's.
    let is_alone = others.next().is_none_or(|next| !next.text.starts_with("# "));
    let title = first.text.strip_prefix("# ").filter(|_| is_alone)?;
    (!title.starts_with("docker ") && !title.starts_with("podman ")).then_some(first.number)
}

/// Follows the block, or else the paragraph, after a sentence that announces an example.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Examples {
    #[default]
    Outside,
    Announced,
    InFence,
    InParagraph,
}

impl Examples {
    /// Takes each line in turn, and says whether it is part of an example.
    pub fn covers(&mut self, line: &str) -> bool {
        use Examples::*;
        *self = match *self {
            Outside if announces_example(line) => Announced,
            Announced if is_fence(line) => InFence,
            Announced if !line.is_empty() => InParagraph,
            InFence if is_fence(line) => Outside,
            InParagraph if line.is_empty() => Outside,
            unchanged => unchanged,
        };
        matches!(self, InFence | InParagraph)
    }
}

fn announces_example(line: &str) -> bool {
    line.ends_with(':') && {
        let sentence = line.rsplit(". ").next().unwrap_or(line);
        (has_word(sentence, &PERSONAL) || has_word(sentence, &COMMON))
            && ANNOUNCES_EXAMPLE.is_match(sentence.as_bytes())
    }
}
