//! Finds the known label at the start of a line.
//!
//! Labels are matched word by word, longest first, so tabs and lost or doubled blanks make no
//! difference.

use std::sync::LazyLock;

use nom::IResult;
use rustc_hash::FxHashMap;

use super::parsers::no_match;

use crate::record::catalog::{self, FieldSpec};
use crate::record::tsv;
use crate::transcript::{find_colon, trim_blanks_start};

/// A label that gives structure, as opposed to a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heading {
    SystemAttributes,
    Agents,
    Agent,
    /// `Cache Info:` and `Pool Info:`, which only say that the agent's own fields pause.
    AgentSection,
    Pool,
    Segment,
    IsaList,
    Isa,
    Axis,
    /// Printed only by builds with `ENABLE_CACHE_DUMP`, which repeat the caches at length.
    CacheDump,
    Done,
    /// The first words of one of rocminfo's messages, where a joined line is to be cut.
    Message,
    PlatformCount,
    DeviceCount,
    OfflineCount,
    /// A heading of clinfo over lines that name themselves, such as `Device Partition`.
    Group,
    ImageFormats,
    NullTrailer,
    LoaderTrailer,
}

const HEADINGS: &[(Heading, &[&str])] = &[
    // A selection made with the mouse often loses its first letter.
    (Heading::SystemAttributes, &["HSA System Attributes", "SA System Attributes"]),
    (Heading::Agents, &["HSA Agents"]),
    (Heading::Agent, &["Agent"]),
    (Heading::AgentSection, &["Cache Info:", "Pool Info:"]),
    (Heading::Pool, &["Pool"]),
    (Heading::Segment, &["Segment:"]),
    (Heading::IsaList, &["ISA Info:", "N/A"]),
    (Heading::Isa, &["ISA"]),
    (
        Heading::Axis,
        &["x", "y", "z", "Dim[0]", "Dim[1]", "Dim[2]", "Dim[0]:", "Dim[1]:", "Dim[2]:"],
    ),
    (Heading::CacheDump, &["Cache L1", "Cache L2", "Cache L3", "Cache L4", "Level:"]),
    (Heading::Done, &["Done"]),
    (
        Heading::Message,
        &["ROCk module", "Unable to open", "Failed to get", "hsa api call", "Call returned"],
    ),
    (
        Heading::PlatformCount,
        &[
            "Number of platforms",
            "Number of platforms:",
            "umber of platforms",
            "umber of platforms:",
            "#PLATFORMS",
        ],
    ),
    (Heading::DeviceCount, &["Number of devices", "Number of devices:", "#DEVICES"]),
    (
        Heading::OfflineCount,
        &["Number of offline devices (AMD)", "Number of offine devices (AMD)", "#OFFDEVICES"],
    ),
    (
        Heading::Group,
        &[
            "Device Partition",
            "Preferred / native vector sizes",
            "Unified Shared Memory (USM)",
            "Preferred alignment for atomics",
            "Local thread execution (Intel)",
            "Intel local thread execution",
            "Capabilities",
        ],
    ),
    (Heading::ImageFormats, &["Image formats supported:"]),
    (
        Heading::NullTrailer,
        &[
            "NULL platform behavior",
            "clGetPlatformInfo(NULL,",
            "clGetDeviceIDs(NULL,",
            "clCreateContext(NULL,",
            "clCreateContextFromType(NULL,",
        ],
    ),
    (Heading::LoaderTrailer, &["ICD loader properties"]),
];

/// An OpenCL constant, which some layouts print in words.
#[derive(Debug, Clone, Copy)]
pub struct Constant {
    pub family: &'static str,
    pub name: &'static str,
}

/// All that one label can mean. Which meaning holds is for the reader to say.
#[derive(Debug, Default)]
pub struct Label {
    pub text: &'static str,
    pub heading: Option<Heading>,
    pub fields: Vec<&'static FieldSpec>,
    /// The flag that the label's `Yes` or `No` is about.
    pub flag: Option<Constant>,
    /// Some longer label begins with these words, as `Device Name` begins with `Device`.
    begins_another: bool,
}

/// A line, split after its label.
#[derive(Debug, Clone, Copy)]
pub struct Labelled<'a> {
    pub label: &'static Label,
    pub value: &'a str,
    /// The value is set off by a tab or several blanks, as the tools print it.
    pub is_padded: bool,
}

impl Label {
    pub fn has_colon(&self) -> bool {
        self.text.as_bytes().last() == Some(&b':')
    }

    /// A single word such as `char`, `Global` or `Pool`, which other text holds too.
    pub fn is_common_word(&self) -> bool {
        !self.has_colon() && !self.text.contains([' ', '_', '(', '#'])
    }
}

