//! Hosts that show the same cards, as a machine does under its old and its new name.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::fleet::cards::{has_same_cards, uuids};
use crate::machine::Machine;
use crate::record::{group_by, hostlist};

/// A UUID that more hosts have is a driver's placeholder, or comes from a cloned image.
const MOST_NAMES: usize = 3;

/// Another host that has most of a host's cards.
pub struct Duplicate<'a> {
    pub machine: &'a Machine,
    pub first_seen: Option<Timestamp>,
}

/// The hosts of each UUID that a few hosts have.
pub struct DuplicateHosts<'a>(FxHashMap<&'a str, Vec<&'a Machine>>);

impl<'a> DuplicateHosts<'a> {
    /// Finds none among three or fewer machines from files, which are probably one host before and
    /// after a change.
    pub fn among(machines: &[&'a Machine], is_stored: bool) -> Self {
        let mut hosts: FxHashMap<&str, Vec<&Machine>> = FxHashMap::default();
        let mut first = FxHashMap::default();
        for machine in machines.iter().filter(|_| is_stored || machines.len() > MOST_NAMES) {
            for uuid in uuids(machine) {
                if let Some(other) = first.insert(uuid, *machine) {
                    hosts.entry(uuid).or_insert_with(|| vec![other]).push(machine);
                }
            }
        }
        hosts.retain(|_, hosts| hosts.len() <= MOST_NAMES);
        Self(hosts)
    }

    pub fn of(
        &self,
        machine: &Machine,
        first_seen: &FxHashMap<&str, Timestamp>,
    ) -> Vec<Duplicate<'a>> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let sharing = uuids(machine).into_iter().filter_map(|uuid| self.0.get(uuid)).flatten();
        let others = sharing.filter(|other| other.host != machine.host);
        let mut others: Vec<_> = group_by(others, |other| &other.host);
        others.retain(|other| has_same_cards(machine, other[0]));
        others.sort_by(|a, b| hostlist::natural(&a[0].host, &b[0].host));
        let duplicate = |machine: &'a Machine| Duplicate {
            machine,
            first_seen: first_seen.get(&*machine.host).copied(),
        };
        others.iter().map(|other| duplicate(other[0])).collect()
    }
}
