//! The release, the system and the driver that a machine runs.

use super::{Context, system_field};
use crate::check::{Clue, RuleId};
use crate::hardware::FullVersion;
use crate::hardware::rocm::Releases;
use crate::hardware::systems::{self, BAD_VERSIONS, BadVersion};
use crate::record::ObservationKind::*;
use crate::record::{DiagnosticCode, Lookup, key};

impl<'a> Context<'a> {
    /// The releases in question: the one asked about, or else those that the machine may have.
    pub fn releases(&self) -> Releases {
        let asked = self.options.rocm.map(Releases::named);
        asked.or_else(|| self.machine.releases()).unwrap_or_else(Releases::any)
    }

    /// The release, if only one is in question.
    pub fn release(&self) -> Option<FullVersion> {
        let only = || match self.releases().versions() {
            [only] => Some((*only).into()),
            _ => None,
        };
        self.machine.release().filter(|_| self.options.rocm.is_none()).or_else(only)
    }

    /// The line that says most of the release.
    pub fn release_clue(&self) -> Clue {
        let is_named = self.machine.release().is_some();
        system_field(if is_named { key::ROCM_VERSION } else { key::RUNTIME_VERSION })
    }

    pub fn os(&self) -> Option<&'a str> {
        self.machine.system().text(key::OS)
    }

    pub fn kernel(&self) -> Option<&'a str> {
        self.machine.system().text(key::KERNEL_VERSION)
    }

    /// A distribution's build or a nightly one, whose targets are not those of AMD's list.
    pub fn has_own_build(&self) -> bool {
        self.os().is_some_and(systems::builds_rocm) || self.is_nightly()
    }

    /// `7.10.0a20251031` or `7.0.0rc20250805`.
    pub fn is_nightly(&self) -> bool {
        let release = self.machine.system().text(key::ROCM_VERSION);
        self.options.rocm.is_none() && release.is_some_and(|it| it.contains(char::is_alphabetic))
    }

    /// What shows that AMD's DKMS driver is in use. The kernel's own driver has no version.
    pub fn dkms(&self) -> Option<Clue> {
        if self.machine.system().has(key::KERNEL_MODULE_VERSION) {
            return Some(system_field(key::KERNEL_MODULE_VERSION));
        }
        let build = self.events(DkmsBuild).filter(|build| build.value == "amdgpu");
        self.events(DkmsStatus).chain(self.events(DkmsDriver)).chain(build).next().map(Clue::from)
    }

    /// What shows that the system runs under WSL.
    pub fn wsl(&self) -> Option<Clue> {
        let system = self.machine.system();
        if system.text(key::ENVIRONMENT) == Some("wsl") {
            return Some(system_field(key::ENVIRONMENT));
        }
        if self.complaint(DiagnosticCode::UnsupportedGpu).is_some() {
            return Some(Clue::Complaint(DiagnosticCode::UnsupportedGpu));
        }
        if self.kernel().is_some_and(|kernel| kernel.to_lowercase().contains("microsoft")) {
            return Some(system_field(key::KERNEL_VERSION));
        }
        // People who boot both systems name both, and amdgpu never runs under WSL.
        if system.has(key::KERNEL_MODULE_VERSION) || self.event(KernelLog).is_some() {
            return None;
        }
        // Only rocminfo for Linux speaks of a module.
        let is_linux_on_windows = self.os().is_some_and(|os| os.starts_with("Windows"))
            && self.complaint(DiagnosticCode::ModuleNotLoaded).is_some();
        let event = self.event(Wsl).or(self.event(WslFailure)).map(Clue::from);
        event.or(is_linux_on_windows.then(|| system_field(key::OS)))
    }

    /// The rule's rows of the table of bad versions that hold here, each with its version's line.
    pub fn bad_versions(&self, rule: RuleId) -> Vec<(&'static BadVersion, Clue)> {
        let rows = BAD_VERSIONS.iter().filter(|row| row.rule == rule.as_str());
        let installed = rows.filter_map(|row| Some((row, self.has_version(row)?)));
        installed.filter(|(row, _)| self.meets_conditions(row)).collect()
    }

    fn has_version(&self, row: &BadVersion) -> Option<Clue> {
        let kind = match row.component {
            "mes" => MesFirmware,
            // The firmware's own version says more than its package's date.
            "linux-firmware" if self.event(MesFirmware).is_some() => return None,
            "linux-firmware" => FirmwarePackage,
            _ => {
                let is_bad = FullVersion::parse(self.kernel()?)?.is_within(row.versions);
                return is_bad.then(|| system_field(key::KERNEL_VERSION));
            }
        };
        self.events(kind).find(|event| event.value == row.versions).map(Clue::from)
    }

    fn meets_conditions(&self, row: &BadVersion) -> bool {
        let holds = |condition: &&str| match *condition {
            "dkms" => self.dkms().is_some(),
            "amd-build" => !self.has_own_build(),
            "not-ubuntu" => self.os().is_some_and(|os| !os.starts_with("Ubuntu")),
            _ => false,
        };
        let is_release = |ranges| self.release().is_some_and(|release| release.is_within(ranges));
        let has_target = |target| self.cards().iter().any(|card| card.target == Some(target));
        row.conditions.iter().all(holds)
            && row.releases.is_none_or(is_release)
            && row.target.is_none_or(has_target)
    }
}
