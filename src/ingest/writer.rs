//! Writes batches of prepared texts to the database, one transaction each.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::collisions::Collisions;
use super::gather::{NO_DUMP, why_skipped};
use super::prepare::{Body, Prepared};
use super::request::{Purpose, Request};
use super::sighted::{HostRule, Share, Sighted};
use super::tally::Tally;
use super::{naming, remnant};
use crate::backup::HostNotes;
use crate::input::Problem;
use crate::machine::DumpSummary;
use crate::read::name_in_thread;
use crate::replay::{Backlog, REVISION, own_dumps};
use crate::store::{HostId, OriginalId, Packed, Sighting, Store};

/// The name of a machine that arrives on standard input with no label.
pub const UNNAMED: &str = "stdin";

/// How many logs that waited for their hosts are written in one transaction.
const LOGS_AT_ONCE: usize = 256;

pub struct BatchWriter<'a> {
    request: &'a Request<'a>,
    pub tally: Tally,
    collisions: Collisions,
    /// Whether this run has added a sighting.
    has_added: bool,
    /// Logs of hosts that have no dump so far.
    waiting: Vec<Prepared>,
    /// The streams of several hosts that gave something to keep.
    used_streams: FxHashSet<String>,
    /// What exports say of their hosts. A former name takes effect only after the run, since
    /// another host of the export may have that name now.
    restored: FxHashMap<HostId, HostNotes>,
}

/// A text as the database has it.
struct Stored {
    id: OriginalId,
    is_new: bool,
    dumps: Vec<DumpSummary>,
}

