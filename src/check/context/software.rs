//! The release, the system and the driver that a machine runs.

use super::{Context, system_field};
use crate::check::Clue;
use crate::hardware::rocm::Releases;
use crate::hardware::{FullVersion, systems};
use crate::machine::WslSign;
use crate::record::EventKind::*;
use crate::record::{Event, Lookup, key};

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
        let kinds = [DkmsInstalled, DkmsStatus, DkmsDriver, DkmsBuild, DkmsNotInstalled];
        kinds.into_iter().find_map(|kind| self.event(kind)).map(Clue::from)
    }

    /// DKMS's errors, unless the text shows that they are about another module.
    pub fn failed_builds(&self) -> impl Iterator<Item = &'a Event> + use<'a> {
        let is_amdgpu = self.event(DkmsBuild).is_some() || self.event(OtherDkmsBuild).is_none();
        // A compiler's error in the driver's own build log may be about a header of the kernel.
        let is_make_log = self.events(DkmsBuild).any(|build| build.get("log").is_some());
        self.machine.events().iter().filter(move |event| {
            event.kind == DkmsNotInstalled
                || is_make_log && event.kind == UnknownBuildError
                || is_amdgpu && matches!(event.kind, DkmsFailed | DkmsIncomplete)
        })
    }

    /// The row of `dkms status` that has amdgpu installed for the kernel that runs, or may run.
    pub fn installed_module(&self) -> Option<&'a Event> {
        let running = self.kernel().unwrap_or_default();
        self.events(DkmsInstalled)
            .find(|row| row.get("kernel").is_some_and(|it| it.starts_with(running)))
    }

    /// What shows that the system runs under WSL.
    pub fn wsl(&self) -> Option<Clue> {
        Some(match self.machine.wsl_sign()? {
            WslSign::Field(name) => Clue::Field(0, name),
            WslSign::Event(event) => event.into(),
        })
    }
}
