//! Finds the dumps in a stream of lines, and decides what the lines between them belong to.

use super::around::elision::Elision;
use super::around::stray::{self, Stray};
use super::around::terminal::Terminal;
use super::around::{notice, shell};
use super::builder::DumpBuilder;
use super::clinfo::{ColumnReader, JsonReader, ListReader};
use super::hipinfo::HipInfoReader;
use super::mend::{LogicalLine, WrapWatch, continues_a_run, glued_first_line};
use super::run::{OpenRun, Pending, PendingKind};
use super::silence::Silence;
use super::{LineUse, ReadOptions, Reader, banner::BannerReader, rocminfo::RocminfoReader};
use crate::record::{DiagnosticCode, Dump, DumpLine, LimitExceeded, Role, Tool};
use crate::transcript::Line;

/// After this many unrecognised lines in a row, a dump is over. A compiler's log within clinfo's
/// output can be nearly as long.
const MOST_STRAYS: usize = 200;
/// One tool's standard error can land within another's output. A dump is closed once more lines
/// than this in a row have gone to other dumps.
const MOST_INTRUDERS: usize = 3;

pub struct Scanner {
    options: ReadOptions,
    /// The dumps being read: several when one tool's error lands within another's output. The one
    /// that last took a line comes first, unless its lines so far could be another program's.
    runs: Vec<OpenRun>,
    pending: Vec<Pending>,
    title: Option<DumpLine>,
    dumps: Vec<Dump>,
    silence: Silence,
    terminal: Terminal,
    last_line: u32,
    /// The end of the previous line, if it may begin a dump, as in `Output: ROCk module is loaded`.
    glued: Option<LogicalLine<'static>>,
    refusal: Option<LimitExceeded>,
}

impl Scanner {
    pub fn new(options: ReadOptions) -> Self {
        Self {
            options,
            runs: Vec::new(),
            pending: Vec::new(),
            title: None,
            dumps: Vec::new(),
            silence: Silence::default(),
            terminal: Terminal::default(),
            last_line: 0,
            glued: None,
            refusal: None,
        }
    }

    pub fn feed(&mut self, mended: LogicalLine) -> Result<(), LimitExceeded> {
        if !mended.line.text.is_empty() {
            self.read(&mended)?;
        }
        if mended.line.is_interrupted {
            self.terminal.interrupt(&mended.line);
        }
        Ok(())
    }

    /// Records a line that was read as amd-smi's, nvidia-smi's or lspci's, and closes the open
    /// dumps.
    pub fn pass_companion(&mut self, line: &Line, is_end_mark: bool) {
        self.close_all();
        self.terminal.output(line.number, is_end_mark);
        self.last_line = self.last_line.max(line.number);
    }

    /// Sets aside a line that no reader needs to see. A log can have millions of them.
    pub fn pass_kernel_line(&mut self, line: Line) {
        self.silence.count_stray();
        (self.last_line, self.glued) = (self.last_line.max(line.number), None);
        if self.terminal.is_following() {
            self.terminal.message(line.kept_as(Role::Foreign), false);
        }
        if !self.runs.is_empty() || !self.pending.is_empty() || self.title.is_some() {
            self.hold(
                &LogicalLine { last_number: line.number, line },
                PendingKind::Foreign,
                Role::Foreign,
            );
        }
    }

    fn read(&mut self, mended: &LogicalLine) -> Result<(), LimitExceeded> {
        self.last_line = self.last_line.max(mended.line.number);
        if let Some(first) = self.glued.take()
            && continues_a_run(&mended.line.text)
        {
            self.feed(first)?;
        }
        let taken = self.offer(&mended.line);
        if taken.is_none() && stray::is_rocminfo_separator(&mended.line.text) {
            self.silence.count_stray();
            self.hold(mended, PendingKind::Separator, Role::Heading);
            return Ok(());
        }
        let Some((index, role)) = taken.or_else(|| self.open(&mended.line)) else {
            self.terminal.stray(dump_line(mended, Role::Foreign));
            self.set_aside(mended);
            self.glued = glued_first_line(mended);
            return Ok(());
        };
        let run = &mut self.runs[index];
        if run.builder.is_overfull() {
            return Err(LimitExceeded::Devices);
        }
        if !self.pending.is_empty()
            && (run.builder.last_line == 0 || run.is_confirmed() || index == 0)
        {
            run.adopt(&mut self.pending, self.options);
        }
        if self.options.keep_lines {
            run.lines.push(dump_line(mended, role));
        }
        (run.builder.last_line, run.intruders) = (mended.last_number, 0);
        run.wraps.own_line(mended);
        let has_ended = run.reader.has_ended();
        self.terminal.output(mended.last_number, has_ended);
        if self.runs.len() > 1 || has_ended {
            self.settle(index, has_ended);
        }
        Ok(())
    }

