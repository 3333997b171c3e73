//! Versions of three numbers: an exact ROCm release, or a kernel.

use std::fmt;

use super::Version;

/// `6.4.1`, or the start of a kernel's `6.8.0-51-generic`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FullVersion {
    pub series: Version,
    /// People often leave it out.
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
