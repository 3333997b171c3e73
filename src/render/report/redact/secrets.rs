//! What names a person, a machine or a card, and how it is recognised.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Host,
    User,
    File,
    Path,
    Address,
    Uuid,
    Serial,
}

/// How freely a text is worded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wording {
    /// A typed value, in which a version can look like an address and a hash like a UUID.
    Typed,
    /// What a program or a shell said.
    Free,
}

/// They apply in this order, each to text that is at least so freely worded. The first group that
/// takes part in a match is the secret.
const PATTERNS: [(Kind, Wording, &str); 15] = {
    use {Kind::*, Wording::*};
    [
        // The runtime's source file, whose path can hold blanks.
        (Path, Typed, r"(?:failure at: |, file: )(.+?)(?::\d+\b|\. Call|$)"),
        (Path, Typed, r#"(?-u)(?:^|[\s'"(=:,`])((?:~\w*|\.{1,2}|/[\w.@+-]+)/(?u:[^\s'"),:`])+)"#),
        (Path, Typed, r#"(?-u)\b([A-Za-z]:\\(?u:[^\s'"])+)"#),
        (Uuid, Typed, r"(?i-u)(GPU-[0-9a-f][0-9a-f-]{7,})"),
        (Uuid, Typed, r"(?i-u)\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b"),
        // clinfo's LUID.
        (Uuid, Typed, r"(?i-u)\b([0-9a-f]{4}-[0-9a-f]{12})\b"),
        // The chip's serial, which rocminfo prints as a UUID: `ASIC_SERIAL: 0xBDE273538966A57F`.
        (Uuid, Typed, r#"(?i-u)(?:serial|unique[ _]id)"? *: *"?(0x[0-9a-f]{8,})"#),
        (Serial, Typed, r#"(?i-u)serial(?:[ _]number)?"? *: *"?([\w-]{6,})"#),
        (User, Typed, r"(\S+)\s+is (?:not )?member of|for user (\S+)"),
        (User, Typed, r"(?-u)([\w.+-]+)@[A-Za-z0-9]"),
        (Host, Typed, r"(?-u)@([A-Za-z0-9][\w.-]*)"),
        (Host, Typed, r"(?-u)(?:connect to host|resolve hostname) ([\w.:-]*\w)"),
        (
            Address,
            Free,
            r#"(?-u)(?:^|[\s'"(\[=:,/])(\d{1,3}(?:\.\d{1,3}){3})(?:$|[\s'")\]:,/]|\.$)"#,
        ),
        // IPv6 or a MAC address. A clock time such as 10:00:01 has too few groups.
        (Address, Free, r"(?i-u)\b((?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4})\b"),
        (Address, Free, r"(?i-u)\b((?:[0-9a-f]{1,4}:)+(?::[0-9a-f]{1,4})+)\b"),
    ]
};

pub fn patterns(wording: Wording) -> impl Iterator<Item = (Kind, &'static Regex)> {
    static COMPILED: LazyLock<[Regex; PATTERNS.len()]> = LazyLock::new(|| {
        PATTERNS.map(|(_, _, pattern)| Regex::new(pattern).expect("the patterns are valid"))
    });
    let all = PATTERNS.into_iter().zip(&*COMPILED);
    all.filter(move |((_, least, _), _)| wording >= *least).map(|((kind, ..), regex)| (kind, regex))
}

/// Whether the path is the same on every machine.
pub fn is_system_path(path: &str) -> bool {
    const ROOTS: [&str; 7] =
        ["/dev/", "/usr/lib", "/usr/share/", "/lib/", "/opt/rocm", "/opt/amdgpu", "/etc/OpenCL/"];
    ROOTS.iter().any(|root| path.starts_with(root)) && !path.contains("..")
}

/// The path's file name, if that says what failed and nothing of whose it is.
pub fn software_file(path: &str) -> Option<&str> {
    const MARKS: [&str; 5] = ["rocminfo", "clinfo", ".so", "-mesa3d.bc", "amdgpu.ids"];
    let file = path.rsplit(['/', '\\']).next()?;
    let is_marked = MARKS.iter().any(|mark| file.starts_with(mark) || file.ends_with(mark));
    (is_marked || file.contains(".so.")).then_some(file)
}
