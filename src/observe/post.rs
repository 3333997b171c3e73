//! The signs that a person wrote a text, and the lines that begin each post of a thread.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::pattern::{group, pattern};
use super::prose::{self, Setting, Voice};
use crate::record::{Basis, Event, EventKind};

/// `ann commented on Mar 5`, `Comment 2: ann (2025-11-12)`, a mail's `From: Ann <ann@example.org>`,
/// or the `author: ann` of `gh issue view`.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[*@]*([\w-]+)\** (?:commented|opened(?: this issue)?) (?:on )?(?:[A-Z][a-z]{2} \d|\d|last |yesterday)",
        r"|^(?:#+ )?Comment #?\d+(?::| by) @?([\w-]+)",
        r"|^From: (?:.*<)?([\w.+-]+@[\w.-]+)>?$",
        r"|^author: ([\w-]+)$",
    ))
});

/// A heading that only an issue form has.
static FORM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)^\W{0,6}(?:problem description|describe the (?:bug|problem|issue)|what is the issue",
        r"|(?:steps )?to reproduce|(?:expected|actual|current) behaviou?r|(?:bug|suggestion) description|description of errors)\W{0,4}$",
    ))
});

static GPU_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\b(?:[eid]?gpus?\b|ro[c][mkr]|amdgpu|amd-smi|radeon|instinct|hip(?:cc|blas|info)?\b",
        r"|miopen|rocblas|rccl|therock|opencl|cuda|nvidia|gfx\d|vega|navi ?\d|mi[1-3]\d\d|rx ?\d{3})",
    ))
});

#[derive(Default)]
pub struct Post {
    /// Authors are numbered, so that no name is kept.
    authors: FxHashMap<String, usize>,
    /// The first line that shows that someone is reporting a problem.
    ticket: Option<Event>,
    /// The first sentence that tells of trouble and has no `I` or `we`, as a manual's may too.
    account: Option<Event>,
    /// The first sentence of any other kind.
    sentence: Option<Event>,
    about_gpus: Option<Event>,
}

impl Post {
    pub fn opening(&mut self, line: &str) -> Option<Event> {
        let head = HEAD.captures(line.as_bytes())?;
        let next = self.authors.len() + 1;
        let author = [1, 2, 3, 4].map(|at| group(&head, at)).concat();
        let number = self.authors.entry(author).or_insert(next);
        Some(Event::new(EventKind::Post, format!("author {number}"), Basis::Printed))
    }

    pub fn note_gpu_words(&mut self, line: &str, number: u32) {
        if self.about_gpus.is_none() && GPU_WORDS.is_match(line.as_bytes()) {
            self.about_gpus = Some(sign(EventKind::AboutGpus, "yes", line, number));
        }
    }

    /// Takes each line that is no dump's, and returns whether it is prose.
    pub fn read(&mut self, line: &str, number: u32, setting: Setting) -> bool {
        let event = |kind, value| sign(kind, value, line, number);
        self.note_gpu_words(line, number);
        let voice = if setting.is_title { Some(Voice::Trouble) } else { prose::voice(line) };
        if FORM.is_match(line.as_bytes()) {
            self.ticket.take_if(|known| known.value != "form");
            self.ticket.get_or_insert_with(|| event(EventKind::Ticket, "form"));
        } else if voice == Some(Voice::Personal) || !self.authors.is_empty() {
            self.ticket.get_or_insert_with(|| event(EventKind::Ticket, "prose"));
        } else if voice == Some(Voice::Trouble) {
            self.account.get_or_insert_with(|| event(EventKind::Ticket, "prose"));
        } else if voice.is_some() {
            self.sentence.get_or_insert_with(|| event(EventKind::Ticket, "prose"));
        }
        voice.is_some()
    }

    /// The sign that the text is about GPUs, and the sign that it is a ticket. `has_output` says
    /// that it holds a dump or a failure. Words about a GPU with no output can only be a person's.
    pub fn finish(self, has_output: bool) -> (Option<Event>, Option<Event>) {
        let is_only_talk = !has_output && self.about_gpus.is_some();
        let account = self.account.filter(|_| has_output || is_only_talk);
        (self.about_gpus, self.ticket.or(account).or(self.sentence.filter(|_| is_only_talk)))
    }
}

fn sign(kind: EventKind, value: &str, line: &str, number: u32) -> Event {
    Event {
        line: number,
        last_line: number,
        text: line[..line.floor_char_boundary(200)].to_owned(),
        ..Event::new(kind, value, Basis::Stated)
    }
}
