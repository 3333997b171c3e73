//! Tells what a program printed from what a person says about it.
//!
//! People name messages to deny them, to ask about them and to suggest looking for them. None of
//! that is evidence, and neither is source code. A message that its author reports, as in
//! ``I keep hitting `HIP error: ...` ``, is.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::pattern;
use crate::record::Basis;
use crate::transcript;

/// Words that begin no program's message. A person is speaking.
const PERSONAL: [&str; 11] =
    ["i", "i'm", "i’m", "i've", "i'd", "im", "me", "my", "we", "we're", "our"];
const ADDRESSING: [&str; 3] = ["you", "your", "you'll"];
/// Words of any English sentence, which some programs write too.
const COMMON: [&str; 34] = [
    "a", "about", "an", "and", "any", "are", "as", "but", "for", "get", "getting", "got", "has",
    "if", "in", "is", "it", "like", "never", "no", "not", "of", "on", "or", "says", "see", "that",
    "the", "this", "to", "was", "when", "with", "without",
];
/// After a message, these make it the subject of a sentence: `GPU reset begin is what I feared`.
const CONTINUING: [&str; 19] = [
    "appears", "are", "as", "can", "does", "error", "errors", "happens", "is", "line", "lines",
    "means", "message", "messages", "never", "occurs", "was", "went", "would",
];

/// A mail's subject, or a tracker's `[Issue]: ...`.
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:(?:title|subject|re):|\[(?:issue|bug|feature|documentation|question)\w*\])")
});

/// A command that searches for the message, or prints it.
static SEARCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[ |])(?:[ez]?grep|rg|echo) "));

/// `if (status == hipErrorNoDevice) {`, `raise RuntimeError(`, or a compiler's `12 | check(x);`.
static SOURCE_CODE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:[-+] ?)?(?:\d+ \| |(?:if|else if|while|switch|for) ?\(|(?:if|elif) .*:$|case \S+:",
        r"|return |raise \w|except\b|class \w|def \w|from \S+ import |throw \w|#(?:define|if)|/[/*] ",
        r"|assert[ (]|\w*print\w*\(|std::c(?:err|out)|logg\w+\.\w+\()",
        r"|(?:\w\(.*\)| = .*|<< .*);$|\) ?\{$",
    ))
});

/// A test's name in `[ OK ] Errors.hipErrorNoDevice`, a commit's subject, an option's help, a member
/// of an enum, or a docstring's `RuntimeError: If ...`.
static ONLY_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:\[ (?:RUN|OK|SKIPPED) \] \S+(?: \(\d+ ms\))?$|[\da-f]{7,9} [A-Z][a-z]+ |--[a-z][\w-]+ [A-Z][a-z]",
        r"|\w+ = -?\w+,|\w+Error: If )",
    ))
});

/// How programs begin a line and people do not: `E: `, `[rank0]`, `main.cpp:12`, `OSError: `.
static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:[EWN]: |Err:|\[[^\]]*\][^(]|time=|:\d:|\S+:\d+[:\]]|\S*(?:rror|ERROR|xception)\S*: ",
        r"|(?:\S+ ){0,2}\S*\d\d:\d\d:\d\d|\S*/\S+: |what\(\): )",
    ))
});

/// A denial, a suggestion, another's machine or a problem that has passed.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)(?:\bnot|n't|\bnever|\bno longer) (?:\w+ )?(?:see|seen|get|got|show|say|print)",
        r"|\b(?:see|get|got|is|are|was|shows|has|have) (?:no|never)\b|\b(?:no|never an?|without) \W?$",
        r"|\b(?:you|your|whether|someone|others|people|used to|previously|ago|went away)\b",
        r"|\b(?:last year|is gone|is fixed|was fixed|any more|anymore|unlike|instead of)\b",
        r"|\b(?:docs|documentation|wiki|mentions?|related|similar|same as|search for)\b|#\d{2,}",
    ))
});

/// `Is this ...`, `Does dmesg have ...`.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(?:is|are|does|do|did|can|could|would|should|has|have|what|why|how) ")
});

/// The verb in `I get`, `it fails with` or `dmesg shows`.
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:get|got|see|receiv|show|say|print|giv|throw|report|return|result|caus|hit",
        r"|encounter|run(?:ning|s)? into|ran into|rais|trigger|fail|crash|abort|dies?\b|end|exit|stop)",
    ))
});

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:fail|error|crash|hang|freez|froze|broke|issue|problem|bug\b|wrong|slow|missing",
        r"|unable|cannot|stuck|segfault|incorrect|unexpected|expect|should|only|but\b|not\b|no\b)|n't\b",
    ))
});

/// A sentence that announces an example: `If you see this:`, `I never get the following:`. What
/// follows `with or without these:` is no evidence either.
static ANNOUNCES_EXAMPLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:if|whether|unless|do) you (?:\w+ )?(?:see|get|find)\b",
        r"|\byou (?:should|may|might) (?:see|get) (?:\w+ ){1,2}like\b",
        r"|\b(?:look|check|search|watch) (?:\w+ ){0,3}for (?:\w+ ){0,2}(?:like|such as)\b",
        r"|\b(?:with or without|regardless of) (?:\w+ ){0,4}(?:these|this|following)\b",
        r"|(?:\bnot|n't|\bnever|\bno longer) (?:see|get) (?:this|these|the following|\w+ like)",
    ))
});

