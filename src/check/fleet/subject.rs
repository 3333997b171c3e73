//! What there is to know of the hosts that are to be checked.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::incident::Incident;
use crate::check::Absence;
use crate::fleet::history::Transition;
use crate::machine::Machine;
use crate::record::Event;

/// Hosts from the database, or from some files.
#[derive(Default)]
pub struct Fleet<'a> {
    /// The hosts to give a verdict on.
    pub subjects: Vec<HostToCheck<'a>>,
    /// Hosts that only serve as peers, so that a host's verdict is the same whichever hosts are
    /// asked about.
    pub others: &'a [Machine],
    pub first_seen: FxHashMap<&'a str, Timestamp>,
    /// Those that each host's own texts show, for every host and oldest first.
    pub incidents: &'a [Incident],
    /// The time as of which the hosts are given. It is `None` for files, whose times may mean
    /// nothing.
    pub now: Option<Timestamp>,
}

pub struct HostToCheck<'a> {
    pub machine: &'a Machine,
    pub past: &'a [Transition],
    pub absence: Option<Absence>,
    /// For each acceptance that the database has met, by its key, the host's newest sighting then.
    pub acceptances: &'a [(String, Timestamp)],
    /// The lines that the site file's messages match, each with the index of its message.
    pub site_lines: &'a [(usize, Event)],
}

impl<'a> HostToCheck<'a> {
    pub fn without_past(machine: &'a Machine) -> Self {
        Self { machine, past: &[], absence: None, acceptances: &[], site_lines: &[] }
    }
}
