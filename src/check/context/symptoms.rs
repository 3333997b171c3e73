//! What a machine's texts show to have failed, or to have worked.

use super::{Context, field};
use crate::check::{Clue, Severity};
use crate::machine::Event;
use crate::record::DiagnosticCode::*;
use crate::record::ObservationKind::{self, *};
use crate::record::{Lookup, Tool, Vendor, key};

impl<'a> Context<'a> {
    pub fn events(
        &self,
        kind: ObservationKind,
    ) -> impl Iterator<Item = &'a Event> + Clone + use<'a> {
        self.machine.events().iter().filter(move |event| event.kind == kind)
    }

    pub fn event(&self, kind: ObservationKind) -> Option<&'a Event> {
        self.events(kind).next()
    }

    /// The first event of any of these kinds.
    pub fn first_of(&self, kinds: &[ObservationKind]) -> Option<&'a Event> {
        self.machine.events().iter().find(|event| kinds.contains(&event.kind))
    }

    /// Whether a run of rocminfo proves that no GPU reached the runtime.
    pub fn has_no_gpu_agent(&self) -> bool {
        self.machine.run(Tool::Rocminfo).is_some_and(|run| {
            self.has_failed(Tool::Rocminfo)
                || run.earlier_failure.is_some()
                || run.is_whole && run.gpu_count == 0
        })
    }

    pub fn is_denied_access(&self) -> bool {
        // Before ROCm 3.5, rocminfo tested the group and not the device.
        let is_denied = match self.complaint(KfdOpenFailed) {
            Some(message) => message.contains("Permission denied"),
            None => self.complaint(NotInGroup).is_some(),
        };
        is_denied && self.has_no_gpu_agent() || self.event(KfdDenied).is_some()
    }

    /// What shows that the runtime did not start, or started with no GPU, for a reason that the
    /// tool does not name.
    pub fn failed_start(&self) -> Option<Clue> {
        if self.is_denied_access() {
            return None;
        }
        if !self.has_no_gpu_agent() {
            let failure = self.first_of(&[ModuleAbsent, NoDevice]);
            return failure.filter(|_| !self.lists_amd_gpu()).map(Clue::from);
        }
        let mut codes = [ModuleNotLoaded, KfdOpenFailed, HsaCallFailed].into_iter();
        let complaint = codes.find(|code| self.complaint(*code).is_some()).map(Clue::Complaint);
        let lone_cpu = self.machine.cpus().next().filter(|_| self.is_whole(Tool::Rocminfo));
        complaint.or(lone_cpu.map(|cpu| field(cpu, key::DEVICE_TYPE)))
    }

    /// What shows that amdgpu is not running.
    pub fn module_absence(&self) -> Option<Clue> {
        let complaint = self.complaint(ModuleNotLoaded).filter(|_| self.has_no_gpu_agent());
        let event = || self.event(ModuleAbsent).filter(|_| !self.lists_amd_gpu()).map(Clue::from);
        complaint.map(|_| Clue::Complaint(ModuleNotLoaded)).or_else(event)
    }

    /// Whether an AMD GPU reached ROCm's runtime, as some tool's newest run shows.
    pub fn lists_amd_gpu(&self) -> bool {
        self.gpus().any(|gpu| {
            gpu.vendor() == Some(Vendor::Amd)
                && (gpu.is_seen_by(Tool::Rocminfo)
                    || gpu.is_seen_by(Tool::HipBanner)
                    || gpu.words(key::OPENCL_PLATFORMS).any(|name| name.starts_with("AMD")))
        })
    }

    /// For a fault that stops one card: an error, unless another GPU works.
    pub fn severity_of_lost_card(&self) -> Severity {
        let works = self.lists_amd_gpu() && self.failed_start().is_none();
        if works { Severity::Warning } else { Severity::Error }
    }

    pub fn hang(&self) -> Option<&'a Event> {
        self.first_of(&[GpuHang, GpuReset])
    }

    pub fn hang_or_page_fault(&self) -> Option<&'a Event> {
        self.first_of(&[GpuHang, GpuReset, PageFault])
    }

    pub fn crash(&self) -> Option<&'a Event> {
        self.first_of(&[NoCode, PageFault, Segfault])
    }

    /// Whether a result was computed on the GPU, and no library lacked code for it.
    pub fn work_ran(&self) -> bool {
        self.event(WorkRan).is_some() && self.event(NoCode).is_none()
    }
}
