//! The commands that show a cause. Advice asks only for those whose output is not there yet.

use super::Context;
use crate::machine::Machine;
use crate::record::ObservationKind::{self, *};
use crate::record::{Lookup, Tool, key};

/// More would be a chore, and the first two nearly always settle it.
const MOST_REQUESTS: usize = 2;

#[derive(Clone, Copy)]
pub enum NextCommand {
    Dmesg,
    Lspci,
    Dkms,
    Modprobe,
    Rocminfo,
    Uname,
    /// The runtime's own account of a failed start.
    ThunkLog,
    /// The runtime's own account of a program's calls.
    HipLog,
    Environment,
}

impl NextCommand {
    fn command(self) -> &'static str {
        match self {
            Self::Dmesg => "sudo dmesg | grep -iE 'amdgpu|kfd'",
            Self::Lspci => "lspci -nnk",
            Self::Dkms => "dkms status",
            Self::Modprobe => "sudo modprobe amdgpu",
            Self::Rocminfo => "rocminfo",
            Self::Uname => "uname -r",
            Self::ThunkLog => "HSAKMT_DEBUG_LEVEL=7 rocminfo",
            Self::HipLog => "AMD_LOG_LEVEL=3 PROGRAM",
            Self::Environment => "env | grep -E 'HSA_|VISIBLE_DEVICES'",
        }
    }

    fn is_idle(self, machine: &Machine) -> bool {
        let shows = |kind: ObservationKind| machine.events().iter().any(|event| event.kind == kind);
        let system = machine.system();
        let os = system.text(key::OS).unwrap_or_default();
        let has_no_amdgpu = os.starts_with("Windows") && machine.run(Tool::Rocminfo).is_none()
            || system.text(key::ENVIRONMENT) == Some("wsl");
        match self {
            Self::Dmesg => has_no_amdgpu || shows(KernelLog),
            Self::Lspci => machine.run(Tool::Lspci).is_some() || shows(GpuProbed),
            Self::Dkms => shows(DkmsStatus) || crate::hardware::systems::builds_rocm(os),
            Self::Modprobe => shows(ModuleRefused),
            Self::Rocminfo => has_no_amdgpu || machine.run(Tool::Rocminfo).is_some(),
            Self::Uname => system.has(key::KERNEL_VERSION),
            Self::ThunkLog | Self::HipLog | Self::Environment => false,
        }
    }
}

/// `` `dkms status` and `lspci -nnk` ``: the first of these that would add something.
pub fn commands(machine: &Machine, requests: &[NextCommand]) -> Option<String> {
    let useful = requests.iter().filter(|request| !request.is_idle(machine)).take(MOST_REQUESTS);
    let commands: Vec<_> = useful.map(|request| format!("`{}`", request.command())).collect();
    (!commands.is_empty()).then(|| commands.join(" and "))
}

impl Context<'_> {
    /// A sentence of advice, or nothing if the machine's texts hold all of it.
    pub fn ask_for(&self, requests: &[NextCommand]) -> String {
        let sentence = |commands| format!("To find the cause, run {commands}.");
        commands(self.machine, requests).map(sentence).unwrap_or_default()
    }
}
