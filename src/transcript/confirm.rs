//! Decides from the whole text which candidates are labels, as `n01:` is and `Name:` is not.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::anchor::openers;
use super::label::{self, HostLabel, Mark, OTHER_OUTPUT, SHELL_MESSAGES};
use super::label_set::LabelSet;
use super::{Hints, SEPARATOR, physical_lines};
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

/// A quick look at the few lines that could tell, which spares plain dumps a pass over all of them.
pub fn may_have_labels(text: &str) -> bool {
    static HINTS: LazyLock<Hints> = LazyLock::new(|| {
        // `n01: Name: gfx90c` may be all that `rocminfo | grep gfx` left.
        let dumps = [openers(), &["Name"]].concat();
        let failures = ["ssh:", "ssh ", "exit code", "timeout", "Host key", "pdsh@"];
        let layouts = ["| rc=", "=> ", "UNREACHABLE!", "<!-- gpudb"];
        Hints::new([&dumps[..], &failures, &SHELL_MESSAGES, &OTHER_OUTPUT, &layouts].concat())
    });
    let tells = |line: &str| match label::mark(line.trim_ascii_end()) {
        Some(Mark::Candidate(HostLabel::Hosts("Name"), _)) => false,
        Some(Mark::Candidate(label, own)) => is_proof(label, own),
        None | Some(Mark::Fence | Mark::TaskError(..)) => false,
        Some(_) => true,
    };
    HINTS.any_line(text, tells)
        || memchr::memmem::find(text.as_bytes(), SEPARATOR.as_bytes()).is_some()
            && physical_lines(text).any(|line| line.text.contains(SEPARATOR) && tells(line.text))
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

/// How a text uses each candidate.
#[derive(Default)]
pub struct LabelUses {
    labels: LabelSet,
    /// One for each label.
    uses: Vec<LabelUse>,
    other_lines: usize,
}

impl LabelUses {
    pub fn count(&mut self, mark: Option<Mark>) {
        let has_room = self.uses.len() < limits::TEXT_HOSTS;
        match mark {
            Some(Mark::Candidate(label, own)) if has_room => {
                let usage = self.usage(label);
                usage.lines += 1;
                usage.is_proven = usage.is_proven || is_proof(label, own);
            }
            // The collector names the host itself: `pdsh@admin: n01: ssh exited with exit code 1`.
            Some(Mark::Certain(label @ HostLabel::Hosts(_), _)) if has_room => {
                self.usage(label).is_proven = true;
                self.other_lines += 1;
            }
            _ => self.other_lines += 1,
        }
    }

    fn usage(&mut self, label: HostLabel) -> &mut LabelUse {
        let index = self.labels.index_of(label);
        if index == self.uses.len() {
            self.uses.push(LabelUse::default());
        }
        &mut self.uses[index]
    }
}

pub fn confirmed_labels(LabelUses { labels, uses, other_lines }: &LabelUses) -> Confirmed<'_> {
    let uses: Vec<_> = labels.iter().zip(uses).collect();
    let proven_lines: usize =
        uses.iter().filter(|(_, usage)| usage.is_proven).map(|(_, usage)| usage.lines).sum();
    let is_pure_sweep = proven_lines > 4 * other_lines;
    // Treat `N:` prefixes as srun task ids only if some number repeats (rules out `grep -n`: `12:`,
    // `13:`), and there are several numbers or the only one is 0 (rules out CTest: `7:`, `7:`).
    let tasks = || uses.iter().filter(|(label, _)| matches!(label, HostLabel::Task(_)));
    let is_srun = tasks().any(|(_, usage)| usage.lines > 1)
        && (tasks().count() > 1 || tasks().any(|(label, _)| *label == HostLabel::Task("0")));
    let is_label = |(label, usage): &(HostLabel, &LabelUse)| match label {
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
