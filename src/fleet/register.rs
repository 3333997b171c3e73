//! The asset register: one row for each board that the fleet has ever had.

use jiff::Timestamp;
use serde::Serialize;

use super::cards::{CardId, Stay};
use crate::machine::Machine;
use crate::record::group_by;

#[derive(Serialize)]
pub struct Board<'a> {
    /// With its address in the host that had it last.
    #[serde(flatten)]
    pub card: CardId,
    pub host: &'a str,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub present: bool,
    pub incidents: usize,
    /// Every host that has had it.
    #[serde(skip)]
    pub hosts: Vec<&'a str>,
}

/// One host's part of the register.
pub struct Holder<'a> {
    pub machine: &'a Machine,
    pub is_retired: bool,
    pub stays: Vec<Stay>,
    /// The card of each of its incidents.
    pub incidents: Vec<&'a CardId>,
}

pub fn register<'a>(holders: &[Holder<'a>]) -> Vec<Board<'a>> {
    let boards = holders.iter().flat_map(|holder| {
        let Machine { host, last_good, last_seen, .. } = holder.machine;
        holder.stays.iter().map(move |stay| Board {
            card: stay.card.clone(),
            host,
            first_seen: stay.first_seen,
            last_seen: stay.last_seen.or(*last_good).unwrap_or(*last_seen),
            present: stay.last_seen.is_none() && !holder.is_retired,
            incidents: holder.incidents.iter().filter(|card| stay.has(card)).count(),
            hosts: vec![host],
        })
    });
    // A card with neither a serial number nor a UUID cannot be followed out of its host.
    let identity = |(index, board): &(usize, Board)| {
        board.card.serial.clone().or_else(|| board.card.uuid.clone()).ok_or(*index)
    };
    let join = |stays: Vec<(usize, Board<'a>)>| {
        stays.into_iter().map(|(_, board)| board).reduce(|one, other| {
            let is_later = (other.last_seen, other.present) > (one.last_seen, one.present);
            let (first_seen, incidents) =
                (one.first_seen.min(other.first_seen), one.incidents + other.incidents);
            let hosts = [&one.hosts[..], &other.hosts].concat();
            Board { first_seen, incidents, hosts, ..if is_later { other } else { one } }
        })
    };
    group_by(boards.enumerate(), identity).into_iter().filter_map(join).collect()
}
