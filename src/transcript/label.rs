//! The ways in which fleet tools say whose output a line is.

use std::sync::LazyLock;

use nom::character::complete::{char, digit1, space1};
use nom::combinator::{opt, recognize};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::anchor::starts_with_opener;
use super::clean::strip_quote_mark;
use super::markup::strip_colour;
use super::prefix::strip_timestamp;
use super::{MOST_WRAPPERS, trim_blanks_start};
use crate::record::Tool;
use crate::record::hostlist::HostList;

/// Who printed a line, as the collector spelt it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Label<S> {
    /// A host name or range.
    Hosts(S),
    /// A task of `srun --label`: `3`, or `P1 3` in a heterogeneous job.
    Task(S),
    /// A pod of `kubectl logs --prefix`, or a host of a gpudb report.
    Pod(S),
}

pub type HostLabel<'a> = Label<&'a str>;

/// What a line says of whose output it, or what follows it, is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark<'a> {
    /// `n01: text`. Since `Name: gfx90c` looks the same, the whole text decides.
    Candidate(HostLabel<'a>, &'a str),
    /// A label that nothing else looks like, and the line's text.
    Certain(HostLabel<'a>, &'a str),
    /// ansible's `n01 | CHANGED | rc=0 >>`, and any text after it, which the next lines continue.
    Heading(HostLabel<'a>, &'a str),
    /// srun's word on how some tasks, such as `0-2,5`, ended.
    TaskError(&'a str, &'a str),
    /// The hyphens above and below a host's name in dshbak and `clush -b`.
    Separator,
    /// The end of a code block, and so of the last host's output.
    Fence,
    /// A gpudb report quotes lines in its findings, which must not be read as dumps.
    Skip,
    Read(Option<HostLabel<'a>>),
}

/// Programs and log levels that put their own name and a colon before a message.
const NOT_HOSTS: &[&str] = &[
    "bash",
    "-bash",
    "sh",
    "-sh",
    "zsh",
    "ksh",
    "dash",
    "fish",
    "env",
    "sudo",
    "timeout",
    "ssh",
    "srun",
    "slurmstepd",
    "clush",
    "dlerror",
    "libkmod",
    "stdout",
    "stderr",
    "out",
    "err",
    "output",
    "log",
    "trace",
    "debug",
    "info",
    "note",
    "warn",
    "warning",
    "error",
    "fatal",
    "msg",
];

/// What ssh and the parallel shells say of a host.
const CONNECTION_MESSAGES: &[&str] = &[
    "ssh: ",
    "ssh exited with",
    "exited with exit code",
    "command timeout",
    "Host key verification failed",
];

/// What shells say of a program that never started or that died.
pub const SHELL_MESSAGES: [&str; 8] = [
    "not found",
    "No such file",
    "Permission denied",
    "error while loading",
    "Segmentation fault",
    "Aborted",
    "Killed",
    "core dumped",
];

/// Words in lines of the kernel's log, of `uname -a` and of tools such as lspci.
pub static OTHER_OUTPUT: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let marks = Tool::all().flat_map(|tool| tool.spec().marks).copied();
    ["amdgpu", "kfd", "NVRM: ", "GNU/Linux"].into_iter().chain(marks).collect()
});

pub fn mark(line: &str) -> Option<Mark<'_>> {
    let line = undecorated(line);
    if let Some(rest) = line.strip_prefix("[pod/") {
        let (path, text) = rest.split_once(']')?;
        let pod = path.split('/').next()?;
        return Some(Mark::Certain(HostLabel::Pod(pod), text.strip_prefix(' ').unwrap_or(text)));
    }
    let word_end = line.bytes().position(|byte| matches!(byte, b' ' | b'\t' | b'\x1b'));
    let (word, rest) = line.split_at(word_end.unwrap_or(line.len()));
    match word.strip_suffix(':') {
        Some(name) if name == "clush" || name.starts_with("pdsh@") => collector_message(rest),
        Some("srun") => srun_message(line),
        Some("ok" | "changed" | "fatal") if rest.starts_with(" [") => playbook_heading(rest),
        Some(name) => Some(Mark::Candidate(label(name)?, rest.strip_prefix(' ').unwrap_or(rest))),
        None if let Some((task, text)) = heterogeneous_task(line) => {
            Some(Mark::Candidate(HostLabel::Task(task), text))
        }
        None if rest.starts_with(" | ") => ad_hoc_heading(word, rest),
        None if word == "<!--" => report_marker(rest),
        None if word.starts_with("```") => Some(Mark::Fence),
        None => (is_separator(word) && undecorated(rest).is_empty()).then_some(Mark::Separator),
    }
}

