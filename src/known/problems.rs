//! The known problems that need no code. docs/tickets.md explains each key.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Confidence, RuleId, Severity};
use crate::record::{EventKind, Symptom};

const FILES: [&str; 4] = [
    include_str!("../../data/problems/driver.toml"),
    include_str!("../../data/problems/install.toml"),
    include_str!("../../data/problems/programs.toml"),
    include_str!("../../data/problems/versions.toml"),
];

pub static PROBLEMS: LazyLock<Vec<Problem>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        problem: Vec<Problem>,
    }
    let read = |text| toml::from_str::<File>(text).expect("valid problems").problem;
    FILES.into_iter().flat_map(read).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    /// Of the rows with one name, the first that holds is taken.
    pub name: String,
    pub rule: RuleId,
    pub when: Vec<Condition>,
    pub severity: Severity,
    pub confidence: Confidence,
    #[serde(default)]
    pub beside: Vec<Symptom>,
    pub alone: Option<Severity>,
    #[serde(default)]
    pub stops_one_card: bool,
    pub symptom: Option<Symptom>,
    pub explains: Option<Vec<Symptom>>,
    pub message: String,
    pub advice: String,
    pub source: String,
    #[cfg_attr(not(test), expect(dead_code, reason = "a test runs it"))]
    pub example: String,
}

/// `dkms`, `not wsl`, or `hang or page-fault`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Condition {
    pub is_denied: bool,
    pub any_of: Vec<Sign>,
}

/// Something that a machine may show.
pub enum Sign {
    /// `/pattern/` for a line that a program printed, `said /pattern/` for any line, or
    /// `repeated /pattern/` for a burst.
    Line {
        pattern: String,
        is_prose: bool,
        is_repeated: bool,
    },
    /// `secure-boot`, or with its value `mes-firmware 0x83`.
    Event(EventKind, Option<String>),
    Symptom(Symptom),
    /// `target gfx1150,gfx1151`
    Target(Vec<String>),
    /// `system Windows`, which is how the system's name begins.
    System(String),
    /// `release 6.4-7.1`
    Release(String),
    /// `kernel >=6.17`
    Kernel(String),
    /// `field xnack=true`, of the host or of any GPU.
    Field(String),
    /// AMD's DKMS driver is in use.
    Dkms,
    Wsl,
    /// ROCm is a distribution's build or a nightly one.
    OwnBuild,
    /// Some tool lists a working AMD GPU.
    GpuListed,
    /// The runtime did not start, or started with no GPU.
    FailedStart,
    /// The machine has an NVIDIA card.
    Nvidia,
}

impl Problem {
    /// Each pattern, and whether it counts in a person's prose too.
    pub fn patterns(&self) -> impl Iterator<Item = (&str, bool)> {
        let signs = self.when.iter().flat_map(|condition| &condition.any_of);
        signs.filter_map(|sign| match sign {
            Sign::Line { pattern, is_prose, .. } => Some((pattern.as_str(), *is_prose)),
            _ => None,
        })
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let denied = text.strip_prefix("not ");
        let mut rest = denied.unwrap_or(&text);
        let mut any_of = Vec::new();
        // A pattern may hold the word "or" itself, so it must come last and takes all the rest.
        while let Some((sign, more)) = rest.split_once(" or ").filter(|it| !it.0.contains('/')) {
            any_of.push(Sign::parse(sign)?);
            rest = more;
        }
        any_of.push(Sign::parse(rest)?);
        Ok(Self { is_denied: denied.is_some(), any_of })
    }
}

impl Sign {
    fn parse(text: &str) -> Result<Self, String> {
        if let Some((manner @ ("" | "said " | "repeated "), pattern)) = text.split_once('/')
            && let Some(pattern) = pattern.strip_suffix('/')
        {
            let (is_prose, is_repeated) = (manner == "said ", manner == "repeated ");
            return Ok(Self::Line { pattern: pattern.to_owned(), is_prose, is_repeated });
        }
        let (word, value) = text.split_once(' ').unzip();
        Ok(match (word.unwrap_or(text), value.map(str::to_owned)) {
            ("target", Some(list)) => Self::Target(list.split(',').map(str::to_owned).collect()),
            ("system", Some(name)) => Self::System(name),
            ("release", Some(ranges)) => Self::Release(ranges),
            ("kernel", Some(ranges)) => Self::Kernel(ranges),
            ("field", Some(condition)) => Self::Field(condition),
            ("dkms", None) => Self::Dkms,
            ("wsl", None) => Self::Wsl,
            ("own-build", None) => Self::OwnBuild,
            ("gpu-listed", None) => Self::GpuListed,
            ("failed-start", None) => Self::FailedStart,
            ("nvidia", None) => Self::Nvidia,
            (word, None) if let Some(symptom) = Symptom::from_spelling(word) => {
                Self::Symptom(symptom)
            }
            (word, value) if let Some(kind) = EventKind::from_spelling(word) => {
                Self::Event(kind, value)
            }
            _ => return Err(format!("`{text}` is no condition")),
        })
    }
}
