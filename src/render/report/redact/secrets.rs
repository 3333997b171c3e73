//! What names a person, a machine or a card, or opens a door, and how it is recognised.

use std::ops::Range;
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
    /// A password, a token or a key. It is withheld, and gets no stand-in.
    Credential,
    Url,
    /// The name of a group or an account, which stays if every system has it, as `render` does.
    Account,
    /// The name of a process, which stays if it is public software's.
    Process,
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
const PATTERNS: &[(Kind, Wording, &str)] = {
    use {Kind::*, Wording::*};
    &[
        (Url, Typed, r#"\b([a-z][a-z+]{1,9}://[^\s'"`<>)]*[^\s'"`<>).,:;])"#),
        // `DB_PASSWORD=482913`, `"api_key": "x"`, `--password x` and `Bearer x`, but no `KeyError: 'x'`.
        (
            Credential,
            Free,
            r#"(?i)(?:pass(?:w(?:or)?d|phrase)?|pwd?|pin|secret|token|key|auth|credentials?)=("[^"]*"|'[^']*'|[^\s,;&]+)"#,
        ),
        (
            Credential,
            Free,
            r#"(?i)(?:passw(?:or)?d|passphrase|secret|[_-]token|[a-z][_-]key|apikey)(?:["']? ?: ?| is | was | = )("[^"]*"|'[^']*'|[^\s,;]+)"#,
        ),
        (
            Credential,
            Free,
            r#"(?i)(?:--[\w-]*(?:password|token|secret|key)|bearer|authorization: basic) +(\S+)|(?:password|token) ("[^"]*"|'[^']*'|\S*\d\S*)"#,
        ),
        // A PIN, and the groups of digits of a telephone or a credit card.
        (Credential, Free, r"\bPIN:? (\d+)|\b([1-9]\d{2,3}(?:[ -]\d{3,4}){2,})\b"),
        // The runtime's source file, whose path can hold blanks.
        (Path, Typed, r"(?:failure at: |, file: )([/.].+?)(?::\d+\b|\. Call|$)"),
        (Path, Free, r#"["']((?:/|[A-Za-z]:[\\/])[^"':]+)["']"#),
        (Path, Free, r#"["']([\w.-]+(?:/[\w.-]+)+\.\w+)["']"#),
        // A folder on Windows may have a few blanks: `C:\Users\Ann Lee\run.py`.
        (
            Path,
            Typed,
            r#"(?:^|[^\w\\])((?:[A-Za-z]:[\\/]+|\\\\)(?:Program Files(?: \(x86\))?[\\/]*|[^\s\\/:"'<>|]+(?: [^\s\\/:"'<>|]+){0,3}\\+)*[^\s:"'<>|,)`]*)"#,
        ),
        (
            Path,
            Typed,
            r#"(?:^|[\s'"(\[<=:,`]|-[IL])((?:~\w*|\.{1,2}|/[\w.@+-]+)/[^\s'"()\[\]<>,:;`]+)"#,
        ),
        (Uuid, Typed, r"(?i)(GPU-[0-9a-f][0-9a-f-]{7,})"),
        (Uuid, Typed, r"(?i)\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b"),
        // clinfo's LUID.
        (Uuid, Typed, r"(?i)\b([0-9a-f]{4}-[0-9a-f]{12})\b"),
        // The chip's serial, which rocminfo prints as a UUID: `ASIC_SERIAL: 0xBDE273538966A57F`.
        (Uuid, Typed, r#"(?i)(?:serial|unique[ _]id)"? *: *"?(0x[0-9a-f]{8,})"#),
        (Serial, Typed, r#"(?i)serial(?:[ _]number)?"? *: *"?([\w-]{6,})"#),
        (User, Typed, r"(\S+)\s+is (?:not )?member of"),
        (Account, Free, r#"for user "?([\w.-]*\w)|\b(?i:user(?:name)?)(?:=| ['"])([\w.-]+)"#),
        (Account, Free, r#"\b[ug]id=\d+\(([\w.-]+)\)|member of "?([\w.-]+)"? group"#),
        // `ann@desk`, but neither a symbol's version, `memcpy@GLIBC_2.14`, nor gdb's `size@entry=4`.
        (
            User,
            Typed,
            r"([\w.+-]*[A-Za-z][\w.+-]*)@[A-Za-z\d][A-Za-z\d.-]*(?:$|[^\w.=-]|_[a-z]+\b)",
        ),
        (Host, Typed, r"\w@([A-Za-z\d][A-Za-z\d.-]*(?:_[a-z]+\b)?)(?:$|[^\w.=-])"),
        (Host, Typed, r"(?:connect to host|resolve host(?:name)?:?) ([\w.:-]*\w)"),
        (Host, Free, r#"(?i)\bhost(?:name)?(?:=['"]?| ['"]|name: )([\w.-]*\w)"#),
        // RCCL's prefix: `n7:927:927 [0] NCCL WARN`.
        (Host, Free, r"([\w.-]+):\d+:\d+ \[\d+\] [NR]CCL "),
        // `uname -a`, and the prefix of a system log: `Mar 01 10:00:01 n7 kernel: `.
        (
            Host,
            Free,
            r"\bLinux ([\w.-]+) \d+\.\S+ #|\b([A-Za-z][\w.-]*) kernel: (?:\[|amdgpu|kfd|NVRM)",
        ),
        (
            Host,
            Free,
            r"(?:\w \d\d? |\w  \d |\dT)\d\d:\d\d:\d\d\S* ([\w.-]*[a-z\d][\w.-]*) [\w./()-]+(?:\[\d+\])?: ",
        ),
        (
            Host,
            Free,
            r"\b((?:[a-z\d-]+\.)+(?:com|org|net|edu|gov|lan|localdomain|corp))(?:$|[^\w.]|\. )",
        ),
        (
            Address,
            Free,
            r#"(?:^|[\s'"(\[<:,/]|[^=]=)(\d{1,3}(?:\.\d{1,3}){3})(?:$|[\s'")\]<>:,;/]|\.$|\. )"#,
        ),
        // IPv6 or a MAC address. A clock time such as 10:00:01 has too few groups.
        (Address, Free, r"(?i)\b((?:[0-9a-f]{1,4}:){5,7}[0-9a-f]{1,4})\b"),
        (Address, Free, r"(?i)\b([0-9a-f]{4}:(?:[0-9a-f]{1,4}:)*(?::[0-9a-f]{1,4})+)\b"),
        // The kernel names a program: `for process train pid 7 thread train:cs0 pid 7`.
        (
            Process,
            Free,
            r#"(?:[Pp]rocess|thread) (\S.{0,15}?) pid|\b(?:[Cc]omm[:=] ?"?|pid=\S+ name=|process \d+ \()([^\s,")]+)"#,
        ),
    ]
};

/// One way in which secrets of a kind are written.
pub struct Pattern {
    pub kind: Kind,
    regex: &'static Regex,
}

pub fn patterns(wording: Wording) -> impl Iterator<Item = Pattern> {
    static COMPILED: LazyLock<Vec<Regex>> =
        LazyLock::new(|| PATTERNS.iter().map(|(.., text)| regex(text)).collect());
    let all = PATTERNS.iter().zip(&*COMPILED);
    all.filter(move |((_, least, _), _)| wording >= *least)
        .map(|(&(kind, ..), regex)| Pattern { kind, regex })
}

impl Pattern {
    /// Where the text has secrets.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (mut secrets, mut from) = (Vec::new(), 0);
        // The search goes on right after a secret, since the mark that ends it may open the next.
        while let Some(found) = self.regex.captures_at(text, from) {
            let secret = found.iter().skip(1).flatten().next().unwrap_or(found.get_match());
            from = secret.end();
            secrets.push(secret.range());
        }
        secrets
    }
}

/// Letters, digits and the edges of words are ASCII's here, which compiles many times faster.
pub fn regex(pattern: &str) -> Regex {
    let ascii =
        pattern.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]").replace(r"\b", r"(?-u:\b)");
    Regex::new(&ascii).expect("the patterns are valid")
}