/// [`mark`], quicker for a line that has the same host as the line before, as most in a sweep do.
pub fn mark_after<'a>(previous: Option<Mark<'a>>, line: &'a str) -> Option<Mark<'a>> {
    if let Some(Mark::Candidate(label @ HostLabel::Hosts(name), _)) = previous
        && let Some(text) = line.strip_prefix(name).and_then(|rest| rest.strip_prefix(": "))
        // `ok: [n01] => {` is ansible's, even after `ok: done`.
        && !text.starts_with('[')
        && is_undecorated(line)
    {
        return Some(Mark::Candidate(label, text));
    }
    mark(line)
}

/// Whether what follows `n01:` is surely a command's output, as `ROCk module is loaded` is. Then
/// `n01` is a host, and not a field's label.
pub fn proves_label(text: &str) -> bool {
    let text = undecorated(text);
    // `ann@n01: Permission denied (publickey).`
    let after_login = text.split_once(": ").filter(|(login, _)| !login.contains(' '));
    shows_tool(text)
        || CONNECTION_MESSAGES.iter().any(|message| text.starts_with(message))
        || after_login.map_or(text, |(_, rest)| rest).starts_with("Permission denied (")
}

/// Whether `name` is a host because another program's output follows it, as in
/// `n01: [ 5.1] amdgpu: ring gfx timeout`. That is weaker proof than a dump, and `kernel:` or
/// `amdgpu-dkms:` may stand there too, so the name must be numbered as hosts are.
pub fn labels_other_output(name: &str, text: &str) -> bool {
    let first_part = name.split('.').next().unwrap_or(name);
    let is_numbered = first_part.ends_with(|c: char| c.is_ascii_digit());
    is_numbered
        && !name.contains(':')
        && !NUMBERED_DEVICES.contains(&first_part.trim_end_matches(|c: char| c.is_ascii_digit()))
        && OTHER_OUTPUT.iter().any(|words| text.contains(words))
}

/// What precedes the number in `card0: amdgpu` and its like, which name no host.
const NUMBERED_DEVICES: [&str; 8] =
    ["card", "renderD", "fb", "drmn", "hwmon", "GPU", "i", "Device-"];

/// Whether the line is a parallel shell's command that runs one of the tools: `$ pdsh -a clinfo`.
pub fn starts_sweep(line: &str) -> bool {
    Tool::commands().any(|command| line.contains(command))
        && line.split_whitespace().take(6).any(|word| matches!(word, "pdsh" | "clush" | "srun"))
}

/// Whether the text shows that one of the tools was run, or was to be.
pub fn shows_tool(text: &str) -> bool {
    let text = undecorated(text);
    let names_tool = || Tool::commands().any(|command| text.contains(command));
    starts_with_opener(text)
        || text.strip_prefix("Name:").is_some_and(|name| name.trim_start().starts_with("gfx"))
        || names_tool() && SHELL_MESSAGES.iter().any(|message| text.contains(message))
}

/// The name between two separators: `n[01-03,07]`, to which clush adds ` (4)`.
pub fn block_name(line: &str) -> Option<&str> {
    let line = undecorated(line);
    let mut words = line.split('\x1b').next()?.split_whitespace();
    let name = words.next()?;
    words.all(|count| count.starts_with('(')).then_some(name)
}

pub fn label(name: &str) -> Option<HostLabel<'_>> {
    let begins_a_name = name.starts_with(char::is_alphanumeric);
    let is_word = !name.ends_with(|c: char| c.is_ascii_digit());
    // A slash within brackets is a range's step: `n[1-7/2]`.
    let is_program = name.bytes().find(|byte| matches!(byte, b'/' | b'[')) == Some(b'/')
        || is_word
            && NOT_HOSTS
                .iter()
                .copied()
                .chain(Tool::commands())
                .any(|word| word.eq_ignore_ascii_case(name));
    match name {
        _ if !begins_a_name || is_program => None,
        _ if name.bytes().all(|byte| byte.is_ascii_digit()) => Some(HostLabel::Task(name)),
        _ => Some(HostLabel::Hosts(name)),
    }
}

/// The hosts that a label names. Names longer than DNS allows are refused, since expanding
/// `<a megabyte>[1-100000]` would exhaust memory.
pub fn host_list(label: &str) -> Option<HostList<'_>> {
    const LONGEST_NAME: usize = 253;
    const LONGEST_NUMBER: usize = 18;
    let (mut length, mut is_in_brackets) = (0, false);
    for byte in label.bytes() {
        match byte {
            b'[' => (length, is_in_brackets) = (length + LONGEST_NUMBER, true),
            b']' => is_in_brackets = false,
            _ if is_in_brackets => {}
            b',' => length = 0,
            _ => length += 1,
        }
        if length > LONGEST_NAME {
            return None;
        }
    }
    HostList::parse(label)
}

