//! From the lines around a dump to events.
//!
//! [`messages`] knows what programs print and what a failure looks like, [`form`] what people fill
//! in, and [`container`] the commands that start one. [`prose`] tells a printed message from one
//! that a person only names.

mod complaint;
mod container;
mod dump_lines;
mod form;
mod found;
mod gpus;
mod kernel;
mod messages;
mod os;
mod pattern;
mod post;
mod prose;
mod restated;
mod storm;
#[cfg(test)]
mod tests;

pub use complaint::complaint;
pub use gpus::named_gpus;
pub use messages::{is_sign, known_wordings};
pub use restated::restate;

use crate::grammar;
use crate::record::{Dump, Event, EventKind, PciAddress};
use crate::transcript::{self, Line, LineCache, TERMINAL_WIDTH, Transcript};
use dump_lines::{DumpLines, Owner};
use found::Found;
use messages::{Candidates, Message, Place};
use pattern::with_single_blanks;
use prose::Setting;

/// The events in one host's text, in order of line. `dumps` are those of the same text.
pub fn observe(text: &Transcript, dumps: &[Dump]) -> Vec<Event> {
    let dump_lines = DumpLines::of(dumps);
    if dump_lines.are_all_of(text.whole()) {
        return Vec::new();
    }
    let mut observer =
        Observer { title: prose::heading_title(text.whole()), ..Observer::default() };
    let mut dumps_begun = 0;
    // A fence may open or close within a dump.
    let has_fence = ["```", "~~~"]
        .iter()
        .any(|fence| memchr::memmem::find(text.distinct().as_bytes(), fence.as_bytes()).is_some());
    let understood = if has_fence { Vec::new() } else { dump_lines.understood() };
    // A line beyond the limit ends the reading. `grammar::read` reports it.
    let _ = transcript::read_lines_except(text, &understood, |line| {
        if dumps.get(dumps_begun).is_some_and(|dump| dump.first_line <= line.number) {
            dumps_begun += 1;
            observer.found.section += usize::from(dumps_begun > 1);
        }
        let owner = dump_lines.owner(line.number);
        observer.take(line, owner);
        Ok(())
    });
    observer.finish(!dumps.is_empty())
}

#[derive(Default)]
struct Observer<'a> {
    found: Found,
    /// What counts only if the text turns out to be a ticket: the GPUs and versions in its
    /// sentences, and failures that may be anybody's, such as `No such file or directory`.
    found_in_ticket: Found,
    /// The number of the line that is the post's title.
    title: Option<u32>,
    /// The last line that was neither blank nor a fence.
    previous: Option<Line<'a>>,
    /// The rows that the last line has asked for an answer to.
    questions: Vec<&'static Message>,
    is_in_fence: bool,
    /// `None` for a dump's field.
    candidates: LineCache<Option<Candidates>>,
    kernel_messages: storm::SeenMessages,
    /// The section in which a line has last shown that the text holds a kernel log.
    kernel_log: Option<usize>,
    /// The card that NVIDIA's driver has last named.
    nvidia_gpu: Option<PciAddress>,
    examples: prose::Examples,
    form: form::Form,
    container: container::Commands,
    post: post::Post,
}

impl<'a> Observer<'a> {
    fn take(&mut self, line: Line<'a>, owner: Owner) {
        let is_example = self.examples.covers(&line.text);
        if prose::is_fence(&line.text) {
            self.is_in_fence = !self.is_in_fence;
        }
        if line.text.is_empty() || prose::is_fence(&line.text) && line.text.len() < 20 {
            return;
        }
        if line.is_kernels && !is_example {
            return self.read_kernel_line(line);
        }
        let candidates = self.candidates.get(line.key(), || {
            (!grammar::is_field(&line.text))
                .then(|| Candidates::of(&with_single_blanks(&line.text)))
        });
        let mut found_no_gpu = false;
        match candidates {
            Some(_) if is_example => {}
            Some(candidates) => found_no_gpu = self.read(&line, &candidates, owner),
            // A dump's field says nothing of the host, but it ends what came before it.
            None => {
                self.form.forget_heading();
                self.questions.clear();
            }
        }
        if let Some((event, number, text)) = self.container.read(&line, found_no_gpu) {
            self.found.add(event, number, &text);
        }
        self.previous = Some(line);
    }

    /// A line of the kernel is no form, prose or command, and a failing card can log millions.
    fn read_kernel_line(&mut self, line: Line) {
        let text = &*with_single_blanks(&line.text);
        self.form.forget_heading();
        self.previous = None;
        self.post.note_gpu_words(text, line.number);
        let setting = Setting {
            is_kernels: true,
            has_kernel_log: self.kernel_log == Some(self.found.section),
            ..Setting::default()
        };
        self.questions.clear();
        for (event, place) in self.kernel_messages.read(text, setting) {
            if event.kind == EventKind::KernelLog {
                self.kernel_log = Some(self.found.section);
            }
            self.add(event, place, line.number, text);
        }
    }

