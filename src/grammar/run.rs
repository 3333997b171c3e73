//! One run of a tool while it is being read, and the stray lines that it may come to own.

use super::around::stray;
use super::builder::{DumpBuilder, Subject};
use super::mend::WrapWatch;
use super::{ReadOptions, Reader};
use crate::record::{DiagnosticCode, Dump, DumpLine, LimitExceeded};

pub struct OpenRun {
    pub reader: Box<dyn Reader>,
    pub builder: DumpBuilder,
    pub title: Option<DumpLine>,
    pub lines: Vec<DumpLine>,
    /// Lines that other runs took since this one last did.
    pub intruders: usize,
    pub wraps: WrapWatch,
}

/// A line that belongs to a dump only if the dump goes on after it, or it borders on the dump.
pub struct Pending {
    pub line: DumpLine,
    pub kind: PendingKind,
}

pub enum PendingKind {
    Separator,
    Break,
    Foreign,
    Elision,
    Remark,
    Notice(DiagnosticCode),
    Unknown { subject: Subject, label: String, value: String },
}

impl OpenRun {
    /// Takes the lines that were set aside. Before its first line, a run owns only the messages
    /// and the separator just above it, with any noise that drivers print among them.
    pub fn adopt(&mut self, pending: &mut Vec<Pending>, options: ReadOptions) {
        const FARTHEST_NOTICE: usize = 8;
        if self.builder.last_line == 0 {
            let is_near = |pending: &&Pending| !matches!(pending.kind, PendingKind::Break);
            let near = pending.iter().rev().take(FARTHEST_NOTICE).take_while(is_near).count();
            let last = pending.len() - 1;
            for (index, pending) in pending.drain(..).enumerate().skip(last + 1 - near) {
                let is_notice = match pending.kind {
                    PendingKind::Notice(code) => code != DiagnosticCode::Crashed,
                    _ => false,
                };
                if is_notice || matches!(pending.kind, PendingKind::Separator) && index == last {
                    self.builder.dump.line = self.builder.dump.line.min(pending.line.number);
                    self.keep(pending, options);
                }
            }
        }
        pending.drain(..).for_each(|pending| self.keep(pending, options));
    }

    pub fn is_confirmed(&self) -> bool {
        self.reader.is_confirmed(&self.builder)
    }

    /// Takes the lines that border on its end. With `is_last`, no other run will claim messages.
    pub fn adopt_trailing(
        &mut self,
        pending: &mut Vec<Pending>,
        is_last: bool,
        options: ReadOptions,
    ) {
        let borders = |pending: &&Pending| match pending.kind {
            PendingKind::Elision => true,
            PendingKind::Notice(code) => {
                is_last || matches!(code, DiagnosticCode::Crashed | DiagnosticCode::BuildFailed)
            }
            PendingKind::Unknown { .. } => self.builder.is_padded(),
            _ => false,
        };
        let bordering = pending.iter().take_while(borders).count();
        for pending in pending.drain(..bordering) {
            self.builder.last_line = pending.line.last_number;
            self.keep(pending, options);
        }
    }

    pub fn conclude(mut self, options: ReadOptions) -> Result<Dump, LimitExceeded> {
        let (tool, dialect) = self.reader.conclude(&mut self.builder);
        if let Some(line) = self.wraps.first_wrap(self.builder.last_line) {
            let message = "the text was wrapped, so values may be cut short";
            self.builder.note(DiagnosticCode::Wrapped, line, message);
        }
        // JSON's devices are counted only now.
        if self.builder.is_overfull() {
            return Err(LimitExceeded::Devices);
        }
        let mut dump = self.builder.into_dump(Some(tool), dialect);
        dump.title = self
            .title
            .as_ref()
            .and_then(|line| stray::title(&line.text))
            .map(super::value::collapse);
        dump.lines =
            self.title.filter(|_| options.keep_lines).into_iter().chain(self.lines).collect();
        Ok(dump)
    }

    fn keep(&mut self, Pending { line, kind }: Pending, options: ReadOptions) {
        match kind {
            PendingKind::Separator => {}
            PendingKind::Break => return,
            PendingKind::Foreign => {
                self.builder.note(DiagnosticCode::ForeignLine, line.number, &line.text)
            }
            PendingKind::Elision | PendingKind::Remark => {
                self.builder.note(DiagnosticCode::Elided, line.number, "text was left out here")
            }
            PendingKind::Notice(code) => self.builder.note(code, line.number, &line.text),
            PendingKind::Unknown { subject, label, value } => {
                self.builder.keep_unknown(subject, &label, &value, line.number)
            }
        }
        if options.keep_lines {
            self.lines.push(line);
        }
    }
}