/// A tree of words. Node 0 is the root.
#[derive(Default)]
struct Index {
    edges: FxHashMap<(usize, &'static str), usize>,
    nodes: Vec<Label>,
    /// Each label as it is printed, which spares most lines the walk through the tree.
    whole: FxHashMap<&'static [u8], usize>,
}

impl Index {
    fn entry(&mut self, text: &'static str) -> &mut Label {
        let (mut node, mut rest) = (0, text);
        while let Some((word, after)) = next_word(rest) {
            self.nodes[node].begins_another = true;
            node = *self.edges.entry((node, word)).or_insert_with(|| {
                self.nodes.push(Label::default());
                self.nodes.len() - 1
            });
            rest = after;
        }
        self.whole.insert(text.as_bytes(), node);
        self.nodes[node].text = text;
        &mut self.nodes[node]
    }
}

/// The families whose flags are printed one to a line.
const BLOCK_FAMILIES: [&str; 5] = ["fp", "fp-atomic", "svm", "queue", "exec"];

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index { nodes: vec![Label::default()], ..Index::default() };
    for spec in catalog::all() {
        let raw_label = spec.scope.is_clinfo().then_some(spec.name);
        for label in spec.labels().chain(raw_label) {
            index.entry(label).fields.push(spec);
        }
    }
    for (heading, labels) in HEADINGS {
        labels.iter().for_each(|label| index.entry(label).heading = Some(*heading));
    }
    for (constant, words) in
        CONSTANTS.iter().filter(|(constant, _)| BLOCK_FAMILIES.contains(&constant.family))
    {
        index.entry(words).flag = Some(*constant);
    }
    index
});

static CONSTANTS: LazyLock<Vec<(Constant, &str)>> = LazyLock::new(|| {
    #[derive(serde::Deserialize)]
    struct Row {
        family: &'static str,
        constant: &'static str,
        #[serde(deserialize_with = "tsv::bars")]
        words: Vec<&'static str>,
    }
    let spellings = |Row { family, constant: name, words }| {
        words.into_iter().map(move |words| (Constant { family, name }, words))
    };
    let rows = tsv::rows(include_str!("../../data/opencl-constants.tsv"));
    rows.into_iter().flat_map(spellings).collect()
});

/// The `CL_` name of a constant, or the words themselves where the table lacks them.
pub fn constant_name<'a>(family: &str, words: &'a str) -> &'a str {
    let row =
        CONSTANTS.iter().find(|(constant, known)| constant.family == family && *known == words);
    row.map_or(words, |(constant, _)| constant.name)
}

pub fn is_constant(family: &str, printed: &str) -> bool {
    CONSTANTS.iter().any(|(constant, words)| {
        constant.family == family && (*words == printed || constant.name == printed)
    })
}

/// A colon is a word of its own, since a long label touches its value: `Shader Arrs. per Eng.:1`.
fn next_word(text: &str) -> Option<(&str, &str)> {
    let text = trim_blanks_start(text);
    let length = match text.bytes().position(|byte| matches!(byte, b' ' | b'\t' | b':')) {
        Some(0) => 1,
        length => length.unwrap_or(text.len()),
    };
    (length > 0).then(|| text.split_at(length))
}

/// The line as a known label and its value, if it is one.
#[inline]
pub fn leading(text: &str) -> Option<Labelled<'_>> {
    let (label, rest) = up_to_colon(text).or_else(|| word_by_word(text))?;
    // rocminfo doubles some colons, as in `SDMA engine uCode::`.
    let rest = if label.has_colon() { rest.strip_prefix(':').unwrap_or(rest) } else { rest };
    let value = trim_blanks_start(rest);
    // `Device Name: foo` and `Device Name = foo` are another program's. `Agent ===` has lost a line end.
    if !label.has_colon() && value.starts_with([':', '=']) && !value.starts_with("===") {
        return None;
    }
    let gap = &rest.as_bytes()[..rest.len() - value.len()];
    Some(Labelled { label, value, is_padded: gap.len() > 1 || gap == b"\t" })
}

/// `Compute Unit:      60` or `Max compute units      60`.
pub fn labelled(input: &str) -> IResult<&str, Labelled<'_>> {
    Ok((&input[input.len()..], leading(input).ok_or(no_match(input))?))
}

#[inline]
fn up_to_colon(text: &str) -> Option<(&'static Label, &str)> {
    // A joined line is searched from each of its words, so the search must not go on to its end.
    const LONGEST_LABEL: usize = 64;
    let head = &text.as_bytes()[..text.len().min(LONGEST_LABEL)];
    let (label, rest) = text.split_at(find_colon(head)? + 1);
    let index: &'static Index = &INDEX;
    Some((&index.nodes[*index.whole.get(label.as_bytes())?], rest))
}

/// The longest label of the table that the text begins with.
fn word_by_word(text: &str) -> Option<(&'static Label, &str)> {
    let index: &'static Index = &INDEX;
    let edges: &FxHashMap<(usize, &str), usize> = &index.edges;
    let (mut node, mut rest, mut longest) = (0, text, None);
    while let Some((word, after)) = next_word(rest)
        && let Some(&next) = edges.get(&(node, word))
    {
        (node, rest) = (next, after);
        if !index.nodes[node].text.is_empty() {
            longest = Some((&index.nodes[node], rest));
        }
        if !index.nodes[node].begins_another || word == ":" {
            break;
        }
    }
    longest
}
