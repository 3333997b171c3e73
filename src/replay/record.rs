//! Derives a host's incidents and its list of cards from its stored states.

use anyhow::Result;
use rayon::prelude::*;

use crate::check;
use crate::fleet::cards;
use crate::fleet::history::{self, Transition};
use crate::machine::Machine;
use crate::store::{HostId, Store};

/// Hosts that are judged together share the rules' work on their configuration.
const HOSTS_AT_ONCE: usize = 64;

pub struct HostHistory {
    pub host: HostId,
    pub machine: Machine,
    pub past: Vec<Transition>,
}

pub fn write_records(store: &Store, hosts: &[HostHistory]) -> Result<()> {
    let records = hosts.par_chunks(HOSTS_AT_ONCE).flat_map_iter(|hosts| {
        let incidents = check::own_incidents(hosts.iter().map(|it| (&it.machine, &it.past[..])));
        let cards = hosts.iter().map(|it| cards::stays(&history::states(&it.past, &it.machine)));
        incidents.into_iter().zip(cards)
    });
    for (HostHistory { host, .. }, (incidents, cards)) in
        hosts.iter().zip(records.collect::<Vec<_>>())
    {
        store.put_record(*host, &incidents, &cards)?;
    }
    Ok(())
}
