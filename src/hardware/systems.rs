//! The kernels, firmware and systems that a ROCm release works with.

use std::sync::LazyLock;

use super::{FullVersion, Version};
use crate::record::tsv;

fn full_version(cell: &str) -> FullVersion {
    FullVersion::parse(cell).expect("the tables hold versions")
}

/// Whether the system, such as `Fedora 43`, makes its own build of ROCm for targets of its choice.
pub fn builds_rocm(os: &str) -> bool {
    tsv::cells(include_str!("../../data/systems.tsv"))
        .any(|[name, _, builds]| builds == "yes" && os.starts_with(name))
}

/// The kernels that AMD lists for its DKMS driver on one system.
pub struct ListedKernels {
    release: FullVersion,
    pub os: &'static str,
    pub kernels: Vec<Version>,
}

static KERNELS: LazyLock<Vec<ListedKernels>> = LazyLock::new(|| {
    let row = |[release, os, kernels]: [&'static str; 3]| ListedKernels {
        release: full_version(release),
        os,
        kernels: tsv::items(kernels, ',').map(|kernel| full_version(kernel).series).collect(),
    };
    tsv::cells(include_str!("../../data/rocm-kernels.tsv")).map(row).collect()
});

impl ListedKernels {
    /// `Ubuntu 24.04` is the row for `Ubuntu 24.04.2`, and `RHEL 9` that for `RHEL 9.4`.
    pub fn is_for(&self, os: &str) -> bool {
        os.strip_prefix(self.os).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// A row for each system that the table knows. A release with no patch is taken for its latest.
pub fn listed_kernels(release: FullVersion) -> Vec<&'static ListedKernels> {
    let applies = |row: &&ListedKernels| {
        row.release.series == release.series && (release.patch.is_none() || row.release <= release)
    };
    let mut rows: Vec<_> = KERNELS.iter().rev().filter(applies).collect();
    rows.sort_by_key(|row| row.os);
    rows.dedup_by_key(|row| row.os);
    rows
}

/// The first release that lists this kernel or a newer one.
pub fn first_release_for(kernel: Version) -> Option<FullVersion> {
    let row = KERNELS.iter().find(|row| row.kernels.iter().any(|listed| *listed >= kernel));
    row.map(|row| row.release)
}

/// A row of `data/bad-versions.tsv`, whose head explains the cells.
pub struct BadVersion {
    pub rule: &'static str,
    /// `None` for every target.
    pub target: Option<&'static str>,
    pub component: &'static str,
    pub versions: &'static str,
    /// `None` for every release.
    pub releases: Option<&'static str>,
    pub conditions: Vec<&'static str>,
    pub warns_alone: bool,
    effect: &'static str,
    pub fix: &'static str,
}

impl BadVersion {
    pub fn advice(&self) -> String {
        format!("{} On record: {}", self.fix, self.effect)
    }
}

pub static BAD_VERSIONS: LazyLock<Vec<BadVersion>> = LazyLock::new(|| {
    let row = |cells: [&'static str; 9]| {
        let [rule, target, component, versions, releases, conditions, alone, effect, fix] = cells;
        BadVersion {
            rule,
            target: Some(target).filter(|target| *target != "any"),
            component,
            versions,
            releases: tsv::known(releases),
            conditions: tsv::items(conditions, ',').collect(),
            warns_alone: alone == "warning",
            effect,
            fix,
        }
    };
    tsv::cells(include_str!("../../data/bad-versions.tsv")).map(row).collect()
});

fn wsl_rows() -> impl Iterator<Item = (FullVersion, &'static str, Vec<&'static str>)> {
    tsv::cells(include_str!("../../data/wsl-support.tsv")).map(|[release, status, targets]| {
        (full_version(release), status, tsv::items(targets, ',').collect())
    })
}

pub fn has_no_wsl_edition(release: FullVersion) -> bool {
    wsl_rows().any(|(known, status, _)| known == release && status == "none")
}

/// Whether AMD has said that the release's WSL edition lacks the target. An `only` row lists every
/// supported target, so a target absent from it is unsupported in that release and all earlier
/// ones. A `refused` row applies to its own release only.
pub fn wsl_lacks(target: &str, release: Version) -> bool {
    wsl_rows().any(|(known, status, targets)| match status {
        "only" => known.series >= release && !targets.contains(&target),
        "refused" => known.series == release && targets.contains(&target),
        _ => false,
    })
}

/// The first release that is known to support the target under WSL.
pub fn first_wsl_release(target: &str) -> Option<FullVersion> {
    wsl_rows()
        .find(|(_, status, targets)| *status != "refused" && targets.contains(&target))
        .map(|(release, ..)| release)
}
