//! The words that gpudb understands, and so may quote.
//!
//! No pattern finds every private name, so it works the other way round: `build.rs` gathers the
//! words of the grammar, the rules and the tables, and any other word is withheld.

use std::sync::LazyLock;

use regex::{Match, Regex};
use rustc_hash::FxHashSet;

/// Who wrote a text, which decides what it can be expected to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// A tool, in a line whose label and value were read: `Chip ID: 29768(0x7448)`.
    Dump,
    /// Any program, in an error or a log: `ssh: connect to host n7 port 22`.
    Program,
    /// gpudb, in a finding's message, which may quote a program or name other hosts.
    Rule,
}

const CALENDAR: &str =
    "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec";

static TOOL_WORDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let listed = include_str!("../../../../data/message-words.txt").lines();
    let gathered = include_str!(concat!(env!("OUT_DIR"), "/tool-words.txt")).lines();
    listed.filter(|line| !line.starts_with('#')).chain(gathered).flat_map(lowercase).collect()
});

static RULE_WORDS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    lowercase(include_str!(concat!(env!("OUT_DIR"), "/rule-words.txt"))).collect()
});

/// A PCI address, a clock time, `GPU node-1` (which is no host), or letters and digits with the
/// marks that join them in a name.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7](?-u:\b)|[0-9]+:[0-9]{2}:[0-9]{2}",
        r"|GPU node-[0-9]+|[0-9A-Z_a-z[^\x00-\x7f]]+(?:[-.']+[0-9A-Z_a-z[^\x00-\x7f]]+)*",
    ))
});

/// Words that no list can hold in full, and whose form shows that they name no person or host.
static TECHNICAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\d{1,4}|[1-9]\d{4,5}|x\d\d?",                     // 255, x16
        r"0x[\da-fA-F]{1,12}|GPU node-\d+",                 // 0x1008
        r"(?:rocm-?|cu|v)?\d{1,7}(?:\.\d{1,6}){1,2}",       // rocm-6.4.1
        r"\d\.\d+\.[\d.]+-\d[\d.]*(?:\.el\d+)?",            // 6.12.12-2187269.24.04
        r"(?:[\da-f]{4}:)?[\da-f]{2}:[\da-f]{2}\.[0-7]",    // 0000:03:00.0
        r"gfx\d{1,4}[a-f]?|(?:gfx|sdma|comp|vcn)_?[\d._]+", // gfx90c, gfx_0.0.0
        r"lib[\w-]+\.so[.\d]*|\w+-amdgcn-mesa-mesa3d\.bc",  // libhsakmt.so.1
        r"(?:CL|HSA|HIP|AMDSMI)_[A-Z\d_]+",                 // HSA_STATUS_ERROR
        r"(?:cl|hip)[A-Z][A-Za-z]+|(?:cl|hsa|amdgpu|kfd)_[a-z\d]+_\w+", // clGetDeviceIDs
        r"__clang_\w+\.h",                                  // __clang_hip_math.h
    ];
    pattern(&format!("(?-u)^(?:{})$", forms.join("|")))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

pub fn find(text: &str) -> impl Iterator<Item = Match<'_>> {
    WORD.find_iter(text)
}

fn lowercase(text: &str) -> impl Iterator<Item = String> {
    find(text).map(|word| word.as_str().to_lowercase())
}

/// gpudb's own words, and those of the values that it read from the reported machines.
#[derive(Default)]
pub struct Vocabulary {
    learnt: FxHashSet<String>,
}

impl Vocabulary {
    pub fn learn(&mut self, text: &str) {
        self.learnt.extend(lowercase(text));
    }

    pub fn understands(&self, word: &str, author: Author) -> bool {
        let lowercase = word.to_lowercase();
        let is_listed = |word: &str| TOOL_WORDS.contains(word) || self.learnt.contains(word);
        // `64KB`, `P0`, `ffffffc1`, or a date's `Thu` and `Jan`.
        let is_figure = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                || word.chars().count() <= 2
                || word.chars().all(|c| c.is_ascii_hexdigit())
                || CALENDAR.split(' ').any(|name| name == word)
        };
        is_listed(&lowercase)
            || match author {
                // A value may be printed in another spelling than it is kept in: `Non-profiling`.
                Author::Dump => lowercase
                    .split(['-', '.', '_'])
                    .all(|piece| is_figure(piece) || is_listed(piece)),
                // The kernel names a chip in capitals: `ARCTURUS`.
                Author::Program => word == word.to_uppercase() && RULE_WORDS.contains(&lowercase),
                // Sizes, counts and dates.
                Author::Rule => {
                    RULE_WORDS.contains(&lowercase)
                        || word.chars().all(|c| c.is_ascii_digit() || "-.:".contains(c))
                }
            }
            || TECHNICAL.is_match(word)
    }
}
