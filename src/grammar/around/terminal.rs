//! What happened around the dumps: the commands that were typed, and the runs that died.
//!
//! A bare `Segmentation fault` may be any program's. It is a tool's only if it follows that tool's
//! command or unfinished output, with nothing but messages between them.

use super::crash::{self, Victim};
use super::stray::{self, Stray};
use super::{command, notice};
use crate::grammar::ReadOptions;
use crate::grammar::builder::{self, DumpBuilder};
use crate::record::{DiagnosticCode, Dump, DumpLine, Role, Status, Tool};
use crate::transcript::Line;

/// How many of a dying program's lines are kept. A backtrace can have hundreds. The known
/// messages stay, and then the newest.
const MOST_MESSAGES: usize = 8;

#[derive(Default)]
pub struct Terminal {
    commands: Vec<TypedCommand>,
    crashes: Vec<Crash>,
    /// The command and the output that a crash on the next line would belong to.
    context: Context,
    /// The lines since the last command or line of a dump, and whether each is a known message.
    messages: Vec<(DumpLine, bool)>,
    /// The last of the crashes is still being reported, so further such lines are about it too.
    is_dying: bool,
}

struct TypedCommand {
    text: String,
    line: DumpLine,
    /// Those of its tools for which no dump has been found yet.
    tools: Vec<Tool>,
    /// The last line that can be its output.
    last_line: u32,
}

#[derive(Default, Clone, Copy)]
struct Context {
    /// An index into the commands.
    command: Option<usize>,
    /// The last line that a reader took, and whether it was its layout's end mark.
    output: Option<(u32, bool)>,
    /// All up to the next prompt is the command's output, even if it reads like prose.
    awaits_prompt: bool,
}

struct Crash {
    victim: Victim,
    context: Context,
    /// Those with the role of a message are the ones that tell of the crash.
    lines: Vec<DumpLine>,
    /// Someone pressed Ctrl-C, which shows a hang only if the tool had more to print.
    is_interrupt: bool,
    /// No other line stands between the context and the crash.
    is_adjacent: bool,
}

impl Terminal {
    /// Notes a line that a reader took.
    pub fn output(&mut self, number: u32, is_end_mark: bool) {
        self.context.output = Some((number, is_end_mark));
        (self.context.awaits_prompt, self.is_dying) = (false, false);
        self.messages.clear();
        if let Some(command) = self.context.command {
            self.commands[command].last_line = number;
        }
    }

    /// Notes a line that no reader took.
    pub fn stray(&mut self, line: DumpLine) {
        if let Some(typed) = command::tool_command(&line.text) {
            self.forget_context();
            self.context.command = Some(self.commands.len());
            self.context.awaits_prompt = typed.has_prompt;
            let (text, tools) = (typed.text.to_owned(), typed.tools);
            self.commands.push(TypedCommand { text, tools, last_line: line.number, line });
        } else if let Some(victim) = crash::victim(&line.text) {
            self.crash(victim, line, false);
        } else if self.is_following() {
            self.other_line(line);
        }
    }

    /// Whether a crash on the next line could be that of a tool.
    pub fn is_following(&self) -> bool {
        self.context.command.is_some() || self.context.output.is_some() || self.is_dying
    }

    /// Notes a line that some program printed, and that may tell why a crash follows.
    pub fn message(&mut self, line: DumpLine, is_known: bool) {
        if self.messages.len() == MOST_MESSAGES {
            self.messages
                .remove(self.messages.iter().position(|(_, is_known)| !is_known).unwrap_or(0));
        }
        self.messages.push((line, is_known));
    }

    fn other_line(&mut self, line: DumpLine) {
        let is_silent = self.context.output.is_none() && self.messages.is_empty() && !self.is_dying;
        match stray::classify(&line.text) {
            _ if command::after_prompt(&line.text).is_some() => self.forget_context(),
            // People put a command and its output in separate code blocks.
            Stray::Fence if is_silent => self.context.awaits_prompt = false,
            Stray::Fence | Stray::Command => self.forget_context(),
            Stray::Debris | Stray::Separator | Stray::Elision(_) => {}
            Stray::Other if self.context.awaits_prompt || is_message(&line.text) => {
                let is_known = notice::recognise(&line.text).is_some();
                self.message(line, is_known);
            }
            Stray::Other => self.forget_context(),
        }
    }

    /// Notes the `^C` at the end of a line.
    pub fn interrupt(&mut self, line: &Line) {
        let is_paged = self.context.command.is_some_and(|command| {
            self.commands[command].text.split(['|', ' ']).any(|it| matches!(it, "less" | "more"))
        });
        if !is_paged && !self.is_dying {
            let (number, text) = (line.number, "^C".to_owned());
            let role = Role::Message;
            let line = DumpLine { number, last_number: number, indent: 0, text, role };
            self.crash(Victim::Unnamed, line, true);
        }
        self.forget_context();
    }

    fn forget_context(&mut self) {
        (self.context, self.is_dying) = (Context::default(), false);
        self.messages.clear();
    }

