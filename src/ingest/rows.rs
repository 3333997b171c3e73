//! From a prepared text to its rows in the database.

use anyhow::Result;

use super::prepare::{Body, Prepared};
use super::sighted::{Share, Sighted};
use crate::machine::DumpSummary;
use crate::read::name_in_thread;
use crate::replay::Backlog;
use crate::store::{HostId, OriginalId, Packed, Sighting, Store};

/// A text as the database has it.
pub struct Stored {
    pub id: OriginalId,
    pub is_new: bool,
    pub dumps: Vec<DumpSummary>,
}

/// Adds the text, or puts it in place of a stored copy that is damaged.
pub fn store_text(
    store: &Store,
    text: &Prepared,
    id: Option<OriginalId>,
    mut dumps: Vec<DumpSummary>,
    backlog: &mut Backlog,
) -> Result<Stored> {
    let is_damaged = id.map(|id| store.original(id)).transpose()?.is_some_and(|stored| {
        let is_same = matches!(&text.body, Body::Parsed(parsed) if parsed.text == stored);
        !is_same && stored.unpack().is_none()
    });
    if let (Some(id), Body::Known(_), false) = (id, &text.body, is_damaged) {
        return Ok(Stored { id, is_new: false, dumps });
    }
    let parsed = text.parsed()?;
    let is_new = id.is_none();
    let id = id.map_or_else(|| store.add_original(&text.hash, &parsed.text), Ok)?;
    if is_damaged {
        dumps = parsed.contents.summaries();
        for name in store.repair_original(id, &parsed.text)? {
            backlog.touch_all(store.host(&name)?, &name);
        }
    }
    // Reading a file again must not write to the database.
    if is_new || store.dumps(id)? != dumps {
        store.put_dumps(id, &dumps)?;
    }
    // Texts are shared between hosts. Do not cache a dump-less parse of an existing text: another
    // host may need it parsed as a failed run.
    if is_new || !dumps.is_empty() {
        backlog.texts.insert(id, parsed.contents);
    }
    Ok(Stored { id, is_new, dumps })
}

/// Each host of a text, and which machine it is if the text is a thread.
pub fn hosts_of(sighted: &Sighted, dumps: &[DumpSummary]) -> Vec<(String, Option<u32>)> {
    let machines = match (sighted.share, dumps.iter().map(|dump| dump.machine).max()) {
        (Share::Unknown, Some(last @ 1..)) => (0..=last).map(Some).collect(),
        (Share::Machine(machine), _) => vec![Some(machine)],
        _ => vec![None],
    };
    let name = |host: &String, machine: Option<u32>| match (sighted.share, machine) {
        (Share::Unknown, Some(machine)) => name_in_thread(host, machine),
        _ => host.clone(),
    };
    let of_host = |host| machines.iter().map(move |machine| (name(host, *machine), *machine));
    sighted.hosts.iter().flat_map(of_host).collect()
}

pub fn sighting(
    sighted: &Sighted,
    lines: &Option<Packed>,
    stored: &Stored,
    machine: Option<u32>,
) -> Sighting {
    Sighting {
        original: stored.id,
        at: sighted.at,
        modified: sighted.modified,
        source: sighted.source.clone(),
        lines: lines.clone(),
        is_log: stored.dumps.is_empty() || sighted.share == Share::Log,
        machine,
    }
}

/// Whether a text that the host has had before is to be recorded again. It is at any other time.
pub fn should_record_again(store: &Store, host: HostId, new: &Sighting) -> Result<bool> {
    let of_that_time = store.sightings_at(host, new.at)?;
    let Some(old) = of_that_time.iter().find(|old| old.original == new.original) else {
        return Ok(true);
    };
    // An empty log is the same text as an empty dump beside it, and the failed run matters more.
    if old.is_log != new.is_log {
        return Ok(old.is_log);
    }
    // A dated file that was written again puts its text after the others of that date.
    let is_damaged = old.lines.as_ref().is_some_and(|lines| lines.unpack().is_none());
    Ok(new.modified.as_microsecond() > old.modified.as_microsecond() || is_damaged)
}
