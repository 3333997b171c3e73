//! A machine's AMD cards, and what its release has for their targets.

use super::{Context, field, is_overridden};
use crate::check::Clue;
use crate::hardware::rocm::{self, Releases, Support};
use crate::hardware::{Version, amd, wheels};
use crate::machine::Component;
use crate::record::EventKind::*;
use crate::record::{Event, Lookup, Tool, Vendor, key};

/// An AMD card that any tool or kernel line shows, whether or not it works.
pub struct Card<'a> {
    /// `None` if it is unknown, or from before there were targets.
    pub target: Option<&'a str>,
    pub name: &'a str,
    /// The target's major version, or 0 before there were targets.
    pub generation: Option<u32>,
    /// The kernel driver that lspci shows it in use by.
    pub driver: Option<&'a str>,
    pub clue: Clue,
}

impl<'a> Card<'a> {
    /// Whether no release has supported it. Of gfx8, ROCm took only Fiji and Polaris.
    pub fn is_too_old(&self) -> bool {
        self.generation.is_some_and(|generation| generation < 8) || self.target == Some("gfx802")
    }

    fn of(gpu: impl Lookup<'a> + Copy, clue: Clue) -> Option<Self> {
        let target = gpu.text(key::NATIVE_ISA).or(gpu.text(key::ISA));
        let is_terascale = gpu.text(key::ARCHITECTURE).is_some_and(|it| it.starts_with("Tera"));
        (gpu.text(key::VENDOR) == Some(Vendor::Amd.as_str())).then(|| Self {
            target,
            name: gpu.text(key::CHIP).or(gpu.text(key::MODEL)).unwrap_or("AMD"),
            generation: target.and_then(amd::major).or(is_terascale.then_some(0)),
            driver: gpu.text(key::KERNEL_DRIVER),
            clue,
        })
    }
}

/// A target that programs are run on.
pub struct UsedTarget<'a> {
    pub name: &'a str,
    /// `None` if only an error names the target.
    pub gpu: Option<Component<'a>>,
    /// An error which says that a library has no code for it, or for a GPU that it does not name.
    pub no_code: Option<&'a Event>,
}

impl UsedTarget<'_> {
    pub fn clues(&self) -> impl Iterator<Item = Clue> + use<> {
        let gpu = self.gpu.map(|gpu| field(gpu, key::NAME));
        gpu.into_iter().chain(self.no_code.map(Clue::from))
    }
}

/// The chip in a kernel line's `1002:67df`.
fn chip_named(event: &Event) -> Option<&'static amd::AmdChip> {
    amd::chip(u64::from_str_radix(event.get("chip")?, 16).ok()?)
}

