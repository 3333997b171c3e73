//! The commands that show a cause. Advice asks only for those that exist on the machine's system,
//! and whose output is not there yet.

use crate::hardware::systems;
use crate::machine::Machine;
use crate::record::EventKind::*;
use crate::record::{Event, Lookup, Symptom, Text, Tool, key, text};

/// More would be a chore, and the first two nearly always settle it.
const MOST_REQUESTS: usize = 2;

#[derive(Clone, Copy)]
pub enum NextCommand {
    Dmesg,
    /// The lines around an error of the driver, which a pasted log often lacks.
    WholeLog,
    Lspci,
    Dkms,
    Modprobe,
    Rocminfo,
    HipInfo,
    Uname,
    /// The runtime's own account of a failed start.
    ThunkLog,
    /// The runtime's own account of a program's calls.
    HipLog,
    WindowsHipLog,
    Environment,
    Groups,
    Wheels,
    Compiler,
    Sources,
}

impl NextCommand {
    fn command(self) -> &'static str {
        match self {
            Self::Dmesg => "`sudo dmesg | grep -iE 'amdgpu|kfd'`",
            Self::WholeLog => "`sudo dmesg | grep -B5 -A5 -iE 'amdgpu|kfd|NVRM'`",
            Self::Lspci => "`lspci -nnk`",
            Self::Dkms => "`dkms status`",
            Self::Modprobe => "`sudo modprobe amdgpu`",
            Self::Rocminfo => "`rocminfo`",
            Self::HipInfo => "`hipInfo`",
            Self::Uname => "`uname -r`",
            Self::ThunkLog => "`HSAKMT_DEBUG_LEVEL=7 rocminfo`",
            Self::HipLog => "`AMD_LOG_LEVEL=3 PROGRAM`",
            Self::WindowsHipLog => "the program after `set AMD_LOG_LEVEL=3`",
            Self::Environment => "`env | grep -E 'HSA_|VISIBLE_DEVICES'`",
            Self::Groups => "`groups`, which should list render and video,",
            Self::Wheels => "`pip list`",
            Self::Compiler => "`hipconfig --full`",
            Self::Sources => "`grep -r repo.radeon.com /etc/apt /etc/yum.repos.d`",
        }
    }

    fn is_useful(self, machine: &Machine) -> bool {
        let lacks = |kind| machine.event(kind).is_none();
        let system = machine.system();
        let is_linux = !machine.is_windows();
        let has_amdgpu = is_linux && machine.wsl_sign().is_none();
        match self {
            Self::WholeLog => has_amdgpu,
            _ if machine.is_nvidia_host() => false,
            Self::Dmesg => has_amdgpu && lacks(KernelLog),
            Self::Lspci => has_amdgpu && machine.run(Tool::Lspci).is_none() && lacks(GpuProbed),
            Self::Dkms => {
                let has_own_driver = system.text(key::OS).is_some_and(systems::builds_rocm);
                has_amdgpu && lacks(DkmsStatus) && lacks(DkmsInstalled) && !has_own_driver
            }
            Self::Modprobe => has_amdgpu && lacks(ModuleRefused) && lacks(ModuleUnsigned),
            Self::Rocminfo => is_linux && machine.run(Tool::Rocminfo).is_none(),
            Self::HipInfo => !is_linux && machine.configuration.runs.is_empty(),
            Self::Uname => is_linux && !system.has(key::KERNEL_VERSION),
            Self::Groups => has_amdgpu && lacks(InGroup),
            Self::Wheels => lacks(TorchBuild) && !lacks(Python),
            Self::ThunkLog | Self::HipLog | Self::Environment | Self::Sources => is_linux,
            Self::WindowsHipLog => !is_linux,
            Self::Compiler => true,
        }
    }
}

/// `` `dkms status` and `lspci -nnk` ``: the first of these that would add something.
fn commands(machine: &Machine, requests: &[NextCommand]) -> Option<Text> {
    let useful = requests.iter().filter(|request| request.is_useful(machine)).take(MOST_REQUESTS);
    Some(Text::join(useful.map(|it| Text::from(it.command())), " and ")).filter(|it| !it.is_empty())
}

/// A sentence of advice, or nothing if the machine's texts hold all of it.
pub fn ask_for(machine: &Machine, requests: &[NextCommand]) -> Text {
    let sentence = |commands| text!("To find the cause, run {commands}.", commands);
    commands(machine, requests).map(sentence).unwrap_or_default()
}

fn requests_for(failure: Option<&Event>) -> &'static [NextCommand] {
    use NextCommand::*;
    match failure.and_then(|failure| failure.kind.symptom()) {
        Some(Symptom::NoDevice) => &[Rocminfo, HipInfo, Groups, Environment, Wheels, WindowsHipLog],
        Some(Symptom::ModuleFailure | Symptom::NoModule) => &[Dmesg, Dkms, Uname, Lspci],
        Some(Symptom::NoKfd | Symptom::NoRuntime) => &[Dmesg, ThunkLog],
        Some(Symptom::NoCode) => &[Wheels, Rocminfo, HipInfo, HipLog, WindowsHipLog],
        Some(Symptom::OutOfMemory) => &[Rocminfo, HipInfo, HipLog, WindowsHipLog],
        Some(Symptom::DriverTrouble) => &[WholeLog, Uname],
        Some(Symptom::Install) => &[Wheels, Sources, Uname, Compiler],
        Some(Symptom::Build) => &[Compiler, Rocminfo, HipInfo],
        Some(Symptom::ProgramError) => &[Wheels, Rocminfo, HipInfo, HipLog, WindowsHipLog],
        _ => &[Rocminfo, HipInfo, Dmesg, Wheels, HipLog, WindowsHipLog],
    }
}

pub fn for_failure(machine: &Machine, failure: &Event) -> Text {
    match ask_for(machine, requests_for(Some(failure))) {
        asked if failure.kind == OutOfMemory => {
            Text::from("Try a smaller batch or model, and close other programs that use the GPU.")
                .then(asked)
        }
        asked if !asked.is_empty() => asked,
        _ if machine.is_nvidia_host() => "This is CUDA's software, which gpudb does not diagnose. \
            `nvidia-smi -q` shows whether the card itself is sound."
            .into(),
        _ => "Run it again, and send all that it prints.".into(),
    }
}

/// The commands most likely to show the cause of this failure, or of one that a ticket only tells of.
pub fn next_commands(machine: &Machine, failure: Option<&Event>) -> Option<Text> {
    let is_request = failure.is_none() && machine.event(Request).is_some();
    commands(machine, requests_for(failure)).filter(|_| !is_request)
}