/// Where in a post a line stands.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Setting {
    /// The line is known to be the kernel's.
    pub is_kernels: bool,
    /// An earlier line has given the event `kernel-log`, so that no other needs to.
    pub has_kernel_log: bool,
    pub is_in_fence: bool,
    pub is_title: bool,
    pub is_in_dump: bool,
    /// It is a sentence that a person wrote.
    pub is_prose: bool,
}

/// Who vouches for the message at these bytes of a line. `None` if it is only named.
pub fn basis(line: &str, matched: &Range<usize>, setting: Setting) -> Option<Basis> {
    let (before, after) = (line.get(..matched.start)?, line.get(matched.end..)?);
    if is_in_link(after) || after.contains(" · Issue #") || SEARCH.is_match(before.as_bytes()) {
        return None;
    }
    if setting.is_title {
        return Some(Basis::Stated);
    }
    if ONLY_NAMES.is_match(line.as_bytes()) {
        return None;
    }
    if OUTPUT.is_match(line.as_bytes()) {
        return Some(Basis::Printed);
    }
    if SOURCE_CODE.is_match(line.as_bytes()) || before.ends_with("== ") {
        return None;
    }
    let sentence = before.rsplit(". ").next().unwrap_or(before);
    let is_quoted = ['`', '"'].into_iter().any(|mark| sentence.matches(mark).count() % 2 == 1);
    let is_personal = has_word(sentence, &PERSONAL)
        || !setting.is_in_fence && (has_word(sentence, &ADDRESSING) || sentence.contains('`'));
    if !is_personal && (setting.is_in_fence || !has_word(sentence, &COMMON)) {
        return (!goes_on(after)).then_some(Basis::Printed);
    }
    if has_doubt(sentence) || QUESTION.is_match(sentence.as_bytes()) {
        return None;
    }
    // Programs chain their errors: `Could not load the model: HIP error: out of memory`.
    if !is_personal && sentence.trim_end_matches(['"', '\'', ' ']).ends_with([':', ']']) {
        return (!goes_on(after)).then_some(Basis::Printed);
    }
    let rest = after.split(['.', '[']).next().unwrap_or(after);
    let is_subject = sentence.trim_matches(['`', '"']).is_empty() && goes_on(after);
    let is_reported = is_quoted || !is_personal || REPORT.is_match(sentence.as_bytes());
    (is_reported && !is_subject && !has_doubt(rest)).then_some(Basis::Stated)
}

/// The same for a line that begins as a kernel log's do. Its words may sound like a person's, as
/// in `SMU: I'm not done with your previous command`.
pub fn basis_in_log(line: &str, matched: &Range<usize>) -> Option<Basis> {
    (!is_in_link(line.get(matched.end..)?)).then_some(Basis::Printed)
}

/// Whether what follows a message closes a link's text, as in `[HIP error: ...](https://...)`.
fn is_in_link(after: &str) -> bool {
    after.split_once("](http").is_some_and(|(text, _)| !text.contains('['))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    /// `I installed ROCm and ...`, or a question.
    Personal,
    /// `The desktop freezes within the hour.`
    Trouble,
    Neutral,
}

/// What sort of sentence the line is, if a person wrote it.
pub fn voice(line: &str) -> Option<Voice> {
    const LEAST_WORDS: usize = 4;
    let is_word = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    if !line.starts_with(|c: char| c.is_alphabetic() || "*_-(`".contains(c))
        || OUTPUT.is_match(line.as_bytes())
        || line.split(' ').filter(is_word).nth(LEAST_WORDS - 1).is_none()
        || super::kernel::has_prefix(&line[..line.floor_char_boundary(30)])
    {
        return None;
    }
    if has_word(line, &PERSONAL) || line.contains('?') && QUESTION.is_match(line.as_bytes()) {
        return Some(Voice::Personal);
    }
    let voice = if TROUBLE.is_match(line.as_bytes()) { Voice::Trouble } else { Voice::Neutral };
    (has_word(line, &COMMON) || line.ends_with('.') && voice == Voice::Trouble).then_some(voice)
}

pub fn has_doubt(sentence: &str) -> bool {
    DOUBT.is_match(sentence.as_bytes())
}

pub fn is_title(line: &str) -> bool {
    TITLE.is_match(line.as_bytes())
}

/// The message in `` * `amdgpu: ring gfx timeout` ``.
pub fn without_bullet(line: &str) -> &str {
    let item = ["* ", "- ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet));
    let quoted = item.and_then(|item| Some(item.strip_prefix('`')?.trim_end_matches('`')));
    quoted.filter(|quoted| !quoted.contains('`')).unwrap_or(line)
}

/// Whether the words after a message carry on a sentence about it.
fn goes_on(after: &str) -> bool {
    let first = after.trim_start_matches(['`', '"', '\'']).strip_prefix(' ');
    let first = first.and_then(|rest| rest.split([' ', ',', '.']).next());
    // Programs end with a hint, as in `File has unexpected size. Mirror sync in progress?`.
    let is_question = after.ends_with('?') && !after.contains(". ");
    first.is_some_and(|word| CONTINUING.contains(&word)) || is_question
}

fn has_word(text: &str, list: &[&str]) -> bool {
    let mut words = text.split([' ', ',']).map(|word| word.trim_end_matches(['.', '!']));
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
    const LEAST_BLANKS: usize = 2;
    line.ends_with(':')
        && line.matches(' ').nth(LEAST_BLANKS - 1).is_some()
        && ANNOUNCES_EXAMPLE.is_match(line.rsplit(". ").next().unwrap_or(line).as_bytes())
}
