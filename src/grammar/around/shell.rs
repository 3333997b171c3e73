//! What a shell, ssh or a parallel shell says when the tool never ran.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until};
use nom::combinator::value;
use nom::{IResult, Parser};

use super::command;
use crate::grammar::parsers::{any_tag, parse};
use crate::record::DiagnosticCode::{self, CommandNotFound, LibraryMissing, TimedOut, Unreachable};
use crate::record::Tool;

/// The tool that the line says could not be started, and why.
pub fn unstarted_tool(text: &str) -> Option<(Tool, DiagnosticCode)> {
    Tool::all().find_map(|tool| {
        let (before, after) = text.split_once(tool.spec().command?)?;
        let code = parse(complaint_after_name, after).filter(|_| is_shell_speaking(before));
        let is_named_last = after.len() <= 1 && ends_in_complaint(before);
        Some((tool, code.or(is_named_last.then_some(CommandNotFound))?))
    })
}

/// What follows the tool's name in `bash: rocminfo: command not found`, in any shell's words.
fn complaint_after_name(input: &str) -> IResult<&str, DiagnosticCode> {
    const NOT_FOUND: [&str; 7] = [
        ": command not found",
        ": Command not found",
        ": not found",
        ": No such file or directory",
        "' not found",
        "' is not recognized",
        "\": executable file not found",
    ];
    alt((
        value(CommandNotFound, any_tag(&NOT_FOUND)),
        value(LibraryMissing, tag(": error while loading shared libraries")),
    ))
    .parse(input)
}

/// What precedes the tool's name in `zsh: command not found: rocminfo`.
fn ends_in_complaint(before: &str) -> bool {
    const PHRASES: [&str; 4] = [
        "command not found: ",
        "Unknown command: ",
        "No such file or directory: b'",
        "No such file or directory: '",
    ];
    PHRASES.iter().any(|phrase| before.contains(phrase))
}

/// `bash: /opt/rocm/bin/` and `Command '` precede a tool's name in a shell's message. `I get ` does
/// so in prose.
fn is_shell_speaking(before: &str) -> bool {
    let speaker = before.trim_end_matches(|c: char| !c.is_whitespace()).trim_end();
    speaker.is_empty() || [":", "Command", "The term"].iter().any(|end| speaker.ends_with(end))
}

/// Whether the line says that the host did not answer.
pub fn lost_host(text: &str) -> Option<DiagnosticCode> {
    let timed_out = value(TimedOut, tag("command timeout"));
    parse(alt((timed_out, value(Unreachable, alt((no_connection, refused_login))))), text)
}

/// `ssh: connect to host n05 port 22: No route to host`, or a collector's word for the same.
fn no_connection(input: &str) -> IResult<&str, &str> {
    any_tag(&[
        "ssh: connect to host",
        "ssh: Could not resolve",
        // pdsh's own transports, rsh and mrsh.
        "connect: Connection refused",
        "connect: Connection timed out",
        "connect: No route to host",
        "connect: Network is unreachable",
        "connect: timed out",
        "mcmd: connect failed",
        "read: protocol failure",
        "Failed to connect to the host",
        "UNREACHABLE!",
        "Host key verification failed",
        "ssh exited with exit code 255",
        "exited with exit code 255",
    ])(input)
}

/// `ann@n05: Permission denied (publickey).`
fn refused_login(input: &str) -> IResult<&str, &str> {
    take_until("Permission denied (publickey")(input)
}

/// Whether the line can be why a host printed no dump. What `date` or `uptime` prints cannot, nor
/// can another program's error, such as `cat: /etc/motd: No such file or directory`.
pub fn may_explain_silence(text: &str) -> bool {
    const COMPLAINTS: [&str; 14] = [
        "error",
        "denied",
        "fail",
        "cannot",
        "can't",
        "could not",
        "unable",
        "not ",
        "no such",
        "expired",
        "refused",
        "required",
        "closed by",
        "timed out",
    ];
    let lower = text.to_lowercase();
    let is_involved = |program: &str| {
        command::tool_named(program).is_some()
            || command::is_wrapper(program.trim_start_matches('-'))
            || program.ends_with("sh")
            || ["error", "fatal", "slurmstepd", "execve()"].contains(&program)
    };
    // In `bash: line 1: lspci: command not found`, each single word before a colon is a program.
    let speakers = lower.rsplit_once(": ").map_or("", |(speakers, _)| speakers);
    let mut programs = speakers.split(": ").filter(|it| !it.is_empty() && !it.contains(' '));
    COMPLAINTS.iter().any(|complaint| lower.contains(complaint))
        && !lower.contains("failed login")
        && (programs.clone().any(|it| command::tool_named(it).is_some())
            || programs.all(is_involved))
}
