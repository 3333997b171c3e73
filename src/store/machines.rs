//! Each host's machine as it is, and the transitions by which it became so.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::types::Value as Sql;
use rusqlite::{OptionalExtension, Row, params_from_iter};

use super::{
    ConfigurationRows, HostId, SightingKey, Store, corrupt, json_column, optional_time_column,
    time_column,
};
use crate::fleet::history::{ChangeSet, Transition};
use crate::machine::{Configuration, Machine, OwnValues};
use crate::record::hostlist;

/// The columns that hold a machine, in the tables `machine` and `transition` alike.
macro_rules! state {
    () => {
        "configuration, last_seen, last_good, is_ticket, title, events, own"
    };
}
const STATE_COLUMNS: usize = 7;

impl Store {
    /// `sightings` are those that it rests on.
    pub fn put_machine(
        &self,
        host: HostId,
        machine: &Machine,
        sightings: &[SightingKey],
        rows: &mut ConfigurationRows,
    ) -> Result<()> {
        let mut insert = self.connection.prepare_cached(concat!(
            "INSERT OR REPLACE INTO machine (",
            state!(),
            ", host, sightings) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        let others = [host.0.into(), serde_json::to_string(sightings)?.into()];
        insert.execute(params_from_iter(self.state(machine, rows)?.into_iter().chain(others)))?;
        Ok(())
    }

    /// Replaces the host's transitions within a stretch of time.
    pub fn put_transitions(
        &self,
        host: HostId,
        times: RangeInclusive<Timestamp>,
        transitions: &[Transition],
        rows: &mut ConfigurationRows,
    ) -> Result<()> {
        self.connection
            .prepare_cached("DELETE FROM transition WHERE host = ? AND at BETWEEN ? AND ?")?
            .execute([host.0, times.start().as_second(), times.end().as_second()])?;
        let mut insert = self.connection.prepare_cached(concat!(
            "INSERT INTO transition (",
            state!(),
            ", host, at, changes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        ))?;
        for Transition { at, before, changes } in transitions {
            let state = match before {
                Some(before) => self.state(before, rows)?,
                None => [const { Sql::Null }; STATE_COLUMNS],
            };
            let others =
                [host.0.into(), at.as_second().into(), serde_json::to_string(changes)?.into()];
            insert.execute(params_from_iter(state.into_iter().chain(others)))?;
        }
        Ok(())
    }

    fn state(
        &self,
        machine: &Machine,
        rows: &mut ConfigurationRows,
    ) -> Result<[Sql; STATE_COLUMNS]> {
        Ok([
            self.configuration_row(&machine.configuration, rows)?.into(),
            machine.last_seen.as_second().into(),
            machine.last_good.map(Timestamp::as_second).into(),
            machine.is_ticket.into(),
            machine.title.clone().into(),
            serde_json::to_string(machine.events())?.into(),
            serde_json::to_string(machine.own.all())?.into(),
        ])
    }

    /// The sightings that the host's machine rests on. A new host has none.
    pub fn in_use(&self, host: HostId) -> Result<Vec<SightingKey>> {
        let mut select =
            self.connection.prepare_cached("SELECT sightings FROM machine WHERE host = ?")?;
        Ok(select.query_row([host.0], |row| json_column(row, 0)).optional()?.unwrap_or_default())
    }

    /// The host's machine, retired or not.
    pub fn machine(&self, host: HostId, rows: &mut ConfigurationRows) -> Result<Machine> {
        let mut select = self.connection.prepare_cached(concat!(
            "SELECT ",
            state!(),
            ", name FROM machine JOIN host ON host.id = machine.host WHERE host = ?"
        ))?;
        let mut found = select.query([host.0])?;
        let row = found.next()?.ok_or_else(|| corrupt("a host has no machine"))?;
        let configuration = self.configuration(row.get(0)?, rows)?;
        let machine = read_machine(row, row.get(STATE_COLUMNS)?, configuration)?;
        Ok(Machine { tags: self.tags(host)?, ..machine })
    }

    /// The machines that are not retired and are wanted by their name and configuration, in
    /// natural order.
    pub fn machines(
        &self,
        mut is_wanted: impl FnMut(&str, &Arc<Configuration>) -> bool,
    ) -> Result<Vec<Machine>> {
        let (mut rows, mut machines) = (ConfigurationRows::default(), Vec::new());
        let mut select = self.connection.prepare(concat!(
            "SELECT ",
            state!(),
            ", name, host, EXISTS (SELECT 1 FROM tag WHERE tag.host = host.id)
             FROM machine JOIN host ON host.id = machine.host
             WHERE retired_after IS NULL OR last_good > retired_after"
        ))?;
        let mut found = select.query([])?;
        while let Some(row) = found.next()? {
            let configuration = self.configuration(row.get(0)?, &mut rows)?;
            let name = row.get_ref(STATE_COLUMNS)?.as_str().map_err(corrupt)?;
            if is_wanted(name, &configuration) {
                let mut machine = read_machine(row, name.to_owned(), configuration)?;
                if row.get(STATE_COLUMNS + 2)? {
                    machine.tags = self.tags(HostId(row.get(STATE_COLUMNS + 1)?))?;
                }
                machines.push(machine);
            }
        }
        machines.sort_by(|a, b| hostlist::natural(&a.host, &b.host));
        Ok(machines)
    }

    /// The transitions of the named host, oldest first. A first sighting's changes are left out.
    pub fn transitions(&self, name: &str, rows: &mut ConfigurationRows) -> Result<Vec<Transition>> {
        let mut select = self.connection.prepare_cached(concat!(
            "SELECT ",
            state!(),
            ", at, changes FROM transition
             WHERE host = (SELECT id FROM host WHERE name = ?) ORDER BY at"
        ))?;
        let (mut found, mut transitions) = (select.query([name])?, Vec::new());
        while let Some(row) = found.next()? {
            let at = time_column(row, STATE_COLUMNS)?;
            transitions.push(match row.get(0)? {
                None => Transition { at, before: None, changes: Vec::new() },
                Some(id) => Transition {
                    at,
                    before: Some(read_machine(row, name.into(), self.configuration(id, rows)?)?),
                    changes: json_column(row, STATE_COLUMNS + 1)?,
                },
            });
        }
        Ok(transitions)
    }

    /// In order.
    pub fn transition_times(&self, host: HostId) -> Result<Vec<Timestamp>> {
        let mut select = self
            .connection
            .prepare_cached("SELECT at FROM transition WHERE host = ? ORDER BY at")?;
        Ok(select.query_map([host.0], |row| time_column(row, 0))?.collect::<Result<_, _>>()?)
    }

    /// What changed on the named host within a stretch of time, oldest first.
    pub fn changes(&self, name: &str, times: &RangeInclusive<Timestamp>) -> Result<Vec<ChangeSet>> {
        let mut select = self.connection.prepare_cached(
            "SELECT at, configuration IS NULL, changes FROM transition
             WHERE host = (SELECT id FROM host WHERE name = ?)
             AND at BETWEEN ? AND ? AND changes <> '[]' ORDER BY at",
        )?;
        let values = (name, times.start().as_second(), times.end().as_second());
        let changes = select.query_map(values, |row| {
            Ok(ChangeSet {
                host: name.to_owned(),
                at: time_column(row, 0)?,
                first: row.get(1)?,
                changes: json_column(row, 2)?,
            })
        })?;
        Ok(changes.collect::<Result<_, _>>()?)
    }

    /// The hosts, retired or not, whose own values hold this text or once did, in any case.
    pub fn hosts_that_have_had(&self, text: &str) -> Result<Vec<HostId>> {
        let mut select = self.connection.prepare(
            "SELECT host FROM machine WHERE own LIKE ?1
             UNION SELECT host FROM transition WHERE own LIKE ?1",
        )?;
        let hosts = select.query_map([format!("%{text}%")], |row| row.get(0).map(HostId))?;
        Ok(hosts.collect::<Result<_, _>>()?)
    }
}

/// From a row that begins with the state's columns. It has no tags.
fn read_machine(row: &Row, host: String, configuration: Arc<Configuration>) -> Result<Machine> {
    let own: Vec<Vec<_>> = json_column(row, 6)?;
    let slots = configuration.components.iter().map(|description| description.own.len());
    if !own.iter().map(Vec::len).eq(slots) {
        return Err(corrupt("a machine does not fit its configuration").into());
    }
    Ok(Machine {
        host,
        last_seen: time_column(row, 1)?,
        last_good: optional_time_column(row, 2)?,
        is_ticket: row.get(3)?,
        title: row.get(4)?,
        tags: Default::default(),
        configuration,
        own: OwnValues::new(own.into_iter().map(without_spare_room).collect())
            .with_events(json_column(row, 5)?),
    })
}

/// These lists are much of a fleet's memory. `shrink_to_fit` would free none of it, since the
/// allocator leaves a block in place while half of it is in use.
fn without_spare_room<T>(mut list: Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(list.len());
    exact.append(&mut list);
    exact
}
