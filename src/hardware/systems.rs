//! The kernels, firmware and systems that a ROCm release works with.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{FullVersion, Version};
use crate::record::tsv;

#[derive(Deserialize)]
struct System {
    name: &'static str,
    builds_rocm: bool,
}

/// Whether the system, such as `Fedora 43`, makes its own build of ROCm for targets of its choice.
pub fn builds_rocm(os: &str) -> bool {
    static SYSTEMS: LazyLock<Vec<System>> =
        LazyLock::new(|| tsv::rows(include_str!("../../data/systems.tsv")));
    SYSTEMS.iter().any(|system| system.builds_rocm && os.starts_with(system.name))
}

/// The kernels that AMD lists for its DKMS driver on one system.
#[derive(Deserialize)]
pub struct ListedKernels {
    release: FullVersion,
    pub os: &'static str,
    #[serde(deserialize_with = "tsv::commas")]
    pub kernels: Vec<Version>,
}

static KERNELS: LazyLock<Vec<ListedKernels>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/rocm-kernels.tsv")));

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

#[derive(Deserialize)]
struct WslRow {
    release: FullVersion,
    status: WslStatus,
    #[serde(borrow, deserialize_with = "tsv::commas")]
    targets: Vec<&'static str>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WslStatus {
    Only,
    Added,
    Refused,
    None,
}

static WSL: LazyLock<Vec<WslRow>> =
    LazyLock::new(|| tsv::rows(include_str!("../../data/wsl-support.tsv")));

pub fn has_no_wsl_edition(release: FullVersion) -> bool {
    WSL.iter().any(|row| row.release == release && row.status == WslStatus::None)
}

/// Whether AMD has said that the release's WSL edition lacks the target. An `only` row lists every
/// supported target, so a target absent from it is unsupported in that release and all earlier
/// ones. A `refused` row applies to its own release only.
pub fn wsl_lacks(target: &str, release: Version) -> bool {
    WSL.iter().any(|row| match row.status {
        WslStatus::Only => row.release.series >= release && !row.targets.contains(&target),
        WslStatus::Refused => row.release.series == release && row.targets.contains(&target),
        WslStatus::Added | WslStatus::None => false,
    })
}

/// The first release that is known to support the target under WSL.
pub fn first_wsl_release(target: &str) -> Option<FullVersion> {
    let supports =
        |row: &&WslRow| row.status != WslStatus::Refused && row.targets.contains(&target);
    WSL.iter().find(supports).map(|row| row.release)
}
