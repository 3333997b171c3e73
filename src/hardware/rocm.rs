//! ROCm's releases, the targets that each supports, and what is known of overrides.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Version;
use crate::record::{spelled_enum, tsv};

/// The runtime version of every release up to 6.0, and of later ones built without profiling.
const MUTE_RUNTIME: &str = "1.1";

spelled_enum! {
    /// What AMD's documents say of a target in a release, from most support to least.
    pub enum Support {
        Supported = "supported",
        Deprecated = "deprecated",
        /// Enabled, with no guarantee.
        Builds = "builds",
        Unlisted = "unlisted",
    }
}

#[derive(Deserialize)]
struct Release {
    #[serde(rename = "release")]
    version: Version,
    #[serde(borrow, deserialize_with = "tsv::commas")]
    runtimes: Vec<&'static str>,
    #[serde(deserialize_with = "tsv::commas")]
    ext_versions: Vec<&'static str>,
}

static RELEASES: LazyLock<Vec<Release>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/rocm-releases.tsv")));

/// What a document says of a target in a run of releases.
#[derive(Deserialize)]
pub struct SupportRow {
    target: &'static str,
    #[serde(deserialize_with = "range")]
    pub releases: RangeInclusive<Version>,
    #[serde(rename = "status")]
    pub support: Support,
    pub source: &'static str,
    /// `inferred` or `second-hand`, unless the source was read and says so.
    pub basis: Option<&'static str>,
}

/// `6.0-6.2`, or `6.3` alone.
fn range<'de, D: serde::Deserializer<'de>>(cell: D) -> Result<RangeInclusive<Version>, D::Error> {
    let cell = <&str>::deserialize(cell)?;
    let (first, last) = cell.split_once('-').unwrap_or((cell, cell));
    let version = |text: &str| text.parse().map_err(serde::de::Error::custom);
    Ok(version(first)?..=version(last)?)
}

const SUPPORT_TABLE: &str = include_str!("../../data/rocm-support.tsv");

static SUPPORT_ROWS: LazyLock<Vec<SupportRow>> = LazyLock::new(|| tsv::rows(SUPPORT_TABLE));

/// The unlisted targets for which a release's rocBLAS has kernels.
#[derive(Deserialize)]
struct Shipped {
    release: Version,
    #[serde(borrow, deserialize_with = "tsv::commas")]
    default_build: Vec<&'static str>,
    #[serde(deserialize_with = "tsv::commas")]
    packaged: Vec<&'static str>,
}

static SHIPPED: LazyLock<Vec<Shipped>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/shipped-targets.tsv")));

/// The day on which the support table was last compared with its sources.
pub fn checked_on() -> &'static str {
    SUPPORT_TABLE
        .lines()
        .find_map(|line| line.strip_prefix("# Checked: "))
        .unwrap_or("an unknown day")
}

pub fn support_rows(target: &str) -> impl Iterator<Item = &'static SupportRow> {
    SUPPORT_ROWS.iter().filter(move |row| row.target == target)
}

pub fn support(target: &str, release: Version) -> Option<Support> {
    let is_known = RELEASES.iter().any(|known| known.version == release);
    support_rows(target)
        .find(|row| is_known && row.releases.contains(&release))
        .map(|row| row.support)
}

/// Whether the release is from before AMD's documents first name the target. Of the targets that
/// are as old as the table, nothing is known before it.
pub fn predates(release: Version, target: &str) -> bool {
    let first = support_rows(target).next().map(|row| *row.releases.start());
    first.is_some_and(|first| release < first && first.major > RELEASES[0].version.major)
}

/// Whether AMD's rocBLAS has kernels for a target that the release does not list.
pub fn ships(target: &str, release: Version) -> bool {
    /// From here on, packages hold far less than a default build.
    const FIRST_TRIMMED: Version = Version { major: 6, minor: 4 };
    /// The releases after it come from another build system, of which the table knows nothing.
    const LAST_KNOWN: Version = Version { major: 7, minor: 2 };
    let newest = SHIPPED.iter().rev().filter(|row| row.release <= release).find_map(|row| {
        let built = (row.release < FIRST_TRIMMED).then_some(&row.default_build);
        Some(&row.packaged).filter(|packaged| !packaged.is_empty()).or(built)
    });
    release <= LAST_KNOWN && newest.is_some_and(|targets| targets.contains(&target))
}

