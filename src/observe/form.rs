//! Facts under a label: an issue form's headings, `ROCm: 6.2` in a list, and os-release.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::messages::{group, pattern};
use super::{Reading, os};
use crate::record::Basis::{self, Printed, Stated};
use crate::record::ObservationKind::{self, *};

/// A text with one of these may have a label.
pub const PHRASES: [&str; 6] = ["ROCm", "OS: ", "perating", "Kernel:", "NAME=", "Description:"];

/// A longer line is prose, and its numbers may be of anything.
const LONGEST_LINE: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Release,
    System,
    Kernel,
    Cpu,
    /// os-release's `NAME=`, whose version comes on a later line.
    SystemName,
    SystemVersion,
}

const LABELS: [(&str, Topic, Basis); 18] = [
    ("rocm version", Topic::Release, Stated),
    ("rocm release", Topic::Release, Stated),
    ("rocm", Topic::Release, Stated),
    ("operating system", Topic::System, Stated),
    ("os", Topic::System, Stated),
    ("os version", Topic::System, Stated),
    ("distro", Topic::System, Stated),
    ("distribution", Topic::System, Stated),
    ("kernel", Topic::Kernel, Stated),
    ("kernel version", Topic::Kernel, Stated),
    ("linux kernel", Topic::Kernel, Stated),
    ("cpu", Topic::Cpu, Stated),
    ("PRETTY_NAME", Topic::System, Printed),
    ("DISTRIB_DESCRIPTION", Topic::System, Printed),
    ("Description", Topic::System, Printed),
    ("NAME", Topic::SystemName, Printed),
    ("VERSION", Topic::SystemVersion, Printed),
    ("VERSION_ID", Topic::SystemVersion, Printed),
];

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
        r"(?i)\b(no[nt]?\W+(?:\w+ )?)?(wsl|xcp-ng|xen\b|xenserver|virtualbox|vmware|qemu|kvm\b)",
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
    pub fn read(&mut self, line: &str) -> Vec<Reading> {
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

    fn value(&mut self, topic: Topic, basis: Basis, text: &str) -> Vec<Reading> {
        let facts = match topic {
            Topic::Release => releases(text),
            Topic::Cpu => {
                let is_ryzen_ai = text.to_ascii_lowercase().contains("ryzen ai");
                Vec::from_iter(is_ryzen_ai.then(|| (RyzenAi, "Ryzen AI".to_owned())))
            }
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
        facts.into_iter().map(|(kind, value)| Reading { kind, value, basis }).collect()
    }
}

/// `ROCm Version` alone, `- OS: Ubuntu 24.04`, `| Kernel | 6.8 |` or `NAME="Ubuntu"`.
fn labelled(line: &str) -> Option<(Topic, Basis, &str)> {
    let line = line.trim_start_matches(['-', '*', '|', '•', ' ']);
    let (label, value) = line.split_once([':', '|', '=']).unwrap_or((line, ""));
    let label = label.trim_end();
    // A program's labels have one spelling, which keeps rocminfo's `Name:` out.
    let (_, topic, basis) = LABELS.iter().find(|(known, _, basis)| match basis {
        Stated => known.eq_ignore_ascii_case(label),
        Printed => *known == label,
    })?;
    Some((*topic, *basis, value.trim_matches([' ', '\t', '|', '`'])))
}

fn begins_with_system(text: &str) -> bool {
    let words: Vec<_> = text.split_whitespace().take(3).collect();
    let is_capital =
        text.trim_start_matches('"').starts_with(|c: char| c.is_uppercase() || c == 'o');
    is_capital && os::name_and_version(&words.join(" ")).is_some()
}

fn system(text: &str) -> Vec<(ObservationKind, String)> {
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
fn releases(text: &str) -> Vec<(ObservationKind, String)> {
    const OTHER_SOFTWARE: [&str; 9] =
        ["torch", "pytorch", "python", "kernel", "driver", "amdgpu", "dkms", "debian", "adrenalin"];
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