/// A sweep has millions of lines, and nearly all begin with a bare name. `E` may begin `ESC`.
fn is_undecorated(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_alphabetic() && c != 'E')
        && memchr::memchr2(b'\r', b'\t', line.as_bytes()).is_none()
}

/// Skips what may stand before a label: colour, quoting, timestamps and bracketed log fields.
fn undecorated(mut line: &str) -> &str {
    if is_undecorated(line) {
        return line;
    }
    // Progress that was overwritten, as clush's `5/6`, lies before the last carriage return.
    if let Some(end) = memchr::memrchr(b'\r', line.as_bytes()) {
        line = &line[end + 1..];
    }
    for _ in 0..MOST_WRAPPERS {
        line = trim_blanks_start(line).trim_start_matches([' ', '\t', '\u{a0}', '\u{feff}']);
        let bracketed = || {
            let (field, rest) = line.strip_prefix('[')?.split_once("] ")?;
            (!field.starts_with("pod/")).then_some(rest)
        };
        let may_be_stamped =
            line.starts_with(|c: char| c == '[' || c.is_ascii_digit()) || line.contains('\t');
        let rest = strip_colour(line)
            .or_else(|| strip_quote_mark(line))
            .or_else(|| may_be_stamped.then(|| strip_timestamp(line)).flatten())
            .or_else(bracketed);
        match rest {
            Some(rest) => line = rest,
            None => break,
        }
    }
    line
}

/// dshbak draws 16 hyphens and clush 15.
fn is_separator(word: &str) -> bool {
    matches!(word.len(), 15 | 16) && word.bytes().all(|byte| byte == b'-')
}

/// `clush: n[05-06] (2): exited with exit code 1`, or clush's progress with a separator glued on.
fn collector_message(rest: &str) -> Option<Mark<'_>> {
    let rest = undecorated(rest);
    let Some((hosts, message)) = rest.split_once(": ") else {
        let after_progress = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '/');
        return is_separator(after_progress.trim_end()).then_some(Mark::Separator);
    };
    let hosts = block_name(hosts).filter(|hosts| host_list(hosts).is_some())?;
    Some(Mark::Certain(label(hosts)?, message))
}

/// `srun: error: n01: tasks 0-1: Killed` is those tasks' line, if the text is labelled by task.
fn srun_message(line: &str) -> Option<Mark<'_>> {
    let (_, rest) = line.strip_prefix("srun: error: ")?.split_once(": task")?;
    let (tasks, _) = rest.trim_start_matches(['s', ' ']).split_once(": ")?;
    Some(Mark::TaskError(tasks, line))
}

/// `P1 3: text`: the component and task of a heterogeneous Slurm job, and the text.
fn heterogeneous_task(line: &str) -> Option<(&str, &str)> {
    let parts: IResult<&str, &str> =
        terminated(recognize((char('P'), digit1, space1, digit1)), (char(':'), opt(char(' '))))
            .parse(line);
    parts.ok().map(|(text, task)| (task, text))
}

fn ad_hoc_heading<'a>(host: &'a str, rest: &'a str) -> Option<Mark<'a>> {
    let outcome = rest.strip_prefix(" | ")?;
    let text = if outcome.starts_with("UNREACHABLE!") {
        outcome
    } else {
        let after =
            ["CHANGED", "SUCCESS", "FAILED"].iter().find_map(|word| outcome.strip_prefix(word))?;
        [">>", "=>", "(stdout) "].iter().find_map(|mark| {
            Some(after.split_at(after.find(mark).filter(|at| *at < 20)? + mark.len()).1)
        })?
    };
    Some(Mark::Heading(HostLabel::Hosts(host), text))
}

/// `ok: [n01] => {` and `fatal: [n40]: UNREACHABLE! => {`.
fn playbook_heading(rest: &str) -> Option<Mark<'_>> {
    let (host, text) = rest.strip_prefix(" [")?.split_once(']')?;
    text.contains("=>")
        .then(|| Mark::Heading(HostLabel::Hosts(host), text.trim_start_matches([':', ' '])))
}

fn report_marker(rest: &str) -> Option<Mark<'_>> {
    match rest.trim().strip_prefix("gpudb: ")?.strip_suffix(" -->")? {
        "skip" => Some(Mark::Skip),
        "read" => Some(Mark::Read(None)),
        other => Some(Mark::Read(Some(HostLabel::Pod(other.strip_prefix("read ")?)))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = "(> )?(n1|n12|ok|ESC|7): ?(\\[n1\\] =>|n1: |a|\t|\r| ){0,3}";

    proptest::proptest! {
        #[test]
        fn the_line_before_changes_no_mark(previous in LINE, line in LINE) {
            assert_eq!(mark_after(mark(&previous), &line), mark(&line));
        }
    }
}