    /// Returns whether the line says that a program found no GPU.
    fn read(&mut self, line: &Line, candidates: &Candidates, owner: Owner) -> bool {
        if let Some(event) = restated::read(&line.text) {
            let text = format!("{}: {}", event.kind, event.value);
            self.found.add(event, line.number, &text);
            return false;
        }
        let text = with_single_blanks(&line.text);
        let text = prose::without_bullet(&text);
        let mut setting = Setting {
            is_in_fence: self.is_in_fence,
            is_title: self.title == Some(line.number) || prose::is_title(text),
            is_in_dump: owner == Owner::Dump,
            ..Setting::default()
        };
        // A dump's heading, or an indented line of amd-smi, is neither a form nor a sentence.
        let is_tools = setting.is_in_dump || owner == Owner::Companion && line.indent > 0;
        let mut events = Vec::new();
        if is_tools {
            self.form.forget_heading();
        } else {
            if let Some(post) = self.post.opening(text) {
                self.found.section += 1;
                self.found.add(post, line.number, text);
            }
            events = self.form.read(text);
        }
        let questions = std::mem::replace(&mut self.questions, candidates.questions(text));
        events.extend(questions.iter().filter_map(|message| message.answer(text)));
        setting.is_prose = !is_tools && self.post.read(text, line.number, setting);
        if setting.is_prose {
            events.extend(gpus::mentioned(text));
        }
        let mut events = Vec::from_iter(events.into_iter().map(|event| (event, Place::Output)));
        events.extend(candidates.read(text, setting, &|_| true));
        // The tools and the kernel have words of alarm in many a healthy line, such as `ECC Errors`.
        events.retain(|(event, _)| {
            event.kind != EventKind::Alarm
                || owner == Owner::Nobody
                    && !kernel::opens(text)
                    && !(setting.is_prose && prose::has_doubt(text))
        });
        let found_no_gpu = events.iter().any(|(event, _)| event.kind == EventKind::NoDevice);
        events.into_iter().for_each(|(event, place)| self.add(event, place, line.number, text));
        self.read_wrapped(line, setting);
        found_no_gpu
    }

    /// Reads the messages that run across the place at which a terminal wrapped the line.
    fn read_wrapped(&mut self, tail: &Line, setting: Setting) {
        let Some(head) = self.previous.take_if(|head| head.width == TERMINAL_WIDTH) else { return };
        if kernel::opens(&tail.text) {
            return;
        }
        let (start, end) = (with_single_blanks(&head.text), with_single_blanks(&tail.text));
        let whole =
            format!("{start}{}{end}", if head.padding + tail.indent > 0 { " " } else { "" });
        let crosses =
            |found: &std::ops::Range<_>| found.start < start.len() && start.len() < found.end;
        for (event, place) in Candidates::of(&whole).read(&whole, setting, &crosses) {
            let is_failure = event.kind.class() != crate::record::EventClass::Fact;
            self.found.retract(head.number, |early| {
                early.kind == event.kind || is_failure && early.kind.is_unknown()
            });
            self.add(event, place, head.number, &whole);
        }
    }

    fn add(&mut self, mut event: Event, place: Place, line: u32, text: &str) {
        // That driver says that a card has fallen off the bus two lines after it names the card.
        match event.kind {
            EventKind::NvidiaDriver => self.nvidia_gpu = kernel::address(text).or(self.nvidia_gpu),
            EventKind::HardwareError if text.contains("NVRM: fallen") => {
                event.address = self.nvidia_gpu
            }
            _ => {}
        }
        // The system's log has the errors of every daemon, few of which concern a GPU.
        let is_anybodys = event.kind.is_unknown()
            && place != Place::Kernel
            && event.kind != EventKind::UnknownStatus
            && kernel::is_from_daemon(text);
        let is_talk = event.kind == EventKind::GpuMentioned || place == Place::Prose;
        match place == Place::Ticket || is_anybodys || is_talk {
            true => self.found_in_ticket.add(event, line, text),
            false => self.found.add(event, line, text),
        }
    }

    fn finish(self, has_dump: bool) -> Vec<Event> {
        let mut events = self.found.in_order();
        let has_failure = events.iter().any(|event| event.kind.symptom().is_some());
        let (about_gpus, ticket) = self.post.finish(has_dump || has_failure);
        if ticket.is_some() {
            events.extend(self.found_in_ticket.in_order());
            // A ticket is never called healthy anyway.
            events.retain(|event| event.kind != EventKind::Alarm);
        }
        events.extend(ticket.into_iter().chain(about_gpus.filter(|_| !has_dump)));
        events.sort_by_key(|event| event.line);
        events
    }
}
