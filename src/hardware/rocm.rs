//! ROCm's releases, the targets that each supports, and what is known of overrides.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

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

struct Release {
    version: Version,
    runtimes: &'static str,
    ext_versions: &'static str,
}

fn version(cell: &str) -> Version {
    cell.parse().expect("the ROCm tables hold versions")
}

static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let rows = tsv::cells(include_str!("../../data/rocm-releases.tsv"));
    rows.map(|[release, runtimes, ext_versions]| Release {
        version: version(release),
        runtimes,
        ext_versions,
    })
    .collect()
});

/// What a document says of a target in a run of releases.
pub struct SupportRow {
    target: &'static str,
    pub releases: RangeInclusive<Version>,
    pub support: Support,
    pub source: &'static str,
    /// `inferred` or `second-hand`, unless the source was read and says so.
    pub basis: Option<&'static str>,
}

const SUPPORT_TABLE: &str = include_str!("../../data/rocm-support.tsv");

static SUPPORT_ROWS: LazyLock<Vec<SupportRow>> = LazyLock::new(|| {
    let row = |[target, releases, status, source, basis]: [&'static str; 5]| {
        let (first, last) = releases.split_once('-').unwrap_or((releases, releases));
        let support =
            Support::from_spelling(status).expect("rocm-support.tsv holds known statuses");
        let releases = version(first)..=version(last);
        SupportRow { target, releases, support, source, basis: tsv::known(basis) }
    };
    tsv::cells(SUPPORT_TABLE).map(row).collect()
});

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
    let rows = tsv::cells::<3>(include_str!("../../data/shipped-targets.tsv"));
    let lists = rows.filter(|[known, ..]| version(known) <= release).filter_map(
        |[known, built, packaged]| {
            tsv::known(packaged).or((version(known) < FIRST_TRIMMED).then_some(built))
        },
    );
    let has_target = |list| tsv::items(list, ',').any(|known| known == target);
    release <= LAST_KNOWN && lists.last().is_some_and(has_target)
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
        let has_runtime =
            |release: &Release| tsv::items(release.runtimes, ',').any(|known| known == runtime);
        let has_ext = |release: &Release| {
            tsv::items(release.ext_versions, ',').any(|known| Some(known) == ext_version)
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
#[derive(Debug)]
pub struct Override {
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
        let Self { value, verdict, record } = self;
        write!(f, "`HSA_OVERRIDE_GFX_VERSION={value}` (record: {verdict}). {record}")
    }
}

/// The value with the best record.
pub fn best_override(target: &str) -> Option<Override> {
    let row = tsv::cells(include_str!("../../data/overrides.tsv"))
        .find(|[known, _, _, _]| *known == target);
    row.map(|[_, value, verdict, record]| Override { value, verdict, record })
}
