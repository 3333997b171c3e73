//! Facts under a label: an issue form's headings, `ROCm: 6.2` in a list, and os-release.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::{group, pattern};
use super::{gpus, os};
use crate::record::Basis::{self, Printed, Stated};
use crate::record::Event;
use crate::record::EventKind::{self, *};

/// A longer line is prose, and its numbers may be of anything.
const LONGEST_LINE: usize = 200;
const LONGEST_LABEL: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Release,
    System,
    Kernel,
    Cpu,
    Gpu,
    Driver,
    /// os-release's `NAME=`, whose version comes on a later line.
    SystemName,
    SystemVersion,
}

/// The labels that people write, in lower case.
const STATED_LABELS: [(Topic, &str); 6] = [
    (Topic::Release, "rocm,rocm version,rocm release,rocm runtime,rocm stack,hip sdk"),
    (Topic::System, "operating system,os,os version,host os,distro,distribution"),
    (Topic::Kernel, "kernel,kernel version,linux kernel"),
    (Topic::Cpu, "cpu,processor,apu,soc"),
    (
        Topic::Gpu,
        "gpu,gpus,gpu model,gpu arch,graphics,graphics card,video card,hardware,igpu,product",
    ),
    (Topic::Driver, "driver,amdgpu driver,amdgpu version,kernel driver"),
];

/// A program's labels have one spelling, which keeps rocminfo's `Name:` out.
const PRINTED_LABELS: [(Topic, &str); 3] = [
    (Topic::System, "PRETTY_NAME,DISTRIB_DESCRIPTION,Description"),
    (Topic::SystemName, "NAME"),
    (Topic::SystemVersion, "VERSION,VERSION_ID"),
];

/// The number of AMD's DKMS driver, such as `6.12.12`. People take it for the release, but ROCm 6
/// ended at 6.4.
static DRIVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:(?:amdgpu(?:-dkms)?|rock module|rocm|version) )*(6\.(?:[7-9]|[1-3]\d)\.\d+)(?:$| )",
    )
});

/// A dotted number, the word before it and a nightly build's suffix: `rocm7.10.0a20251031`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)([a-z]*)[\s:=v-]*(\d+)\.(\d+)(\.\d+)?((?:a|rc)20\d{6})?(?:\.\d+|-\d+[~.]\d\d[\d.]*)*",
    )
});

/// A kernel in a system's description: `kernel 6.8`, or a bare `6.8.0-45-generic`.
static KERNEL_AMONG_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)kernel(?: version)?[\s:]*v?([3-7]\.\d+(?:[\w.+-]*\w)?)",
        r"|(?:^|[\s(])([3-7]\.\d+\.\d+-[\w.+-]*[a-z][\w.-]*\w)",
    ))
});

static KERNEL_FIRST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[Ll]inux |x86_64 )*v?([3-7]\.\d+(?:[\w.+-]*\w)?)"));

/// `WSL2` or `XCP-ng` in a system's description, and a denial before it.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(no[nt]?\W+(?:\w+ )?)?(wsl|xcp-ng|xen\b|xenserver|qubes|virtualbox|vmware|qemu|kvm\b)",
    )
});

#[derive(Default)]
pub struct Form {
    /// The topic of a heading whose value is on the next line.
    awaited: Option<Topic>,
    /// The last `NAME=`.
    system_name: Option<String>,
}

impl Form {
    pub fn forget_heading(&mut self) {
        self.awaited = None;
    }

    /// Takes each line that is not blank.
    pub fn read(&mut self, line: &str) -> Vec<Event> {
        let awaited = self.awaited.take();
        if line.len() > LONGEST_LINE {
            return Vec::new();
        }
        match (labelled(line), awaited) {
            (Some((topic, Stated, "")), _) => {
                self.awaited = Some(topic);
                Vec::new()
            }
            (Some((topic, basis, value)), _) => self.value(topic, basis, value),
            (None, Some(topic)) => self.value(topic, Stated, line),
            (None, None) => Vec::new(),
        }
    }

    fn value(&mut self, topic: Topic, basis: Basis, text: &str) -> Vec<Event> {
        let facts = match topic {
            Topic::Release => driver(text).map_or_else(|| releases(text), |driver| vec![driver]),
            Topic::Cpu => return gpus::in_processor(text),
            Topic::Gpu => return gpus::in_field(text),
            Topic::Driver => Vec::from_iter(driver(text)),
            Topic::Kernel => {
                let kernel = KERNEL_FIRST.captures(text.as_bytes());
                Vec::from_iter(kernel.map(|kernel| (KernelVersion, group(&kernel, 1).to_owned())))
            }
            // A bug report's `Description:` is prose, and lsb_release's begins with the system.
            Topic::System if basis == Printed && !begins_with_system(text) => Vec::new(),
            Topic::System => system(text),
            Topic::SystemName => {
                self.system_name = Some(text.to_owned()).filter(|text| begins_with_system(text));
                self.system_name.as_deref().map(system).unwrap_or_default()
            }
            Topic::SystemVersion => match self.system_name.take() {
                Some(name) => system(&format!("{name} {text}")),
                None => Vec::new(),
            },
        };
        facts.into_iter().map(|(kind, value)| Event::new(kind, value, basis)).collect()
    }
}