impl<'a> BatchWriter<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            tally: Tally::default(),
            collisions: Collisions::default(),
            has_added: false,
            waiting: Vec::new(),
            used_streams: FxHashSet::default(),
            restored: FxHashMap::default(),
        }
    }

    /// The text with the names that it is to be kept under, unless it is refused.
    pub fn if_named(&mut self, mut text: Prepared) -> Option<Prepared> {
        let is_log = text.is_log();
        for (sighted, _) in &mut text.sightings {
            if let Err(reason) = self.name(sighted, is_log) {
                self.tally.problems.push(Problem::refused(&sighted.source, reason));
                return None;
            }
        }
        Some(text)
    }

    fn name(&mut self, sighted: &mut Sighted, is_log: bool) -> Result<(), String> {
        match (sighted.host_rule, self.request.purpose) {
            (None, Purpose::Answer) if sighted.hosts.is_empty() => {
                sighted.hosts.push(UNNAMED.to_owned());
            }
            (None, Purpose::Keep | Purpose::DryRun) if !is_log => {
                return Err("the text names no host; say which it is with --host NAME".to_owned());
            }
            _ => {}
        }
        for host in sighted.hosts.iter_mut().filter(|_| self.request.naming.drops_domains) {
            *host = self.collisions.shorten(host)?;
        }
        Ok(())
    }

    /// Without a store, there are only logs to write, and they wait.
    pub fn write(&mut self, store: Option<&Store>, texts: Vec<Prepared>) -> Result<()> {
        let (logs, texts): (Vec<_>, Vec<_>) = texts.into_iter().partition(Prepared::is_log);
        let Some(store) = store.filter(|_| !logs.is_empty() || !texts.is_empty()) else {
            self.waiting.extend(logs);
            return Ok(());
        };
        self.transaction(store, |writer, backlog| {
            texts.iter().try_for_each(|text| writer.keep(store, text, backlog))?;
            for mut log in logs {
                match writer.resolve_early(store, &mut log)? {
                    true => writer.keep(store, &log, backlog)?,
                    false => writer.waiting.push(log),
                }
            }
            Ok(())
        })?;
        // Freeing the dumps takes long enough to hold up the next batch.
        rayon::spawn(|| drop(texts));
        Ok(())
    }

    /// Whether a log can be written at once, since it is plain whose it is. A short text with no
    /// dump may be a failed run, which depends on dumps that can come later in the run.
    fn resolve_early(&self, store: &Store, log: &mut Prepared) -> Result<bool> {
        let [(sighted, _)] = &mut log.sightings[..] else { return Ok(false) };
        if sighted.hosts.is_empty() || log.remnant.is_some() && !sighted.is_named_as_log {
            return Ok(false);
        }
        let mut hosts = Vec::new();
        for name in &sighted.hosts {
            let likeliest = naming::owners_of_log(name, sighted).into_iter().take(2);
            let Some(host) = first_stored(store, likeliest, sighted)? else { return Ok(false) };
            hosts.push(host);
        }
        sighted.hosts = hosts;
        Ok(true)
    }

    /// Writes the logs whose hosts have turned up, and what exports say of hosts.
    pub fn finish(mut self, store: Option<&Store>) -> Result<Tally> {
        let (mut logs, mut blank_files) = (Vec::new(), Vec::new());
        for mut log in std::mem::take(&mut self.waiting) {
            if let Some(problem) = classify_short_text(store, &mut log)? {
                self.tally.problems.push(problem);
                blank_files.extend(remnant::as_blank_file(&log)?);
                continue;
            }
            let stands_alone = log.stands_alone() || self.request.purpose == Purpose::Answer;
            for (sighted, lines) in &mut log.sightings {
                sighted.hosts = hosts_of_log(store, sighted, stands_alone)?;
                let is_reported = sighted.hosts.is_empty()
                    && (lines.is_none() || self.used_streams.insert(sighted.source.clone()));
                if is_reported {
                    self.tally.problems.push(Problem::skipped(&sighted.source, NO_DUMP));
                }
            }
            log.sightings.retain(|(sighted, _)| !sighted.hosts.is_empty());
            logs.extend((!log.sightings.is_empty()).then_some(log));
        }
        let Some(store) = store else { return Ok(self.tally) };
        for logs in logs.chunks(LOGS_AT_ONCE) {
            self.transaction(store, |writer, backlog| {
                logs.iter().try_for_each(|log| writer.keep(store, log, backlog))
            })?;
        }
        if self.has_added || !self.restored.is_empty() || !blank_files.is_empty() {
            self.transaction(store, |writer, backlog| {
                blank_files.iter().try_for_each(|file| store.add_blank_file(file))?;
                let runs = remnant::take_failed_runs(store)?;
                runs.iter().try_for_each(|run| writer.keep(store, run, backlog))?;
                writer.restore(store)
            })?;
            store.write(|store| store.drop_unused_configurations())?;
        }
        store.read(|store| self.tally.discount_absent_tools(store))?;
        Ok(self.tally)
    }

    fn restore(&self, store: &Store) -> Result<()> {
        for (host, notes) in &self.restored {
            if notes.retired_after.is_some() || notes.retirement_changed.is_some() {
                let changed = notes.retirement_changed.unwrap_or_default();
                store.set_retired_after(*host, notes.retired_after, changed)?;
            }
            for (name, until) in &notes.former_names {
                store.add_former_name(*host, name, *until)?;
            }
        }
        Ok(())
    }

    /// Runs `work`, and brings the machines of the hosts that it touched up to date.
    fn transaction(
        &mut self,
        store: &Store,
        work: impl FnOnce(&mut Self, &mut Backlog) -> Result<()>,
    ) -> Result<()> {
        store.write(|store| {
            ensure!(
                store.revision()? == REVISION,
                "another version of gpudb rebuilt the database during this run; run it again"
            );
            let mut backlog = Backlog::default();
            work(self, &mut backlog)?;
            if self.request.purpose == Purpose::DryRun { Ok(()) } else { backlog.replay(store) }
        })
    }

    fn keep(&mut self, store: &Store, text: &Prepared, backlog: &mut Backlog) -> Result<()> {
        let id = store.find_original(&text.hash)?;
        let dumps = match (&text.body, id) {
            (Body::Known(_), Some(id)) => store.dumps(id)?,
            _ => text.parsed()?.contents.summaries(),
        };
        for (sighted, _) in &text.sightings {
            if let Err(reason) = self.collisions.admit(sighted, &dumps) {
                self.tally.problems.push(Problem::refused(&sighted.source, reason));
                return Ok(());
            }
        }
        let stored = store_text(store, text, id, dumps, backlog)?;
        for (sighted, lines) in &text.sightings {
            let hosts = hosts_of(sighted, &stored.dumps);
            for (name, machine) in &hosts {
                let sighting = sighting(sighted, lines, &stored, *machine);
                let name = name_now(store, name, sighted)?;
                self.add_sighting(store, &name, sighted, &sighting, &stored, backlog)?;
            }
            if lines.is_some() && !self.used_streams.contains(&sighted.source) {
                self.used_streams.insert(sighted.source.clone());
            }
            if self.request.purpose == Purpose::DryRun {
                let hosts = hosts.into_iter().map(|(name, _)| name).collect();
                self.tally.sightings.push(Sighted { hosts, ..sighted.clone() });
            }
        }
        Ok(())
    }

    fn add_sighting(
        &mut self,
        store: &Store,
        name: &str,
        sighted: &Sighted,
        sighting: &Sighting,
        stored: &Stored,
        backlog: &mut Backlog,
    ) -> Result<()> {
        let host = store.add_host(name)?;
        let notes = &sighted.notes;
        for (key, value) in &notes.tags {
            store.set_tag(
                host,
                key,
                value,
                notes.tags_changed.get(key).copied().unwrap_or_default(),
            )?;
        }
        for (key, value) in &self.request.tags {
            store.set_tag(host, key, value, Timestamp::now())?;
        }
        if notes.retired_after.or(notes.retirement_changed).is_some()
            || !notes.former_names.is_empty()
        {
            self.restored.insert(host, HostNotes { tags: BTreeMap::new(), ..notes.clone() });
        }
        let is_repeat = !stored.is_new && store.has_seen(host, stored.id)?;
        let dumps = own_dumps(sighting, &stored.dumps);
        self.tally.count(name, &Vec::from_iter(dumps.map(|(_, dump)| dump)), is_repeat);
        if !is_repeat || should_record_again(store, host, sighting)? {
            store.put_sighting((host, name), sighting)?;
            self.has_added = true;
            backlog.touch(host, name, sighting.at..=sighting.at);
        }
        Ok(())
    }
}

