//! Command lines, and which of the tools they run.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till};
use nom::character::complete::satisfy;
use nom::combinator::{eof, peek, recognize, verify};
use nom::{IResult, Parser};

use crate::grammar::parsers::no_match;
use crate::record::Tool;

/// A command that runs at least one of the tools.
pub struct ToolCommand<'a> {
    /// What was typed, without the prompt.
    pub text: &'a str,
    /// In the order in which they run.
    pub tools: Vec<Tool>,
    /// A prompt stands before it, so the next command will have one too.
    pub has_prompt: bool,
}

/// Programs that run another, each with how many plain words it takes before that program's
/// name, as ssh takes the host.
const WRAPPERS: [(&str, usize); 29] = [
    ("+", 0),
    ("apptainer", 2),
    ("bash", 0),
    ("clush", 0),
    ("doas", 0),
    ("docker", 2),
    ("env", 0),
    ("exec", 0),
    ("gdb", 0),
    ("kubectl", 2),
    ("lldb", 0),
    ("ltrace", 0),
    ("mpirun", 0),
    ("nice", 0),
    ("nohup", 0),
    ("pdsh", 0),
    ("podman", 2),
    ("prime-run", 0),
    ("sg", 1),
    ("sh", 0),
    ("singularity", 2),
    ("srun", 0),
    ("ssh", 1),
    ("stdbuf", 0),
    ("strace", 0),
    ("sudo", 0),
    ("time", 0),
    ("timeout", 0),
    ("valgrind", 0),
];

/// `me@box:~$ sudo clinfo -l`, or `timeout 10 rocminfo | grep gfx` whose prompt was not pasted.
pub fn tool_command(line: &str) -> Option<ToolCommand<'_>> {
    if !Tool::commands().any(|name| line.contains(name)) {
        return None;
    }
    let prompted = after_prompt(line).or_else(|| line.strip_prefix("Starting program: "));
    let prompted = prompted.map(|text| (text, tools_run(text))).filter(|it| !it.1.is_empty());
    let has_prompt = prompted.is_some();
    let (text, tools) = prompted.or_else(|| is_no_prose(line).then(|| (line, tools_run(line))))?;
    (!tools.is_empty()).then_some(ToolCommand { text: text.trim(), tools, has_prompt })
}

/// `$ `, `me@box:~$ `, `[me@box ~]# ` or `PS C:\>`, up to the command.
pub fn prompt(input: &str) -> IResult<&str, &str> {
    let is_sign = |c| matches!(c, '$' | '#' | '%' | '>' | '❯');
    // Few lines hold a sign at all, and this finds that out much sooner than the parsers below.
    if !input.bytes().any(|byte| matches!(byte, b'$' | b'#' | b'%' | b'>' | 0x80..)) {
        return Err(no_match(input));
    }
    let is_short = |text: &str| text.split_whitespace().nth(3).is_none();
    let before_sign = || take_till(is_sign);
    // `Ann <ann@example.org>` is a mail address.
    let user_at_host = verify(before_sign(), |text: &str| {
        text.is_empty() || is_short(text) && text.contains('@') && !text.contains('<')
    });
    let windows_folder = verify(before_sign(), |text: &str| is_short(text) && text.contains(":\\"));
    alt((
        recognize((user_at_host, satisfy(is_sign), peek(alt((tag(" "), eof))))),
        recognize((windows_folder, satisfy(is_sign))),
    ))
    .parse(input)
}

/// What follows a prompt of any style: `bash-5.1$ `, `box:~ # `, `box% ` or `➜  src `. Other lines
/// can look like that, so this is weaker evidence than [`prompt`].
pub fn after_prompt(line: &str) -> Option<&str> {
    const MOST_WORDS: usize = 5;
    if let Ok((command, _)) = prompt(line) {
        return Some(command);
    }
    if let Some(rest) = line.strip_prefix('➜') {
        let after_folder = rest.trim_start().split_once(' ')?.1;
        let branch = after_folder.strip_prefix("git:(").and_then(|rest| rest.split_once(')'));
        return Some(branch.map_or(after_folder, |(_, rest)| rest).trim_start_matches([' ', '✗']));
    }
    let (prompt, sign) = line.match_indices(['$', '#', '%', '>', '❯', '»', 'λ']).next()?;
    let command = line[prompt + sign.len()..].strip_prefix(' ')?;
    let prompt = &line[..prompt];
    (prompt.split_whitespace().count() <= MOST_WORDS && !prompt.contains('<')).then_some(command)
}

/// The tools that a command line starts. `sudo apt install clinfo` starts none.
pub fn tools_run(command: &str) -> Vec<Tool> {
    let mut tools: Vec<_> = command.split([';', '|', '&']).filter_map(tool_run).collect();
    tools.dedup();
    tools
}

fn tool_run(simple_command: &str) -> Option<Tool> {
    let (mut spare_words, mut follows_option) = (0, false);
    for word in simple_command.split_whitespace() {
        if let Some(tool) = tool_named(word) {
            return Some(tool);
        }
        let is_setting = word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit());
        match wrapper(word) {
            // The `exec` of `docker exec NAME` is one of docker's words.
            Some(_) if word == "exec" && spare_words > 0 => spare_words -= 1,
            Some(words) => spare_words = words,
            None if word.starts_with('-') || is_setting || follows_option => {}
            None if spare_words > 0 => spare_words -= 1,
            None => return None,
        }
        follows_option = word.starts_with('-') && !is_setting;
    }
    None
}

/// The tool in a word such as `/opt/rocm/bin/rocminfo`, `'clinfo'` or `.\clinfo.exe`.
pub fn tool_named(word: &str) -> Option<Tool> {
    Tool::run_by(program(word)).filter(|_| !word.contains('='))
}

pub fn is_wrapper(word: &str) -> bool {
    wrapper(word).is_some()
}

fn wrapper(word: &str) -> Option<usize> {
    let program = program(word);
    WRAPPERS.iter().find(|(name, _)| *name == program).map(|(_, words)| *words)
}

fn program(word: &str) -> &str {
    let path = word.trim_matches(['\'', '"', '‘', '’', '“', '”', '(', ')']);
    path.rsplit(['/', '\\']).next().unwrap_or(path).trim_end_matches(".exe")
}

/// Without a prompt, only what follows the tool's name tells `clinfo -l` from `clinfo crashes`.
fn is_no_prose(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let first = words.clone().next().unwrap_or_default();
    let tool = words.find(|word| tool_named(word.trim_end_matches(';')).is_some());
    let is_argument = |word: &str| word.starts_with(['-', '|', '>', '&']) || word.starts_with("2>");
    !first.starts_with(|c: char| c.is_ascii_digit() || "-(\"'".contains(c))
        && tool.is_some_and(|tool| tool.ends_with(';') || words.next().is_none_or(is_argument))
}
