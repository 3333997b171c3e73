//! Versions of two numbers and of three.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// A release of ROCm or CUDA, or a compute capability.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// `12` is 12.0, `6.4.1` is 6.4, and `11.x` is the last of 11.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.split('.');
        let major = parts.next().and_then(|major| major.parse().ok());
        let minor = parts.next().map_or(Some(0), |minor| {
            if minor == "x" { Some(u32::MAX) } else { minor.parse().ok() }
        });
        major
            .zip(minor)
            .map(|(major, minor)| Self { major, minor })
            .ok_or_else(|| "expected a version such as 6.4".to_owned())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor {
            u32::MAX => write!(f, "{}.x", self.major),
            minor => write!(f, "{}.{minor}", self.major),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// `6.4.1`, or the start of a kernel's `6.8.0-51-generic`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct FullVersion {
    pub series: Version,
    /// `None` where a person wrote only `6.4`.
    pub patch: Option<u32>,
}

impl FullVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let patch = numbers.split('.').nth(2).and_then(|patch| patch.parse().ok());
        Some(Self { series: numbers.parse().ok()?, patch })
    }

    /// Whether it meets a table's `>=6.17`, `<6.18.4`, `7.2.0` or `6.4-7.1,7.9-7.10`. Patches are
    /// compared only where both sides have one.
    pub fn is_within(self, ranges: &str) -> bool {
        let order = |bound: &str| {
            let bound = Self::parse(bound).expect("the tables hold versions");
            let patches = self.patch.zip(bound.patch).unwrap_or_default();
            self.series.cmp(&bound.series).then(patches.0.cmp(&patches.1))
        };
        ranges.split(',').any(|range| match (range.strip_prefix(">="), range.strip_prefix('<')) {
            (Some(first), _) => order(first).is_ge(),
            (_, Some(end)) => order(end).is_lt(),
            _ => {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                order(first).is_ge() && order(last).is_le()
            }
        })
    }
}

impl From<Version> for FullVersion {
    fn from(series: Version) -> Self {
        Self { series, patch: None }
    }
}

impl fmt::Display for FullVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.patch {
            Some(patch) => write!(f, "{}.{patch}", self.series),
            None => self.series.fmt(f),
        }
    }
}

impl TryFrom<String> for FullVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let whole = Self::parse(&text).filter(|version| version.to_string() == text);
        whole.ok_or_else(|| format!("`{text}` is not a version such as 6.4.1"))
    }
}