/// Whether a text that the host has had before is to be recorded again. It is at any other time.
fn should_record_again(store: &Store, host: HostId, new: &Sighting) -> Result<bool> {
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

/// The hosts that a text with no dump joins. If it `stands_alone`, its own name will do.
fn hosts_of_log(
    store: Option<&Store>,
    sighted: &Sighted,
    stands_alone: bool,
) -> Result<Vec<String>> {
    let Some(store) = store else { return Ok(Vec::new()) };
    let mut hosts = Vec::new();
    for name in &sighted.hosts {
        let found = first_stored(store, naming::owners_of_log(name, sighted), sighted)?;
        let alone = stands_alone.then(|| name.clone());
        hosts.extend(found.or(alone));
    }
    Ok(hosts)
}

/// The first of the names that is a stored host's.
fn first_stored(
    store: &Store,
    names: impl IntoIterator<Item = String>,
    sighted: &Sighted,
) -> Result<Option<String>> {
    for name in names {
        if store.find_host(&name_now(store, &name, sighted)?)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Makes a short text a failed run where it is one. Returns the problem with one that says nothing.
fn classify_short_text(store: Option<&Store>, text: &mut Prepared) -> Result<Option<Problem>> {
    let (Some(bytes), [(sighted, _)]) = (&text.remnant, &text.sightings[..]) else {
        return Ok(None);
    };
    let skipped = Problem::skipped(&sighted.source, why_skipped(bytes));
    let is_log = sighted.is_named_as_log;
    if let (Some(store), [name]) = (store, &sighted.hosts[..]) {
        let name = name_now(store, name, sighted)?;
        if let Some(host) = store.find_host(&name)? {
            remnant::read_as_failure(store, (host, &name), text)?;
        }
    }
    Ok((!is_log && text.parsed()?.contents.is_empty()).then_some(skipped))
}

/// Adds the text, or puts it in place of a stored copy that is damaged.
fn store_text(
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
fn hosts_of(sighted: &Sighted, dumps: &[DumpSummary]) -> Vec<(String, Option<u32>)> {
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

fn sighting(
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

/// The name that a text's host has today, after any `gpudb rename`.
fn name_now(store: &Store, name: &str, sighted: &Sighted) -> Result<String> {
    // If n1 was renamed to n9 and a new node then became n1, an export lists both under today's
    // names. So a name from a manifest is not looked up among the former names, if a host has it.
    let is_current =
        sighted.host_rule == Some(HostRule::Manifest) && store.find_host(name)?.is_some();
    let renamed = if is_current { None } else { store.renamed(name, sighted.at)? };
    Ok(renamed.unwrap_or_else(|| name.to_owned()))
}
