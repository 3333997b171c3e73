//! All that one text holds.

mod thread;

use crate::grammar::{self, ReadOptions};
use crate::machine::DumpSummary;
use crate::observe::observe;
use crate::record::{Dump, LimitExceeded, Observation, ObservationKind};
use crate::transcript::Transcript;

/// Markdown's fence and the headings of ROCm's issue form, which no sweep prints.
const TICKET_MARKS: [&str; 3] = ["```", "### Problem Description", "### ROCm Version"];

/// Line numbers are the text's own.
#[derive(Debug, Clone)]
pub struct Contents {
    pub dumps: Vec<Dump>,
    pub observations: Vec<Observation>,
    /// For each dump, the machine that it is of if the text is a thread, from 0.
    pub machines: Vec<u32>,
    /// A person wrote it up, so it does not come from a fleet.
    pub is_ticket: bool,
}

impl Contents {
    pub fn read(text: &Transcript, options: ReadOptions) -> Result<Self, LimitExceeded> {
        let (dumps, observations) = (grammar::read(text, options)?, observe(text));
        let has_mark = |mark: &&str| {
            memchr::memmem::find(text.distinct().as_bytes(), mark.as_bytes()).is_some()
        };
        Ok(Self {
            machines: thread::separate(&dumps, &observations),
            is_ticket: TICKET_MARKS.iter().any(has_mark)
                || observations.iter().any(|found| found.kind == ObservationKind::Post),
            dumps,
            observations,
        })
    }

    /// Whether it says nothing of any host.
    pub fn is_empty(&self) -> bool {
        self.dumps.is_empty()
            && self.observations.iter().all(|found| found.kind == ObservationKind::Post)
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
    pub fn observations_of(&self, machine: Option<u32>) -> impl Iterator<Item = &Observation> {
        self.observations.iter().filter(move |found| {
            self.machine_of(found).is_some_and(|own| machine.is_none_or(|it| it == own))
        })
    }

    /// The machine that an observation is about, if it is about any.
    pub fn machine_of(&self, observation: &Observation) -> Option<u32> {
        thread::machine_at(&self.dumps, &self.machines, &self.observations, observation.line)
    }
}

/// `t4821` for a thread's first machine, then `t4821/machine-2`.
pub fn name_in_thread(host: &str, machine: u32) -> String {
    if machine == 0 { host.to_owned() } else { format!("{host}/machine-{}", machine + 1) }
}
