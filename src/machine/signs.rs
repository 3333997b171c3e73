//! What a machine's events and fields show of the kind of machine that it is.

use super::{Component, Machine};
use crate::record::EventKind::{self, *};
use crate::record::{Event, Key, Lookup, Tool, Vendor, key};

/// What `seen_by` says of a GPU that only a person names.
pub const STATED: &str = "stated";
/// What it says of one that only a program's log names.
pub const LOG: &str = "log";

/// Each field that events give, and their kinds from the most trusted to the least.
pub(super) const FIELDS: [(Key<String>, &[EventKind]); 3] = [
    (key::ROCM_VERSION, &[RocmVersion, RocmPackage, RocmHint]),
    (key::KERNEL_VERSION, &[KernelVersion, KernelHint]),
    (key::OS, &[Os, OsHint]),
];

pub enum WslSign<'a> {
    Field(&'static str),
    Event(&'a Event),
}

impl Component<'_> {
    /// Whether no tool lists the GPU, and a person or a program's log only names it.
    pub fn is_only_named(self) -> bool {
        self.words(key::SEEN_BY).any(|seen| seen == STATED || seen == LOG)
    }

    /// Whether a tool or a program that uses ROCm's runtime has listed the GPU.
    pub fn is_in_runtime(self) -> bool {
        let uses_runtime = |tool: Tool| !tool.is_companion() && tool != Tool::Clinfo;
        self.words(key::SEEN_BY)
            .any(|seen| seen == LOG || Tool::from_spelling(seen).is_some_and(uses_runtime))
    }
}

impl Machine {
    pub fn event(&self, kind: EventKind) -> Option<&Event> {
        self.events().iter().find(|event| event.kind == kind)
    }

    /// The event that gave a field of the host its value.
    pub fn event_behind(&self, field: &str) -> Option<&Event> {
        let (key, kinds) = FIELDS.iter().find(|(key, _)| field == *key)?;
        let value = self.system().text(*key)?;
        self.events().iter().find(|event| kinds.contains(&event.kind) && event.value == value)
    }

    /// The event that names the GPU at this position, if no tool lists it.
    pub fn event_naming(&self, position: usize) -> Option<&Event> {
        let gpu = Some(self.component(position)).filter(|gpu| gpu.is_only_named())?;
        let names_it = |event: &&Event| event.target() == gpu.target();
        [GpuNamed, GpuMentioned, ApuNamed]
            .into_iter()
            .find_map(|kind| self.events().iter().filter(|event| event.kind == kind).find(names_it))
    }

    /// Whether a person wrote its text to say that something is wrong.
    pub fn reports_a_problem(&self) -> bool {
        self.is_ticket && self.event(Ticket).is_some()
    }

    /// The GPUs, less those whose every tool has since failed. A host that did not answer has
    /// shown nothing new, so it is judged as it last was.
    pub fn current_gpus(&self) -> impl Iterator<Item = Component<'_>> + Clone {
        self.gpus().filter(|gpu| {
            let mut tools = gpu.words(key::SEEN_BY).map(Tool::from_spelling);
            !tools.all(|tool| tool.is_some_and(|tool| self.has_failed(tool)))
        })
    }

    /// Whether an AMD GPU reached ROCm's runtime, as some tool's newest run shows.
    pub fn lists_amd_gpu(&self) -> bool {
        self.current_gpus().any(|gpu| {
            let is_on_platform = gpu.words(key::OPENCL_PLATFORMS).any(|it| it.starts_with("AMD"));
            gpu.vendor() == Some(Vendor::Amd) && (gpu.is_in_runtime() || is_on_platform)
        })
    }

    /// Whether all that it shows of GPUs is NVIDIA's.
    pub fn is_nvidia_host(&self) -> bool {
        let has = |vendor| self.gpus().any(|gpu| gpu.vendor() == Some(vendor));
        let has_amd = has(Vendor::Amd) || self.event(KernelLog).is_some();
        !has_amd && (has(Vendor::Nvidia) || self.event(NvidiaDriver).is_some())
    }

    /// Whether it runs Windows itself, and not Linux under WSL.
    pub fn is_windows(&self) -> bool {
        self.names_windows() && self.run(Tool::Rocminfo).is_none() && self.wsl_sign().is_none()
    }

    fn names_windows(&self) -> bool {
        self.system().text(key::OS).is_some_and(|os| os.starts_with("Windows"))
    }

    pub fn wsl_sign(&self) -> Option<WslSign<'_>> {
        let system = self.system();
        if system.text(key::ENVIRONMENT) == Some("wsl") {
            return Some(WslSign::Field(key::ENVIRONMENT.name));
        }
        if let Some(refusal) = self.event(WslRefusedGpu) {
            return Some(WslSign::Event(refusal));
        }
        if system
            .text(key::KERNEL_VERSION)
            .is_some_and(|it| it.to_lowercase().contains("microsoft"))
        {
            return Some(WslSign::Field(key::KERNEL_VERSION.name));
        }
        // People who boot both systems name both, and amdgpu never runs under WSL.
        if system.has(key::KERNEL_MODULE_VERSION) || self.event(KernelLog).is_some() {
            return None;
        }
        // The first runtimes for WSL printed no line about it, and called the processor `CPU`.
        if system.text(key::CPU_MODEL) == Some("CPU") && self.lists_amd_gpu() {
            return Some(WslSign::Field(key::RUNTIME_VERSION.name));
        }
        // Only the tools for Linux speak of a module.
        let is_linux_on_windows = self.names_windows() && self.event(ModuleAbsent).is_some();
        self.event(Wsl)
            .map(WslSign::Event)
            .or(is_linux_on_windows.then_some(WslSign::Field(key::OS.name)))
    }
}
