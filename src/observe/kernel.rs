//! What a log puts before a message: its stamp, the program's name and the card's address.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::pattern::{group, pattern};
use crate::record::PciAddress;

/// An uptime, a clock or a driver's name: `[ 5.12]`, `08:02:11`, `amdgpu 0000:03:00.0:`.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\[ ?\+?\d+[.,]\d+\]|\d:\d\d:\d\d|\[drm[\]:]",
        r"|\b(?:kernel|amdgpu|kfd|NVRM|secureboot):|\b(?:amdgpu|nvidia|pci|pcieport) [\da-f]{4}:",
    ))
});

/// The same at the start of a line, where no sentence of a person can have led up to it.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:\[|(?:\S+ ){0,4}kernel: |(?:amdgpu|kfd|NVRM|pcieport)(?: \S+)?: )")
});

/// `[ 9021.337412]`, `[Tue Nov 11 20:02:41 2025]`, `Mar 01 10:00:01` or `2026-03-01T10:00:01Z`.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:\[ ?(?:\d+\.\d+|\w{3} \w{3} \d+ [\d:]{8} \d{4})",
        r"|\w{3} \d\d? \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT[\d:.,]+(?:Z|[+-][\d:]+)?)",
    ))
});

/// A line of the system's log that is not the kernel's: `10:00:01 n1 sshd[812]: `.
static DAEMON: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\S+ ){0,2}\S*\d\d:\d\d:\d\d\S* \S+ [\w./@()-]+(?:\[\d+\])?: "));

pub fn has_prefix(text: &str) -> bool {
    PREFIX.is_match(text.as_bytes())
}

pub fn opens(line: &str) -> bool {
    OPENING.is_match(line.as_bytes()) && has_prefix(line)
}

pub fn stamp(line: &str) -> Option<&str> {
    Some(group(&STAMP.captures(line.as_bytes())?, 0).trim_start_matches(['[', ' ']))
}

pub fn is_from_daemon(line: &str) -> bool {
    DAEMON.is_match(line.as_bytes())
}

/// The first `0000:03:00.0` in the line. NVIDIA's Xid lines leave out the function.
pub fn address(line: &str) -> Option<PciAddress> {
    const SLOT: usize = "0000:03:00".len();
    memchr::memchr_iter(b':', line.as_bytes()).find_map(|colon| {
        let start =
            colon.checked_sub(4).filter(|_| line.as_bytes().get(colon + 3) == Some(&b':'))?;
        let (before, rest) = line.split_at_checked(start)?;
        let is_whole_word = !before.ends_with(char::is_alphanumeric)
            && !rest.get(SLOT..)?.starts_with(char::is_alphanumeric);
        let is_hex = rest.as_bytes()[..4].iter().all(u8::is_ascii_hexdigit);
        let parsed = |length| rest.get(..length)?.parse().ok();
        (is_whole_word && is_hex).then(|| parsed(SLOT + ".0".len()).or_else(|| parsed(SLOT)))?
    })
}
