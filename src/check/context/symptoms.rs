//! What a machine's texts show to have failed, or to have worked.

use super::{Context, field};
use crate::check::{Clue, Severity};
use crate::record::EventKind::{self, *};
use crate::record::{Event, Tool, key};

impl<'a> Context<'a> {
    pub fn events(&self, kind: EventKind) -> impl Iterator<Item = &'a Event> + Clone + use<'a> {
        self.machine.events().iter().filter(move |event| event.kind == kind)
    }

    pub fn event(&self, kind: EventKind) -> Option<&'a Event> {
        self.machine.event(kind)
    }

    /// The first event of any of these kinds.
    pub fn first_of(&self, kinds: &[EventKind]) -> Option<&'a Event> {
        self.machine.events().iter().find(|event| kinds.contains(&event.kind))
    }

    pub fn lines(&self, kind: EventKind) -> impl Iterator<Item = Clue> + use<'a> {
        self.events(kind).map(Clue::from)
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
        let by_group = self.event(NotInGroup).is_some() && self.event(KfdUnusable).is_none();
        self.events(KfdDenied).any(|denial| !denial.is_from(Tool::Rocminfo))
            || (by_group || self.event(KfdDenied).is_some()) && self.has_no_gpu_agent()
    }

    /// What shows that the runtime did not start, or started with no GPU, for a reason that the
    /// tool does not name.
    pub fn failed_start(&self) -> Option<Clue> {
        if self.is_denied_access() {
            return None;
        }
        if !self.has_no_gpu_agent() {
            let failure = self.first_of(&[ModuleAbsent, NoDevice, HsaFailed]);
            return failure.filter(|_| !self.machine.lists_amd_gpu()).map(Clue::from);
        }
        let mut kinds = [ModuleAbsent, KfdUnusable, HsaFailed].into_iter();
        let line = kinds.find_map(|kind| self.event(kind)).map(Clue::from);
        let lone_cpu = self.machine.cpus().next().filter(|_| self.is_whole(Tool::Rocminfo));
        line.or(lone_cpu.map(|cpu| field(cpu, key::DEVICE_TYPE)))
    }

    /// What shows that amdgpu is not running.
    pub fn module_absence(&self) -> Option<Clue> {
        let counts = |line: &&Event| match line.is_from(Tool::Rocminfo) {
            true => self.has_no_gpu_agent(),
            false => !self.machine.lists_amd_gpu(),
        };
        self.events(ModuleAbsent).find(counts).map(Clue::from)
    }

    /// The libraries of ROCm that any program lacked, and any that a failed tool lacked.
    pub fn missing_libraries(&self) -> impl Iterator<Item = (&'a str, &'a Event)> + use<'a> {
        let machine = self.machine;
        let has_failed = move |line: &&Event| {
            line.complaint.and_then(|it| it.tool).is_some_and(|tool| machine.has_failed(tool))
        };
        let lines =
            self.events(ToolLibraryMissing).filter(has_failed).chain(self.events(LibraryMissing));
        lines.filter_map(|line| Some((line.get("library")?, line)))
    }

    /// For a fault that stops one card: an error, unless another GPU works.
    pub fn severity_of_lost_card(&self) -> Severity {
        let works = self.machine.lists_amd_gpu() && self.failed_start().is_none();
        if works { Severity::Warning } else { Severity::Error }
    }

    pub fn hang(&self) -> Option<&'a Event> {
        self.first_of(&[GpuHang, GpuReset])
    }

    pub fn hang_or_page_fault(&self) -> Option<&'a Event> {
        self.first_of(&[GpuHang, GpuReset, PageFault, ProgramFault])
    }

    /// A failure of a program that code for the wrong target can cause.
    pub fn crash(&self) -> Option<&'a Event> {
        self.first_of(&[NoCode, PageFault, ProgramFault, Segfault, GpuCallFailed])
    }

    /// Whether a result was computed on the GPU, and no library lacked code for it.
    pub fn work_ran(&self) -> bool {
        self.event(WorkRan).is_some() && self.event(NoCode).is_none()
    }
}
