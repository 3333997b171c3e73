//! All that one host's text holds.

use super::thread::Thread;
use crate::grammar::{self, ReadOptions};
use crate::machine::DumpSummary;
use crate::observe::observe;
use crate::record::{Dump, Event, EventKind, LimitExceeded};
use crate::transcript::Transcript;

/// Line numbers are the text's own.
#[derive(Debug, Clone)]
pub struct Contents {
    pub dumps: Vec<Dump>,
    pub events: Vec<Event>,
    /// For each dump, the machine that it is of if the text is a thread, from 0.
    pub machines: Vec<u32>,
    /// The same for each event. A reply whose author shows no dump is about no machine.
    pub event_machines: Vec<Option<u32>>,
    /// A person wrote it to report a problem, so it does not come from a fleet.
    pub is_ticket: bool,
    /// For [`Sources::naming_lines`](crate::machine::Sources). Empty unless lines are kept.
    pub naming_lines: Vec<String>,
}

impl Contents {
    pub fn read(text: &Transcript, options: ReadOptions) -> Result<Self, LimitExceeded> {
        let dumps = grammar::read(text, options)?;
        let events = observe(text, &dumps);
        let thread = Thread::new(&dumps, &events);
        let event_machines = events.iter().map(|event| thread.machine_of(event)).collect();
        let naming_lines =
            if options.keep_lines { naming_lines(text.distinct()) } else { Vec::new() };
        let mut contents = Self {
            machines: thread.machines,
            event_machines,
            is_ticket: false,
            dumps,
            events,
            naming_lines,
        };
        contents.is_ticket = contents.has(EventKind::Ticket) && contents.is_worth_an_answer();
        Ok(contents)
    }

    fn has(&self, kind: EventKind) -> bool {
        self.events.iter().any(|event| event.kind == kind)
    }

    /// Whether it has a dump, an issue form, a failure or anything about a GPU.
    pub fn is_worth_an_answer(&self) -> bool {
        let counts = |event: &Event| match event.kind {
            EventKind::AboutGpus => true,
            EventKind::Ticket => event.value == "form",
            kind => kind.symptom().is_some(),
        };
        !self.dumps.is_empty() || self.events.iter().any(counts)
    }

    /// Whether it says nothing of any host. A support bundle has hundreds of files that name a GPU
    /// or hold some program's error, and are no ticket.
    pub fn is_empty(&self) -> bool {
        use EventKind::*;
        let says_nothing = |event: &Event| match event.kind {
            Post | Ticket | Request | AboutGpus | Python | OsHint => true,
            UnknownDriverError | UnknownStatus => false,
            kind => kind.is_unknown(),
        };
        self.dumps.is_empty() && !self.is_ticket && self.events.iter().all(says_nothing)
    }

    pub fn summaries(&self) -> Vec<DumpSummary> {
        let summary = |(dump, machine): (_, &u32)| DumpSummary::of(dump, *machine);
        self.dumps.iter().zip(&self.machines).map(summary).collect()
    }

    /// Those of one machine of a thread, or with `None` all.
    pub fn dumps_of(&self, machine: Option<u32>) -> impl Iterator<Item = &Dump> {
        let dumps = self.dumps.iter().zip(&self.machines);
        dumps.filter(move |(_, own)| machine.is_none_or(|it| it == **own)).map(|(dump, _)| dump)
    }

    /// Those about one machine of a thread, or with `None` about any.
    pub fn events_of(&self, machine: Option<u32>) -> impl Iterator<Item = &Event> {
        let is_wanted =
            move |own: &Option<u32>| own.is_some() && (machine.is_none() || machine == *own);
        self.events
            .iter()
            .zip(&self.event_machines)
            .filter(move |(_, own)| is_wanted(own))
            .map(|it| it.0)
    }
}

/// The lines that have a prompt, a home folder, or the output of `uname -a` or `id`, each cut to the
/// part around that. A log may have millions, and the first few hundred have its names.
fn naming_lines(text: &str) -> Vec<String> {
    const MARKS: [&str; 7] = ["@", "/home/", "Users\\", "Users/", "Linux ", "uid=", "ostname"];
    const REACH: usize = 64;
    const MOST_OF_A_MARK: usize = 500;
    let around = |at: usize| {
        let before = &text[text.floor_char_boundary(at.saturating_sub(REACH))..at];
        let after = &text[at..text.floor_char_boundary(at + REACH)];
        let (before, after) = (before.rsplit('\n').next(), after.lines().next());
        format!("{}{}", before.unwrap_or_default(), after.unwrap_or_default())
    };
    let places = |mark| memchr::memmem::find_iter(text.as_bytes(), mark).take(MOST_OF_A_MARK);
    MARKS.into_iter().flat_map(places).map(around).collect()
}

/// `t4821` for a thread's first machine, then `t4821/machine-2`.
pub fn name_in_thread(host: &str, machine: u32) -> String {
    if machine == 0 { host.to_owned() } else { format!("{host}/machine-{}", machine + 1) }
}
