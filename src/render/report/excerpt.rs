//! A dump's own lines, without the text around and between them.

use jiff::SignedDuration;
use serde_json::{Value as Json, json};

use super::redact::{Redactor, reduce_title};
use crate::machine::Sources;
use crate::record::{Dump, DumpLine, Fields, Role, Status, Tool};
use crate::render::document::{Block, DumpBlock};

pub struct Excerpt {
    host: String,
    source: String,
    pub tool: Option<Tool>,
    status: Status,
    was_run_as_root: bool,
    /// The dump is of a run that failed, and the same tool was run again later.
    is_earlier_run: bool,
    /// How much older it is than the machine's newest dump.
    age: SignedDuration,
    lines: Vec<DumpLine>,
    /// What was read from the lines. Redaction quotes no other word of them.
    fields: Vec<Fields>,
}

impl Excerpt {
    /// The dumps that a machine rests on, oldest first.
    pub fn all(sources: &Sources) -> Vec<Self> {
        let dumps = sources.built.dumps.iter().map(|index| &sources.dumps[*index]);
        let newest = dumps.clone().map(|(at, _)| *at).max().unwrap_or_default();
        let mut excerpts: Vec<_> = dumps
            .map(|(at, dump)| Self::of(dump, newest.duration_since(dump.taken_at(*at))))
            .collect();
        for index in 0..excerpts.len() {
            let (this, later) = (&excerpts[index], &excerpts[index + 1..]);
            excerpts[index].is_earlier_run =
                this.status == Status::Failed && later.iter().any(|later| later.tool == this.tool);
        }
        // The title may be that of a dump which another has replaced.
        let title = sources
            .dumps
            .iter()
            .rev()
            .find_map(|(_, dump)| dump.lines.iter().find(|line| line.role == Role::Title));
        if let Some((first, title)) = excerpts.first_mut().zip(title) {
            first.lines.splice(
                ..0,
                reduce_title(&title.text).map(|text| DumpLine { text, ..title.clone() }),
            );
        }
        excerpts
    }

    fn of(dump: &Dump, age: SignedDuration) -> Self {
        let own = |line: &DumpLine| match line.role {
            Role::Foreign | Role::Title => None,
            // A cut value would be read as a whole one once a line end follows it.
            Role::Elision | Role::Cut => Some(DumpLine { text: "...".to_owned(), ..line.clone() }),
            _ => Some(line.clone()),
        };
        let (host, source) =
            (dump.host.clone().unwrap_or_default(), dump.source.clone().unwrap_or_default());
        Self {
            host,
            source,
            tool: dump.tool,
            status: dump.status,
            was_run_as_root: dump.command.as_ref().is_some_and(|it| it.starts_with("sudo ")),
            is_earlier_run: false,
            age,
            lines: dump.lines.iter().filter_map(own).collect(),
            fields: dump.all_fields().cloned().collect(),
        }
    }

    /// The bytes that its lines take without their padding.
    pub fn least_size(&self) -> usize {
        self.lines.iter().map(|line| Self::text(line, false).len() + 1).sum()
    }

    pub fn redact(&mut self, redactor: &mut Redactor) {
        for field in std::mem::take(&mut self.fields).iter().flatten() {
            redactor.learn(field.name(), field.value());
        }
        (self.host, self.source) = (redactor.host(&self.host), redactor.file(&self.source));
        for line in &mut self.lines {
            line.text = redactor.line(&line.text, line.role);
        }
    }

    fn text(line: &DumpLine, has_padding: bool) -> String {
        if has_padding {
            return format!("{}{}", " ".repeat(line.indent), line.text);
        }
        // Two blanks still set a value off from a label that has no colon.
        let pieces: Vec<_> = line
            .text
            .split('\t')
            .flat_map(|piece| piece.split("  "))
            .map(str::trim)
            .filter(|piece| !piece.is_empty())
            .collect();
        pieces.join("  ")
    }

    /// A command that gives such a dump. The one that was typed may be private, so only what the
    /// rules go by is kept: the tool, and whether it ran as root.
    fn command(&self) -> String {
        let program = match self.tool {
            Some(tool) => tool.spec().command.unwrap_or("./benchmark"),
            None => "ssh",
        };
        let sudo = if self.was_run_as_root { "sudo " } else { "" };
        // `Dump::taken_at` reads the age back, so that an old dump does not pass for a current one.
        let remark = match self.age.as_hours() {
            0 if self.is_earlier_run => " # an earlier run".to_owned(),
            0 => String::new(),
            hours => format!(" # {hours}h earlier"),
        };
        format!("{sudo}{program}{remark}")
    }

    pub fn block(&self, has_padding: bool, names_host: bool) -> Block {
        Block::Original(DumpBlock {
            caption: format!(
                "{} of {} ({}, from {})",
                self.tool.map_or("answer", Tool::as_str),
                self.host,
                self.status,
                self.source
            ),
            command: self.command(),
            host: names_host.then(|| self.host.clone()),
            source: self.source.clone(),
            lines: self
                .lines
                .iter()
                .map(|line| (line.number, Self::text(line, has_padding)))
                .collect(),
        })
    }

    pub fn object(&self) -> Json {
        let text: String = self.lines.iter().map(|line| Self::text(line, true) + "\n").collect();
        let Self { host, source, tool, status, .. } = self;
        json!({"host": host, "source": source, "tool": tool, "status": status, "text": text})
    }
}