/// `ROCm Version` alone, `- OS: Ubuntu 24.04`, `| Kernel | 6.8 |` or `NAME="Ubuntu"`.
fn labelled(line: &str) -> Option<(Topic, Basis, &str)> {
    let line = line.trim_start_matches(['-', '*', '|', '•', ' ']);
    let (label, value) = line.split_once([':', '|', '=']).unwrap_or((line, ""));
    let label = Some(label.trim_end()).filter(|label| label.len() <= LONGEST_LABEL)?;
    let stated =
        |(_, labels): &&(_, &str)| labels.split(',').any(|it| it.eq_ignore_ascii_case(label));
    let printed = |(_, labels): &&(_, &str)| labels.split(',').any(|it| it == label);
    let (topic, basis) = match PRINTED_LABELS.iter().find(printed) {
        Some((topic, _)) => (*topic, Printed),
        None => (STATED_LABELS.iter().find(stated)?.0, Stated),
    };
    Some((topic, basis, value.trim_matches([' ', '\t', '|', '`'])))
}

fn driver(text: &str) -> Option<(EventKind, String)> {
    Some((DkmsDriver, group(&DRIVER.captures(text.as_bytes())?, 1).to_owned()))
}

fn begins_with_system(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().take(3).collect();
    let is_capital =
        text.trim_start_matches('"').starts_with(|c: char| c.is_uppercase() || c == 'o');
    is_capital && os::name_and_version(&words.join(" ")).is_some()
}

fn system(text: &str) -> Vec<(EventKind, String)> {
    let mut facts = Vec::from_iter(os::name_and_version(text).map(|name| (Os, name)));
    if let Some(kernel) = KERNEL_AMONG_WORDS.captures(text.as_bytes()) {
        facts.push((KernelVersion, [group(&kernel, 1), group(&kernel, 2)].concat()));
    }
    let platform = PLATFORM.captures(text.as_bytes());
    facts.extend(platform.filter(|found| found.get(1).is_none()).map(|found| {
        let (kind, name) = match &*group(&found, 2).to_ascii_lowercase() {
            "wsl" => (Wsl, "WSL"),
            "virtualbox" => (Hypervisor, "Oracle"),
            "vmware" => (Hypervisor, "VMware"),
            "qemu" | "kvm" => (Hypervisor, "KVM"),
            _ => (Hypervisor, "Xen"),
        };
        (kind, name.to_owned())
    }));
    facts
}

/// One release, or a hint for each of several: `ROCm 7.0.2, ROCm 6.4.4`.
fn releases(text: &str) -> Vec<(EventKind, String)> {
    const OTHER_SOFTWARE: [&str; 10] = [
        "torch",
        "pytorch",
        "python",
        "kernel",
        "driver",
        "amdgpu",
        "dkms",
        "debian",
        "adrenalin",
        "dll",
    ];
    // In `2.10.0a0+rocm7.10.0a20251031`, PyTorch's version comes first.
    let text = text.rsplit_once("+rocm").map_or(text, |(_, rest)| rest);
    let mut found: Vec<(String, String)> = Vec::new();
    for number in NUMBER.captures_iter(text.as_bytes()) {
        let [word, major, minor, patch, nightly] = [1, 2, 3, 4, 5].map(|at| group(&number, at));
        // A ROCm version has a major of 1-15 and no zero-padded minor, which rejects `22.04` and
        // `30.10`. A patch of over two digits is HIP's build number: `6.2.41134` gives `6.2`.
        let is_release = matches!(major.parse(), Ok(1..=15_u8))
            && (minor == "0" || !minor.starts_with('0') && minor.len() <= 2)
            && !OTHER_SOFTWARE.iter().any(|other| other.eq_ignore_ascii_case(word));
        let patch = if patch.len() <= ".99".len() { patch } else { "" };
        let series = format!("{major}.{minor}");
        let exact = format!("{series}{patch}{nightly}");
        match found.iter_mut().find(|(known, _)| *known == series) {
            _ if !is_release => {}
            Some((_, known)) if !known.starts_with(&exact) => *known = series,
            Some(_) => {}
            None => found.push((series, exact)),
        }
    }
    let kind = if found.len() == 1 { RocmVersion } else { RocmHint };
    found.into_iter().map(|(_, exact)| (kind, exact)).collect()
}
