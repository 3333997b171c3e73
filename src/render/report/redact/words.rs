//! The words that a redacted report may quote.
//!
//! No pattern finds every private name, so it works the other way round: a word is kept if it is
//! made of the tools' own words and of ordinary English, or if its form shows that it names nobody.

use std::sync::LazyLock;

use regex::{Match, Regex};
use rustc_hash::FxHashSet;

use super::secrets::regex;
use crate::observe;
use crate::record::catalog;

/// Who wrote a text, which decides what it can be expected to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// A tool, in a line whose label and value were read: `Chip ID: 29768(0x7448)`.
    Dump,
    /// The GPU's kernel driver, which prints registers and its own identifiers, and of the user's
    /// things only a process's name.
    Driver,
    /// Any other program: `ssh: connect to host n7 port 22`.
    Program,
}

/// In lower case, both whole and in their pieces.
static SOFTWARE: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let tables = [
        include_str!("../../../../data/words/software.txt"),
        include_str!("../../../../data/opencl-constants.tsv"),
        include_str!("../../../../data/pci-vendors.tsv"),
    ];
    let labels = catalog::all().iter().flat_map(|spec| spec.labels().chain([spec.name]));
    let texts = tables.into_iter().flat_map(rows).chain(labels).map(str::to_owned);
    // An escape such as `\b` would stick to the word after it.
    let escape = regex(r"\\[A-Za-z]|\(\?<\w+>");
    let messages =
        observe::known_wordings().map(|it| escape.replace_all(it, " ").replace('\\', ""));
    texts.chain(messages).flat_map(|text| with_pieces(&text)).collect()
});

static ENGLISH: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    let list = rows(include_str!("../../../../data/words/english.txt"));
    list.flat_map(str::split_whitespace).collect()
});

/// A PCI address, a clock time, `GPU node-1` (which is no host), or letters and digits with the
/// marks that join them in a name or a version.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?:[0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b|[0-9]+:[0-9]{2}:[0-9]{2}",
        r"|GPU node-[0-9]+|[\p{L}\p{N}_]+(?:[-.'+~]+[\p{L}\p{N}_]+)*",
    ))
});

/// `hipErrorOOM2` is made of `hip`, `Error`, `OOM` and `2`. A commit's hash is one piece.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?:0x[\da-fA-F]+|(?:git|g)?[\da-f]{7,12}\b)|\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+|\p{N}+")
});

/// Words that no list can hold in full, and whose form shows that they name no person or host.
static TECHNICAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\d{1,4}|[1-9]\d{4,7}|32212\d{5}|10737\d{5}", // 255, and Windows's 3221225477
        r"(?:0x)?(?:0000|[fF]{4})[\da-fA-F]{12}|0[xX][\da-fA-F]{1,12}", // 0x1008, or an address
        r"(?:[\da-f]{4}:)?[\da-f]{2}:[\da-f]{2}\.[0-7]|\d+:\d\d:\d\d", // 0000:03:00.0, 10:00:01
        r"20\d\d-\d\d-\d\d(?:T\d\d)?|GPU node-\d+",
        r"gfx\d{1,4}[a-fX]?|x\d\d?|(?i:(?:mi|rx|rtx|gtx|w|r)\d{3,4}[a-z]{0,3})", // gfx90c, x16, MI300X
        r"(?:CL|HSA|HIP|AMDSMI|HIPBLAS\w*|CUBLAS)_(?:[A-Z]+_)?(?:STATUS|ERROR|DEVICE|PLATFORM)_[A-Z\d_]+",
        r"(?:cl|hip|cuda|miopen|nccl)[A-Z][A-Za-z\d]+|(?:cl|hsa|amdgpu|kfd|drm|rocblas)_[a-z\d]+_\w+",
    ];
    regex(&format!("^(?:{})$", forms.join("|")))
});

/// `gpu-02`, `node17` and `r1n05` are made of ordinary pieces, and are how hosts are named.
static HOST_LIKE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:[a-z]+-)*(?:node|gpu|host|server|compute|worker|login|rack|box|lab|dev|test|prod|ws|pc|vm|n|cn)-?\d",
        r"|^[a-z-]+0\d+$|^[a-z]\d+[a-z]\d+$",
    ))
});

fn rows(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.starts_with('#'))
}

pub fn find(text: &str) -> impl Iterator<Item = Match<'_>> {
    WORD.find_iter(text)
}

/// Lower-case pieces. The last capital of `OSError` belongs to the piece after it.
fn pieces(word: &str) -> Vec<String> {
    static ACRONYM_END: LazyLock<Regex> = LazyLock::new(|| regex(r"(\p{Lu})(\p{Lu}\p{Ll}{2})"));
    let spaced = ACRONYM_END.replace_all(word, "$1 $2");
    PIECE.find_iter(&spaced).map(|piece| piece.as_str().to_lowercase()).collect()
}

fn with_pieces(text: &str) -> Vec<String> {
    let all = |word: Match| pieces(word.as_str()).into_iter().chain([word.as_str().to_lowercase()]);
    find(text).flat_map(all).collect()
}

/// Whether the tools print just this word, so that it tells nothing as the name of a host or a user.
pub fn is_common_name(name: &str) -> bool {
    SOFTWARE.contains(&name.to_lowercase())
}

pub fn is_english(word: &str) -> bool {
    is_listed(&word.to_lowercase(), |stem| ENGLISH.contains(stem))
}

