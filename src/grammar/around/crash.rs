//! The lines that say that a program crashed, hung or was killed.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_until};
use nom::character::complete::{char, digit1, one_of, space0, space1};
use nom::combinator::{eof, opt, recognize, rest, verify};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::command;
use crate::grammar::parsers::{any_tag, no_match, parse};
use crate::record::Tool;

/// The program that such a line names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Victim {
    Unnamed,
    Tool(Tool),
    Other,
}

/// What shells call the fatal signals, longest first. zsh prints them in lower case.
const SIGNALS: [&str; 27] = [
    "Segmentation fault",
    "Memory fault",
    "Aborted",
    "Abort trap",
    "Abort",
    "IOT instruction",
    "Bus error",
    "Illegal instruction",
    "Illegal hardware instruction",
    "Floating point exception",
    "Floating exception",
    "Trace/breakpoint trap",
    "Trace/BPT trap",
    "Trace trap",
    "Bad system call",
    "Killed",
    "Terminated",
    "Alarm clock",
    "Out Of Memory",
    "Speicherzugriffsfehler",
    "Abgebrochen",
    "Erreur de segmentation",
    "Violación de segmento",
    "Errore di segmentazione",
    "Falha de segmentação",
    "Ошибка сегментирования",
    "段错误",
];

/// What runtimes, debuggers and supervisors print of a program that is dying or being ended.
const LAST_WORDS: [&str; 20] = [
    "Memory access fault by GPU",
    "LLVM ERROR:",
    "Stack dump:",
    "terminate called ",
    "double free or corruption",
    "free(): ",
    "malloc(): ",
    "*** stack smashing detected",
    "*** buffer overflow detected",
    "ERROR: AddressSanitizer",
    "Program received signal SIG",
    "Program terminated with signal",
    "Process terminating with default action of signal",
    "+++ killed by SIG",
    "Command terminated by signal",
    "timeout: the monitored command dumped core",
    "DUE TO TIME LIMIT ***",
    "oom_kill event",
    "oom-kill event",
    "Backtrace:",
];

/// If the line says that a program died, which program that was.
pub fn victim(text: &str) -> Option<Victim> {
    let named = alt((shell_report, fish_report, timeout_signal, debugger_stop, failed_assertion));
    let unnamed = alt((srun_report, fatal_exit_status, first_frame)).map(|_| "");
    let has_last_words = || LAST_WORDS.iter().any(|words| text.contains(words)).then_some("");
    let command = parse(alt((named, unnamed)), text).or_else(has_last_words)?.trim();
    Some(match command::tools_run(command).first() {
        Some(&tool) => Victim::Tool(tool),
        // bash prints a script's command before it is expanded, as in `"$tool"`.
        None if command.is_empty() || command.trim_start_matches('"').starts_with('$') => {
            Victim::Unnamed
        }
        None => Victim::Other,
    })
}

/// `Aborted (core dumped)`, `run.sh: line 3: 812 Killed    clinfo` or `zsh: bus error  clinfo`.
/// Gives the command, which may be empty.
fn shell_report(input: &str) -> IResult<&str, &str> {
    let script = recognize((take_till1(|c| c == ':'), tag(": "), opt(script_line), process_id));
    let job = recognize((char('['), digit1, char(']'), space0, opt(one_of("+-")), opt(process_id)));
    let speaker = terminated(alt((script, job, tag("zsh:"))), (space0, signal));
    let (input, has_speaker) = alt((speaker.map(|_| true), signal.map(|_| false))).parse(input)?;
    // `Killed the process` is prose. A shell sets the command off.
    let is_set_off = has_speaker || input.starts_with("  ") || input.contains("dumped) ");
    let (input, _) = opt((space0, core_note)).parse(input)?;
    alt((eof, verify(preceded(space1, rest), |_: &str| is_set_off))).parse(input)
}

/// `line 3:`, in any language.
fn script_line(input: &str) -> IResult<&str, &str> {
    recognize((take_till1(|c| c == ' '), space1, digit1, char(':'))).parse(input)
}

fn process_id(input: &str) -> IResult<&str, &str> {
    delimited(space0, digit1, opt(char(':'))).parse(input)
}

/// `Segmentation fault`, or with its number as on macOS: `Segmentation fault: 11`.
fn signal(input: &str) -> IResult<&str, &str> {
    let begins_input =
        |name: &&&str| input.get(..name.len()).is_some_and(|head| head.eq_ignore_ascii_case(name));
    let name = SIGNALS.iter().find(begins_input).ok_or(no_match(input))?;
    recognize(opt((tag(": "), digit1))).parse(&input[name.len()..])
}

/// `(core dumped)`, in any language.
fn core_note(input: &str) -> IResult<&str, &str> {
    delimited(char('('), take_until(")"), char(')')).parse(input)
}

/// `fish: Job 1, 'clinfo' terminated by signal SIGSEGV (Address boundary error)`
fn fish_report(input: &str) -> IResult<&str, &str> {
    let is_quote = |c| "'“”".contains(c);
    let (input, _) = (tag("fish:"), take_till1(is_quote), one_of("'“")).parse(input)?;
    terminated(take_till1(is_quote), take_until("terminated by signal")).parse(input)
}

/// `timeout: sending signal TERM to command ‘clinfo’`
fn timeout_signal(input: &str) -> IResult<&str, &str> {
    const BEFORE: &str = " to command ";
    preceded((tag("timeout: sending signal"), take_until(BEFORE), tag(BEFORE)), rest).parse(input)
}

/// `Thread 1 "clinfo" received signal SIGSEGV`. Only the first thread has the program's name.
fn debugger_stop(input: &str) -> IResult<&str, &str> {
    let name = delimited(tag(" \""), take_until("\""), tag("\" received signal SIG"));
    let (input, (thread, name)) = preceded(tag("Thread "), (digit1, name)).parse(input)?;
    Ok((input, if thread == "1" { name } else { "" }))
}

/// ``rocminfo: queue.cpp:80: void f(): Assertion `size' failed.``
fn failed_assertion(input: &str) -> IResult<&str, &str> {
    let program = take_till1(|c| c == ':' || c == ' ');
    terminated(program, (tag(": "), take_until("Assertion "), take_until(" failed"))).parse(input)
}

/// `srun: error: n01: task 0: Segmentation fault (core dumped)`
fn srun_report(input: &str) -> IResult<&str, &str> {
    let tasks = (take_until(": task"), tag(": "), take_until(": "), tag(": "));
    preceded((tag("srun: error: "), tasks), alt((signal, fatal_exit_status))).parse(input)
}

/// `ssh exited with exit code 139`: 128 plus a fatal signal, or the 124 of `timeout`.
fn fatal_exit_status(input: &str) -> IResult<&str, &str> {
    let lead = (any_tag(&["ssh exited", "exited", "Exited"]), tag(" with exit code "));
    let status = any_tag(&["124", "132", "134", "135", "136", "137", "139", "143"]);
    delimited(lead, status, eof).parse(input)
}

/// `#0  0x00007ffff7a42428 in raise ()`, the top of a backtrace.
fn first_frame(input: &str) -> IResult<&str, &str> {
    recognize((tag("#0"), space1, alt((tag("0x"), take_until(" ("))))).parse(input)
}