    fn offer(&mut self, line: &Line) -> Option<(usize, Role)> {
        let after_break = self
            .pending
            .iter()
            .any(|pending| matches!(pending.kind, PendingKind::Break | PendingKind::Foreign));
        let mut index = 0;
        while let Some(run) = self.runs.get_mut(index) {
            match run.reader.take(&mut run.builder, line, after_break) {
                LineUse::Taken(role) => return Some((index, role)),
                LineUse::Declined => index += 1,
                LineUse::NextRun => self.close(index, false),
            }
        }
        None
    }

    fn open(&mut self, line: &Line) -> Option<(usize, Role)> {
        fn attempt<R: Reader + Default + 'static>(
            line: &Line,
        ) -> Option<(Box<dyn Reader>, DumpBuilder, Role)> {
            let (mut reader, mut builder) = (R::default(), DumpBuilder::default());
            match reader.take(&mut builder, line, false) {
                LineUse::Taken(role) => Some((Box::new(reader), builder, role)),
                _ => None,
            }
        }
        let attempts = [
            attempt::<RocminfoReader>,
            attempt::<ColumnReader>,
            attempt::<ListReader>,
            attempt::<JsonReader>,
            attempt::<BannerReader>,
            attempt::<HipInfoReader>,
        ];
        let (reader, mut builder, role) = attempts.iter().find_map(|attempt| attempt(line))?;
        builder.dump.line = line.number;
        // A heading closes the unconfirmed dumps. Otherwise one that another program's `Version:`
        // line opened would take the `Name:` under `Agent 2`.
        if role == Role::Heading {
            while let Some(lookalike) = self.runs.iter().position(|run| !run.is_confirmed()) {
                self.close(lookalike, false);
            }
        }
        if self.runs.len() > MOST_INTRUDERS {
            self.close(self.runs.len() - 1, false);
        }
        self.runs.push(OpenRun {
            reader,
            builder,
            title: self.title.take(),
            lines: Vec::new(),
            intruders: 0,
            wraps: WrapWatch::default(),
        });
        Some((self.runs.len() - 1, role))
    }

    /// Moves the run that took a line to the front, and closes those that have been idle too long.
    fn settle(&mut self, index: usize, has_ended: bool) {
        if !self.runs[index].is_confirmed() && !has_ended {
            return;
        }
        self.runs[..=index].rotate_right(1);
        for other in (1..self.runs.len()).rev() {
            self.runs[other].intruders += 1;
            if self.runs[other].intruders > MOST_INTRUDERS || !self.runs[other].is_confirmed() {
                self.close(other, false);
            }
        }
        if has_ended {
            self.close(0, false);
        }
    }

    fn set_aside(&mut self, mended: &LogicalLine) {
        let text = &*mended.line.text;
        self.silence.count_stray();
        if stray::title(text).is_some() {
            self.close_all();
            self.title = Some(dump_line(mended, Role::Title));
        } else if let Some((tool, code)) = shell::unstarted_tool(text) {
            self.terminal.output(mended.last_number, true);
            self.add_failure(Some(tool), code, dump_line(mended, Role::Message));
        } else if let Some(code) = shell::lost_host(text) {
            self.silence.note_lost_host(code, dump_line(mended, Role::Message));
        } else if let Some((kind, role)) = self.pending_kind(mended) {
            if matches!(kind, PendingKind::Foreign | PendingKind::Notice(_))
                && self.dumps.is_empty()
            {
                self.silence.consider(&mended.line, matches!(kind, PendingKind::Notice(_)));
            }
            if let (PendingKind::Foreign | PendingKind::Unknown { .. }, Some(run)) =
                (&kind, self.runs.first_mut())
            {
                run.wraps.other_line(&mended.line);
            }
            self.hold(mended, kind, role);
        }
    }

    /// Keeps a line until it is known whether the dump goes on.
    fn hold(&mut self, mended: &LogicalLine, kind: PendingKind, role: Role) {
        if self.pending.len() >= MOST_STRAYS {
            self.close_all();
            self.title = None;
            // With no dump open, other text matters only as what follows a message.
            if matches!(kind, PendingKind::Foreign) {
                return;
            }
        }
        self.pending.push(Pending { line: dump_line(mended, role), kind });
    }

    fn pending_kind(&mut self, mended: &LogicalLine) -> Option<(PendingKind, Role)> {
        let text = &*mended.line.text;
        if let Some(code) = notice::recognise(text).and_then(|(notice, _)| notice.code) {
            return Some((PendingKind::Notice(code), Role::Message));
        }
        let unknown = || {
            let is_own = |pending: &Pending| {
                matches!(pending.kind, PendingKind::Separator | PendingKind::Unknown { .. })
            };
            let run = self.runs.first().filter(|_| self.pending.iter().all(is_own))?;
            let (label, value) = run.reader.unknown_field(&run.builder, text)?;
            // The input ends within this line, so its label or value may be truncated.
            if mended.line.ends_text {
                return None;
            }
            Some(PendingKind::Unknown {
                subject: run.builder.subject,
                label: label.to_owned(),
                value: value.to_owned(),
            })
        };
        Some(match stray::classify(text) {
            Stray::Debris => return None,
            Stray::Command => {
                self.close_all();
                return None;
            }
            Stray::Separator => (PendingKind::Separator, Role::Heading),
            Stray::Fence => (PendingKind::Break, Role::Foreign),
            Stray::Elision(Elision::Mark) => (PendingKind::Elision, Role::Elision),
            Stray::Elision(Elision::Sentence) => (PendingKind::Remark, Role::Elision),
            Stray::Other => unknown()
                .map_or((PendingKind::Foreign, Role::Foreign), |kind| (kind, Role::Unknown)),
        })
    }

    fn close_all(&mut self) {
        while !self.runs.is_empty() {
            self.close(0, true);
        }
        self.pending.clear();
    }

    /// With `is_last`, the messages that follow the dump are attached to it.
    fn close(&mut self, index: usize, is_last: bool) {
        let mut run = self.runs.remove(index);
        if !run.is_confirmed() {
            self.title = self.title.take().or(run.title);
            return;
        }
        run.adopt_trailing(&mut self.pending, is_last, self.options);
        match run.conclude(self.options) {
            Ok(dump) => self.dumps.push(dump),
            Err(limit) => self.refusal = Some(limit),
        }
    }

    /// Records a failed run, as a dump that holds only the error's line.
    fn add_failure(&mut self, tool: Option<Tool>, code: DiagnosticCode, line: DumpLine) {
        let mut builder = DumpBuilder::default();
        (builder.dump.line, builder.last_line) = (line.number, line.last_number);
        builder.note(code, line.number, &line.text);
        self.dumps.push(Dump { lines: vec![line], ..builder.into_dump(tool, None) });
    }

    pub fn finish(mut self, companions: Vec<Dump>) -> Result<Vec<Dump>, LimitExceeded> {
        self.close_all();
        self.dumps.extend(companions);
        if let Some(limit) = self.refusal {
            return Err(limit);
        }
        self.dumps.sort_by_key(|dump| dump.first_line);
        std::mem::take(&mut self.terminal).annotate(&mut self.dumps, self.options);
        let silence = std::mem::take(&mut self.silence);
        if let Some((code, line)) =
            silence.failure(!self.dumps.is_empty(), self.last_line, self.options.expects_dump)
        {
            self.add_failure(None, code, line);
        }
        self.dumps.sort_by_key(|dump| dump.first_line);
        Ok(self.dumps)
    }
}

fn dump_line(LogicalLine { line, last_number }: &LogicalLine, role: Role) -> DumpLine {
    DumpLine { last_number: *last_number, ..line.kept_as(role) }
}