/// Whether its form is that of a number, a gfx target or the like.
pub fn is_technical(word: &str) -> bool {
    TECHNICAL.is_match(word) || word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the name of a file, a package or a process is made only of public software's words.
pub fn is_software(name: &str) -> bool {
    let is_word = |piece: &String| is_listed(piece, |stem| SOFTWARE.contains(stem));
    let stem = name.trim_start_matches('.').split('.').next().unwrap_or_default();
    pieces(stem).iter().any(is_word) && pieces(name).iter().all(|it| is_figure(it) || is_word(it))
}

/// Whether it is a known word, perhaps with an ending or a library's prefix: `libhipfft`, `retried`.
fn is_listed(piece: &str, is_known: impl Fn(&str) -> bool) -> bool {
    const PREFIXES: [&str; 13] = [
        "", "lib", "roc", "hip", "amd", "libroc", "libhip", "libamd", "un", "re", "de", "pre",
        "sub",
    ];
    // Each ending, with what the word has in its place.
    const ENDINGS: [(&str, &str); 18] = [
        ("", ""),
        ("s", ""),
        ("ses", "s"),
        ("xes", "x"),
        ("hes", "h"),
        ("ies", "y"),
        ("ed", ""),
        ("ed", "e"),
        ("ied", "y"),
        ("ing", ""),
        ("ing", "e"),
        ("ly", ""),
        ("able", ""),
        ("able", "e"),
        ("er", ""),
        ("er", "e"),
        ("ers", ""),
        ("ers", "e"),
    ];
    let stems = PREFIXES.iter().filter_map(|prefix| piece.strip_prefix(prefix)).flat_map(|rest| {
        ENDINGS
            .iter()
            .filter_map(move |(end, own)| Some(format!("{}{own}", rest.strip_suffix(end)?)))
    });
    stems.filter(|stem| stem.len() > 2).any(|stem| is_known(&stem))
}

/// A piece that is too short to be a name, or is a number or a hash.
fn is_figure(piece: &str) -> bool {
    let digits = piece.trim_start_matches("git").trim_start_matches("0x").trim_start_matches('g');
    let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    piece.len() <= 2
        || is_hex && digits.len() <= 12 && digits.contains(|c: char| c.is_ascii_digit())
}

/// The listed words, and those of the values that gpudb read from the reported machines.
#[derive(Default)]
pub struct Vocabulary {
    learnt: FxHashSet<String>,
    /// The texts that they are from. A fleet repeats the same few.
    texts: FxHashSet<String>,
}

impl Vocabulary {
    pub fn learn(&mut self, text: &str) {
        if !self.texts.contains(text) {
            self.texts.insert(text.to_owned());
            self.learnt.extend(with_pieces(text));
        }
    }

    pub fn understands(&self, word: &str, author: Author) -> bool {
        let lowercase = word.to_lowercase();
        let is_tools = |word: &str| SOFTWARE.contains(word) || self.learnt.contains(word);
        let is_known = |word: &str| is_tools(word) || ENGLISH.contains(word);
        if is_known(&lowercase) || TECHNICAL.is_match(word) {
            return true;
        }
        let is_hex = word.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_others_library = lowercase.starts_with("lib")
            && lowercase.contains(".so")
            && !["roc", "hip", "amd", "hsa", "rccl", "torch"]
                .iter()
                .any(|it| lowercase[3..].starts_with(it));
        match author {
            Author::Dump | Author::Driver if is_hex => true,
            Author::Driver if word.contains('_') || word.len() <= 4 => true,
            // A long number alone may be a serial, a telephone's or a password.
            Author::Program if word.bytes().all(|byte| byte.is_ascii_digit()) => false,
            Author::Program
                if HOST_LIKE.is_match(&lowercase) || looks_like_a_key(word, is_known) =>
            {
                false
            }
            _ if is_others_library => is_made_of(word, is_tools),
            _ => is_made_of(word, is_known),
        }
    }
}

/// Whether each piece of the word is known, or too short to be a name.
fn is_made_of(word: &str, is_known: impl Fn(&str) -> bool + Copy) -> bool {
    let pieces = pieces(word);
    // A long identifier has abbreviations, and a C++ symbol has runs of capitals between its names.
    let is_filler = |piece: &str| {
        pieces.len() > 2 && piece.len() <= 3
            || word.starts_with("_Z") && word.contains(&piece.to_uppercase())
    };
    pieces.iter().all(|piece| is_figure(piece) || is_filler(piece) || is_listed(piece, is_known))
}

/// A random key such as `hf_xK9mQ2vL7pR4` falls into short pieces, and hardly any is a word.
fn looks_like_a_key(word: &str, is_known: impl Fn(&str) -> bool + Copy) -> bool {
    let is_version = word.contains('.')
        && word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
    let words = pieces(word).into_iter().filter(|piece| is_listed(piece, is_known));
    let explained: usize = words.map(|piece| piece.len()).sum();
    let is_address = |run: &str| run.starts_with("0x") || run.len() == 12 && run.starts_with('7');
    let runs = word.split(|c: char| !c.is_alphanumeric()).filter(|run| !is_address(run));
    let longest_run = runs.map(str::len).max().unwrap_or(0);
    longest_run >= 8 && !is_version && !word.starts_with("_Z") && explained * 3 < word.len()
}
