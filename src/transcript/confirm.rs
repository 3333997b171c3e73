//! Decides from the whole text which candidates are labels, as `n01:` is and `Name:` is not.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use super::anchor::{openers, phrases};
use super::label::{self, HostLabel, Mark, OTHER_OUTPUT, SHELL_MESSAGES};
use super::{line_end, physical_lines};
use crate::record::limits;

/// The candidates that really are labels.
pub enum Confirmed<'a> {
    All,
    Only(FxHashSet<HostLabel<'a>>),
}

impl Confirmed<'_> {
    pub fn contains(&self, label: HostLabel) -> bool {
        match self {
            Self::All => true,
            Self::Only(labels) => labels.contains(&label),
        }
    }
}

/// A quick look at the few lines that could tell, which spares plain dumps the two full passes.
pub fn may_have_labels(text: &str) -> bool {
    static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        // `n01: Name: gfx90c` may be all that `rocminfo | grep gfx` left.
        let dumps = [openers(), &["Name"]].concat();
        let failures = ["ssh:", "ssh ", "exit code", "timeout", "Host key"];
        let layouts = ["---------------", " | rc=", " => ", "UNREACHABLE!", "<!-- gpudb"];
        phrases([&dumps[..], &failures, &SHELL_MESSAGES, &OTHER_OUTPUT, &layouts].concat())
    });
    let line_end = char::from(line_end(text));
    let mut rest = text;
    while let Some(hint) = HINTS.find(rest) {
        let start = rest[..hint.start()].rfind(line_end).map_or(0, |end| end + 1);
        let end = rest[hint.end()..].find(line_end).map_or(rest.len(), |end| hint.end() + end);
        match label::mark(rest[start..end].trim_end()) {
            Some(Mark::Candidate(label, own)) if !is_proof(label, own) => {}
            None | Some(Mark::Fence | Mark::TaskError(..)) => {}
            Some(_) => return true,
        }
        rest = &rest[end..];
    }
    false
}

fn is_proof(label: HostLabel, text: &str) -> bool {
    label::proves_label(text)
        || matches!(label, HostLabel::Hosts(name) if label::labels_other_output(name, text))
}

#[derive(Default)]
struct LabelUse {
    lines: usize,
    is_proven: bool,
}

pub fn confirmed_labels(text: &str) -> Confirmed<'_> {
    let mut uses: FxHashMap<HostLabel, LabelUse> = FxHashMap::default();
    let mut other_lines = 0;
    for line in physical_lines(text) {
        let has_room = uses.len() < limits::TEXT_HOSTS;
        match label::mark(line.text) {
            Some(Mark::Candidate(label, own)) if has_room => {
                let usage = uses.entry(label).or_default();
                usage.lines += 1;
                usage.is_proven = usage.is_proven || is_proof(label, own);
            }
            // The collector names the host itself: `pdsh@admin: n01: ssh exited with exit code 1`.
            Some(Mark::Certain(label @ HostLabel::Hosts(_), _)) if has_room => {
                uses.entry(label).or_default().is_proven = true;
                other_lines += 1;
            }
            _ => other_lines += 1,
        }
    }
    let proven_lines: usize =
        uses.values().filter(|usage| usage.is_proven).map(|usage| usage.lines).sum();
    let is_pure_sweep = proven_lines > 4 * other_lines;
    // `grep -n` numbers lines too, but never gives two the same number. CTest gives them its
    // test's number, but srun's only task is 0.
    let tasks = || uses.iter().filter(|(label, _)| matches!(label, HostLabel::Task(_)));
    let is_srun = tasks().any(|(_, usage)| usage.lines > 1)
        && (tasks().count() > 1 || uses.contains_key(&HostLabel::Task("0")));
    let is_label = |(label, usage): &(HostLabel, LabelUse)| match label {
        HostLabel::Hosts(name) if label::host_list(name).is_none() => false,
        // One line that begins `Result: ` is prose.
        HostLabel::Hosts(name) if is_capitalised_word(name) => usage.is_proven && usage.lines > 1,
        // `clush -bL` labels the lines that differ by a range or a name of their own.
        HostLabel::Hosts(name) => usage.is_proven || is_pure_sweep || name.contains('['),
        _ => is_srun && (usage.is_proven || is_pure_sweep),
    };
    let candidates = uses.len();
    let labels: FxHashSet<_> = uses.into_iter().filter(is_label).map(|(label, _)| label).collect();
    if labels.len() == candidates { Confirmed::All } else { Confirmed::Only(labels) }
}

fn is_capitalised_word(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphabetic)
}