    fn crash(&mut self, victim: Victim, line: DumpLine, is_interrupt: bool) {
        let is_adjacent = self.messages.is_empty();
        let mut lines: Vec<_> = self.messages.drain(..).map(|(line, _)| line).collect();
        lines.push(DumpLine { role: Role::Message, ..line });
        let is_same = |crash: &&mut Crash| {
            crash.victim == victim || [crash.victim, victim].contains(&Victim::Unnamed)
        };
        if let Some(crash) = self.crashes.last_mut().filter(|_| self.is_dying).filter(is_same) {
            crash.lines.truncate(2 * MOST_MESSAGES);
            crash.lines.extend(lines);
            if victim != Victim::Unnamed {
                crash.victim = victim;
            }
        } else if matches!(victim, Victim::Tool(_))
            || self.context.command.is_some()
            || self.context.output.is_some()
        {
            let context = self.context;
            self.crashes.push(Crash { victim, context, lines, is_interrupt, is_adjacent });
            self.is_dying = true;
        }
    }

    /// Gives each dump its command and its crash. A tool that died before it printed anything gets
    /// a failed dump. The dumps are in order of line, and stay so.
    pub fn annotate(mut self, dumps: &mut Vec<Dump>, options: ReadOptions) {
        for dump in dumps.iter_mut() {
            let earlier = self.commands.partition_point(|it| it.line.number <= dump.first_line);
            if let Some(command) = self.commands[..earlier].last_mut()
                && dump.first_line <= command.last_line
                && let Some(index) = command.tools.iter().position(|&it| Some(it) == dump.tool)
            {
                command.tools.drain(..=index);
                dump.command = Some(command.text.clone());
            }
        }
        let mut failed = Vec::new();
        for crash in self.crashes {
            let command = crash.context.command.map(|index| &mut self.commands[index]);
            let previous = crash.context.output.and_then(|(line, _)| {
                let earlier = dumps.partition_point(|dump| dump.first_line <= line);
                dumps[..earlier].last_mut().filter(|dump| dump.last_line >= line)
            });
            failed.extend(crash.assign(previous, command, options));
        }
        dumps.extend(failed);
        dumps.sort_by_key(|dump| dump.first_line);
    }
}

impl Crash {
    /// Adds the crash to the dump before it, or gives the failed dump of a tool that printed none.
    fn assign(
        self,
        previous: Option<&mut Dump>,
        command: Option<&mut TypedCommand>,
        options: ReadOptions,
    ) -> Option<Dump> {
        let has_end_mark = self.context.output.is_some_and(|(_, is_end_mark)| is_end_mark);
        let is_cut_short = |dump: &Dump| dump.status == Status::Partial && !has_end_mark;
        let silent_tool = command.as_ref().and_then(|command| command.tools.first().copied());
        let is_its_own = |dump: &&mut Dump| match self.victim {
            Victim::Other => false,
            Victim::Tool(tool) => dump.tool == Some(tool),
            Victim::Unnamed if is_cut_short(dump) => true,
            Victim::Unnamed if self.is_interrupt || silent_tool.is_some() => false,
            // After `*** Done ***`, a script may have gone on to another program.
            Victim::Unnamed => dump.command.is_some() || self.is_adjacent && !has_end_mark,
        };
        if let Some(dump) = previous.filter(is_its_own) {
            self.add_to(dump, options);
            return None;
        }
        let tool = match self.victim {
            Victim::Tool(tool) => tool,
            Victim::Unnamed => silent_tool?,
            Victim::Other => return None,
        };
        let mut dump = DumpBuilder::default().into_dump(Some(tool), None);
        dump.first_line = self.lines.first()?.number;
        if let Some(command) = command.filter(|command| command.tools.contains(&tool)) {
            command.tools.retain(|&other| other != tool);
            dump.command = Some(command.text.clone());
        }
        self.add_to(&mut dump, options);
        Some(dump)
    }

    fn add_to(self, dump: &mut Dump, options: ReadOptions) {
        for line in self.lines {
            let code = match notice::recognise(&line.text).and_then(|(notice, _)| notice.code) {
                _ if line.role == Role::Message && self.is_interrupt => DiagnosticCode::Interrupted,
                _ if line.role == Role::Message => DiagnosticCode::Crashed,
                code => code.unwrap_or(DiagnosticCode::ForeignLine),
            };
            let diagnostic = builder::diagnostic(code, line.number, line.text.clone());
            // The dump has already taken the messages that border on it.
            if dump.diagnostics.iter().rev().take(4 * MOST_MESSAGES).any(|it| *it == diagnostic) {
                continue;
            }
            dump.diagnostics.push(diagnostic);
            if line.last_number > dump.last_line {
                dump.last_line = line.last_number;
                dump.lines.extend(options.keep_lines.then_some(line));
            }
        }
        if dump.platforms.is_empty() && dump.devices.is_empty() {
            dump.status = Status::Failed;
            dump.diagnostics.retain(|diagnostic| diagnostic.code != DiagnosticCode::Missing);
        }
    }
}

/// Whether the line reads as a program's message, and not as prose or a command.
fn is_message(text: &str) -> bool {
    let has_speaker = text.split_once(": ").is_some_and(|(speaker, _)| !speaker.contains(' '));
    let is_frame = text.starts_with(['#', '[']) || text.contains("0x");
    !text.ends_with(':')
        && (has_speaker || is_frame || notice::recognise(text).is_some() || {
            let text = text.to_lowercase();
            ["error", "warning", "failed", "please submit"].iter().any(|word| text.contains(word))
        })
}