impl<'a> Context<'a> {
    pub fn cards(&self) -> Vec<Card<'a>> {
        let listed = self.machine.gpus().filter_map(|gpu| {
            let name = if gpu.has(key::NAME) { key::NAME.name } else { key::PCI_ADDRESS.name };
            Card::of(gpu, Clue::Field(gpu.position, name))
        });
        let unlisted =
            self.machine.unlisted_gpus().filter_map(|gpu| Card::of(gpu, Clue::Unlisted(gpu.place)));
        let mut cards: Vec<_> = listed.chain(unlisted).collect();
        let names_card = |event: &&Event| {
            matches!(event.kind, GpuProbed | GpuAdded | AtomicsRejected | KfdFailed)
        };
        for event in self.machine.events().iter().filter(names_card) {
            let Some(chip) = chip_named(event) else { continue };
            if cards.iter().all(|card| card.target != Some(chip.target)) {
                let (target, generation) = (Some(chip.target), amd::major(chip.target));
                cards.push(Card {
                    target,
                    name: chip.code_name,
                    generation,
                    driver: None,
                    clue: event.into(),
                });
            }
        }
        cards
    }

    /// The GPUs that ROCm is used with, or is asked about. OpenCL alone needs no supported target.
    pub fn rocm_gpus(&self) -> Vec<Component<'a>> {
        let is_named = self.machine.release().is_some();
        let is_used =
            |gpu: &Component| gpu.is_in_runtime() || is_named && gpu.is_seen_by(Tool::Clinfo);
        let amd = self.gpus().filter(|gpu| gpu.vendor() == Some(Vendor::Amd));
        // Most tickets have no dump, and then the card is known from lspci or from the form.
        let is_only_guide = (self.machine.is_ticket || self.event(NoCode).is_some())
            && !amd.clone().any(|gpu| is_used(&gpu) || gpu.is_seen_by(Tool::Clinfo))
            && self.failed_start().is_none()
            && !self.has_no_gpu_agent();
        amd.filter(|gpu| self.options.rocm.is_some() || is_only_guide || is_used(gpu)).collect()
    }

    /// The same, less an integrated GPU beside a discrete one.
    pub fn main_gpus(&self) -> Vec<Component<'a>> {
        let mut gpus = self.rocm_gpus();
        if gpus.iter().any(|gpu| gpu.flag(key::APU) == Some(false)) {
            gpus.retain(|gpu| gpu.flag(key::APU) != Some(true));
        }
        gpus
    }

    /// The targets of the main GPUs. Where no GPU is listed, those that errors name.
    pub fn used_targets(&self) -> Vec<UsedTarget<'a>> {
        let errors = self.events(NoCode);
        let gpus = self.main_gpus();
        // A person may name the wrong card, and an error cannot.
        let is_overruled = gpus.iter().all(|gpu| gpu.is_only_named())
            && errors.clone().any(|error| error.target().is_some())
            && self.event(Override).is_none()
            && self.error_about_integrated().is_none();
        if (gpus.is_empty() || is_overruled) && self.failed_start().is_none() {
            let named = |error: &'a Event| {
                Some(UsedTarget { name: error.target()?, gpu: None, no_code: Some(error) })
            };
            return errors.filter_map(named).collect();
        }
        // An error that names no target is about the one that another error names.
        let unnamed =
            errors.clone().next().filter(|_| errors.clone().all(|it| it.target().is_none()));
        let used = |gpu: Component<'a>| {
            let name = gpu.target()?;
            let named = errors.clone().find(|error| error.target() == Some(name));
            Some(UsedTarget { name, gpu: Some(gpu), no_code: named.or(unnamed) })
        };
        gpus.into_iter().filter_map(used).collect()
    }

    /// An error that names the target of an integrated GPU beside a discrete one.
    pub fn error_about_integrated(&self) -> Option<&'a Event> {
        self.main_gpus().iter().find(|gpu| gpu.flag(key::APU) == Some(false))?;
        let is_integrated = |target| amd::target(target).is_some_and(|it| it.is_apu == Some(true));
        self.events(NoCode).find(|error| error.target().is_some_and(is_integrated))
    }

    /// Whether one of ROCm's wheels is installed that is made for this target.
    pub fn has_device_wheel(&self, target: &str) -> bool {
        self.events(DeviceWheel).any(|wheel| wheels::has_target(&wheel.value, target) == Some(true))
    }

    /// Whether the GPU runs under an override. Always false when `options.rocm` asks about a
    /// specific release: today's override may not work there.
    pub fn is_worked_around(&self, target: &UsedTarget) -> bool {
        self.options.rocm.is_none() && target.gpu.is_some_and(is_overridden)
    }

    /// The best support that a target has in any of the releases in question. It is unknown if
    /// the table is silent on most of them and finds no support in the rest.
    pub fn support(&self, target: &str) -> Option<Support> {
        // A nightly build has targets long before the list of a release does.
        let releases = match self.is_nightly() {
            true => Releases::any().since(Version { major: 7, minor: 0 }),
            false => self.releases(),
        };
        let support = |release: &Version| {
            let is_too_early = rocm::predates(*release, target);
            rocm::support(target, *release).or(is_too_early.then_some(Support::Unlisted))
        };
        let known: Vec<_> = releases.versions().iter().filter_map(support).collect();
        known.iter().min().copied().filter(|best| {
            *best != Support::Unlisted || known.len() * 2 >= releases.versions().len()
        })
    }

    pub fn is_supported(&self, target: &str) -> bool {
        matches!(self.support(target), Some(Support::Supported | Support::Deprecated))
    }

    /// Whether rocBLAS has kernels for the target, although AMD does not list it. A range of
    /// releases goes by its newest.
    pub fn ships(&self, target: &str) -> bool {
        self.releases().versions().last().is_some_and(|release| rocm::ships(target, *release))
    }

    /// The last release that had the target, if the releases in question have dropped it.
    pub fn dropped_after(&self, target: &str) -> Option<Version> {
        let first = *self
            .releases()
            .versions()
            .first()
            .filter(|_| self.support(target) == Some(Support::Unlisted))?;
        rocm::usable_in(target).map(|(release, _)| release).rfind(|release| *release < first)
    }

    /// For a target that AMD does not list, why it is likely to work all the same.
    pub fn why_it_may_work(&self, target: &UsedTarget) -> Option<&'static str> {
        let is_present_state = self.options.rocm.is_none();
        let is_opencl_only =
            target.gpu.is_some_and(|gpu| gpu.is_seen_by(Tool::Clinfo) && !gpu.is_in_runtime());
        if self.ships(target.name) {
            Some("its rocBLAS kernels ship all the same")
        } else if is_present_state && self.work_ran() {
            Some("work ran on it all the same")
        } else if self.has_own_build() {
            Some("this build of ROCm has its own list")
        } else if is_present_state && is_opencl_only {
            Some("OpenCL needs no listed target")
        } else {
            None
        }
    }

    /// A card that the driver gave up on and that only a later release lists, with that release.
    pub fn card_newer_than_release(&self) -> Option<(Card<'a>, Version)> {
        self.event(GpuInitFailed)?;
        let newest = *self.releases().versions().last()?;
        let listed: Vec<_> = self.rocm_gpus().iter().map(|gpu| gpu.target()).collect();
        self.cards().into_iter().filter(|card| !listed.contains(&card.target)).find_map(|card| {
            let (first, support) = rocm::usable_in(card.target?).next()?;
            (support == Support::Supported && first > newest).then_some((card, first))
        })
    }
}
