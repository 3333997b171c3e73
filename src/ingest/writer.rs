//! Writes batches of prepared texts to the database, one transaction each.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attachments::Attachments;
use super::collisions::Collisions;
use super::gather::NO_DUMP;
use super::owners::{classify_short_text, hosts_of_log, name_now, resolve_early};
use super::prepare::{Body, Prepared};
use super::remnant;
use super::request::{Purpose, Request};
use super::rows::{Stored, hosts_of, should_record_again, sighting, store_text};
use super::sighted::Sighted;
use super::tally::Tally;
use crate::backup::HostNotes;
use crate::input::Problem;
use crate::replay::{Backlog, REVISION, own_dumps};
use crate::store::{HostId, Sighting, Store};

/// The name of a machine that arrives on standard input with no label.
pub const UNNAMED: &str = "stdin";

/// How many logs that waited for their hosts are written in one transaction.
const LOGS_AT_ONCE: usize = 256;

pub struct BatchWriter<'a> {
    request: &'a Request<'a>,
    pub tally: Tally,
    collisions: Collisions,
    attachments: Attachments,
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

impl<'a> BatchWriter<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self {
            request,
            tally: Tally::default(),
            collisions: Collisions::default(),
            attachments: Attachments::default(),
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
        if let Err(error) = self.attachments.tell_apart(&mut text) {
            self.tally.problems.push(Problem::refused(&text.sightings[0].0.source, error));
            return None;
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
                match resolve_early(store, &mut log)? {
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
