//! Why a host's text holds no dump.

use super::around::{crash, shell};
use crate::record::{DiagnosticCode, DumpLine, Role};
use crate::transcript::Line;

/// With more unrecognised lines than this, an ssh error is part of some log, and not a failed
/// collection from the host.
const LONGEST_ANSWER: usize = 20;

#[derive(Default)]
pub struct Silence {
    /// The best reason so far.
    reason: Option<(DiagnosticCode, DumpLine)>,
    stray_count: usize,
}

impl Silence {
    pub fn count_stray(&mut self) {
        self.stray_count += 1;
    }

    /// ssh's `No route to host` says more than the `ssh exited with exit code 255` that pdsh adds.
    pub fn note_lost_host(&mut self, code: DiagnosticCode, line: DumpLine) {
        let says_more = |(known, line): &(DiagnosticCode, DumpLine)| {
            *known != DiagnosticCode::NoDump && line.text.contains(": ")
        };
        if code == DiagnosticCode::TimedOut || !self.reason.as_ref().is_some_and(says_more) {
            self.reason = Some((code, line));
        }
    }

    /// Keeps the first line that complains, unless a later one tells of a crash.
    pub fn consider(&mut self, line: &Line, is_notice: bool) {
        let code = match self.reason.as_ref().map(|(code, _)| *code) {
            None | Some(DiagnosticCode::NoDump)
                if crash::victim(&line.text) == Some(crash::Victim::Unnamed) =>
            {
                DiagnosticCode::Crashed
            }
            None if is_notice || shell::may_explain_silence(&line.text) => DiagnosticCode::NoDump,
            _ => return,
        };
        self.reason = Some((code, line.kept_as(Role::Message)));
    }

    /// The reason, if the text is that of a host that failed to answer.
    pub fn failure(
        self,
        has_dump: bool,
        last_line: u32,
        expects_dump: bool,
    ) -> Option<(DiagnosticCode, DumpLine)> {
        let (code, line) = self.reason.unwrap_or_else(|| {
            let text = if self.stray_count == 0 { "no output" } else { "no dump in its output" };
            let line = Line { number: 1, text: text.into(), ..Line::default() };
            (DiagnosticCode::NoDump, line.kept_as(Role::Message))
        });
        let has_failed = match code {
            // A timeout counts only near the end of the host's output, where pdsh would print it.
            DiagnosticCode::TimedOut if has_dump => {
                last_line.saturating_sub(line.number) as usize <= LONGEST_ANSWER
            }
            _ if has_dump => false,
            DiagnosticCode::TimedOut | DiagnosticCode::Unreachable => {
                expects_dump || self.stray_count <= LONGEST_ANSWER
            }
            _ => expects_dump,
        };
        has_failed.then_some((code, line))
    }
}