/// A release as advice names it: `6.4`, or `6.4 (second-hand)` if the target's row is uncertain.
pub fn with_basis(target: &str, release: Version) -> String {
    let row = support_rows(target).find(|row| row.releases.contains(&release));
    match row.and_then(|row| row.basis) {
        Some(basis) => format!("{release} ({basis})"),
        None => release.to_string(),
    }
}

/// The releases in which a target was usable, in order.
pub fn usable_in(target: &str) -> impl DoubleEndedIterator<Item = (Version, Support)> {
    let releases = RELEASES
        .iter()
        .filter_map(move |release| Some((release.version, support(target, release.version)?)));
    releases.filter(|(_, support)| *support != Support::Unlisted)
}

/// The releases that a dump may be from, in order. Empty when the table knows of none.
#[derive(Debug, Clone, PartialEq)]
pub struct Releases(Vec<Version>);

impl Releases {
    pub fn named(release: Version) -> Self {
        Self(vec![release])
    }

    pub fn any() -> Self {
        Self(RELEASES.iter().map(|release| release.version).collect())
    }

    /// The releases whose runtime prints these versions. The Ext line came with 6.1.
    pub fn printing(runtime: &str, ext_version: Option<&str>) -> Self {
        let with = |holds: &dyn Fn(&Release) -> bool| -> Vec<_> {
            RELEASES
                .iter()
                .filter(|release| holds(release))
                .map(|release| release.version)
                .collect()
        };
        let has_runtime = |release: &Release| release.runtimes.contains(&runtime);
        let has_ext = |release: &Release| {
            ext_version.is_some_and(|version| release.ext_versions.contains(&version))
        };
        let from_6_1 = |release: &Release| release.version >= Version { major: 6, minor: 1 };
        let (narrow, wide) = match (runtime, ext_version) {
            (MUTE_RUNTIME, None) => (Vec::new(), with(&|release| !from_6_1(release))),
            (MUTE_RUNTIME, Some(_)) => (with(&has_ext), with(&from_6_1)),
            _ => (with(&|release| has_runtime(release) && has_ext(release)), with(&has_runtime)),
        };
        Self(if narrow.is_empty() { wide } else { narrow })
    }

    /// Leaves out the releases from before a label that the dump prints.
    pub fn since(mut self, first: Version) -> Self {
        self.0.retain(|release| *release >= first);
        self
    }

    /// Whether a dump that gives these releases may be from `release`. The table does not know
    /// every release's runtime.
    pub fn allow(&self, release: Version) -> bool {
        let Some((first, last)) = self.0.first().zip(self.0.last()) else { return true };
        let is_unknown = RELEASES.iter().all(|it| it.version != release || it.runtimes.is_empty());
        let is_before_table = *first == RELEASES[0].version && release < *first;
        (*first..=*last).contains(&release)
            || is_before_table
            || is_unknown && release > *last && last.major >= 7
    }

    pub fn versions(&self) -> &[Version] {
        &self.0
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_oldest =
            |first: &Version| RELEASES.first().is_some_and(|oldest| oldest.version == *first);
        match &self.0[..] {
            [only] => write!(f, "ROCm {only}"),
            [_, ..] if *self == Self::any() => f.write_str("any ROCm release"),
            [first, .., last] if is_oldest(first) => write!(f, "ROCm {last} or older"),
            [first, .., last] => write!(f, "ROCm {first} to {last}"),
            [] => f.write_str("this ROCm release"),
        }
    }
}

/// A value of `HSA_OVERRIDE_GFX_VERSION` that people have tried on a target.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Override {
    target: &'static str,
    pub value: &'static str,
    pub verdict: &'static str,
    pub record: &'static str,
}

impl Override {
    /// Whether it is worth trying with a release that lacks the target.
    pub fn may_help(&self) -> bool {
        self.verdict != "fails"
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, verdict, record, .. } = self;
        write!(f, "`HSA_OVERRIDE_GFX_VERSION={value}` (record: {verdict}). {record}")
    }
}

/// The value with the best record.
pub fn best_override(target: &str) -> Option<Override> {
    static OVERRIDES: LazyLock<Vec<Override>> =
        LazyLock::new(|| tsv::rows(include_str!("../../data/overrides.tsv")));
    OVERRIDES.iter().find(|row| row.target == target).copied()
}
