//! From paths to one host's text at a time, with its name and time.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Continue};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use rayon::prelude::*;

use super::exports::Manifests;
use super::naming::{self, Naming};
use super::sighted::{Share, Sighted};
use crate::backup::{HostNotes, Record};
use crate::grammar::ReadOptions;
use crate::input::{self, Item, LargeText, Origin, Problem};
use crate::read::Contents;
use crate::record::LimitExceeded;
use crate::transcript::{self, Extract, LineMap, Owner, Piece, Section, Transcript};

pub const NO_DUMP: &str = "no rocminfo, clinfo or HIP banner output in it";

/// More than a sweep script prints around a dump.
const SHORT_BYTES: usize = 4096;

/// A batch is one transaction: large enough to spread its cost, small enough to stay in memory.
const BATCH_TEXTS: usize = 256;
const BATCH_BYTES: usize = 8 << 20;

/// One host's text: a file byte for byte, or that host's own lines of a sweep.
pub struct HostText<'a> {
    /// One, unless an export lists the text several times.
    pub sightings: Vec<Sighted>,
    pub bytes: &'a [u8],
    pub expects_dump: bool,
    /// A file so short that it may be all that a crashed or hung run left.
    pub is_short: bool,
    /// `bytes` decoded and indexed, if the search for host labels has done that already.
    transcript: Option<&'a Transcript<'a>>,
}

impl HostText<'_> {
    pub fn read(&self, keep_lines: bool) -> Result<Contents, LimitExceeded> {
        let options = ReadOptions { keep_lines, expects_dump: self.expects_dump };
        match self.transcript {
            Some(text) => Contents::read(text, options),
            None => Contents::read(&Transcript::new(&transcript::decode(self.bytes)), options),
        }
    }
}

pub enum Outcome<T> {
    Entry(T),
    Problem(Problem),
}

/// Takes a batch, and how many of the [`input::total_bytes`] are done with it.
type Deliver<'a, T> = &'a mut dyn FnMut(Vec<Outcome<T>>, u64) -> ControlFlow<()>;

/// Is offered the input if that is one short text, and returns whether it has dealt with it.
pub type TakeItem<'a> = &'a (dyn Fn(&Item) -> bool + Sync);

/// Reads the paths, calls `prepare` on each text in parallel, and gives the results to `deliver`
/// in batches, in input order. `prepare` returns `None` for a text that holds nothing of use.
pub fn gather<T: Send>(
    paths: &[PathBuf],
    database: Option<&Path>,
    naming: &Naming,
    takes_only_item: Option<TakeItem>,
    prepare: impl Fn(HostText) -> Result<Option<T>> + Sync,
    deliver: Deliver<T>,
) {
    let gatherer = Gatherer { naming, now: Timestamp::now(), prepare };
    let (mut manifests, mut batch) = (Manifests::default(), Batch::default());
    let (bytes_read, mut count) = (Cell::new(0), 0);
    let flow = input::read(paths, database, &bytes_read, &mut |item| {
        let mut flow = Continue(());
        count += 1;
        manifests.admit(item, naming, &mut |item, records| {
            if flow.is_continue() {
                let run = &mut |full| gatherer.run(full, deliver);
                flow = batch.push(item, records, bytes_read.get(), run);
            }
        });
        flow
    });
    if let ([(item, _)], Some(take)) = (&batch.items[..], takes_only_item)
        && count == 1
        && take(item)
    {
        return;
    }
    if flow.is_continue() && gatherer.run(batch, deliver).is_continue() {
        let _ =
            deliver(manifests.into_problems().map(Outcome::Problem).collect(), bytes_read.get());
    }
}

#[derive(Default)]
struct Batch {
    items: Vec<(Item, Vec<Record>)>,
    text_bytes: usize,
    /// The stretch of the input that the items came from.
    progress: Range<u64>,
}

impl Batch {
    /// Hands each full batch to `run`. A large text makes one of its own, before more is read.
    fn push(
        &mut self,
        item: Item,
        records: Vec<Record>,
        bytes_read: u64,
        run: &mut dyn FnMut(Self) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // Each sighting of an exported text is work for the writer.
        let size = match &item {
            Item::Text(_, bytes) => bytes.len().saturating_mul(records.len().max(1)),
            Item::Large(_, text) => text.size as usize,
            Item::Problem(_) => 0,
        };
        if self.items.len() >= BATCH_TEXTS || size > BATCH_BYTES - self.text_bytes {
            run(self.take())?;
        }
        self.items.push((item, records));
        self.text_bytes += size;
        self.progress.end = bytes_read;
        if self.text_bytes > BATCH_BYTES { run(self.take()) } else { Continue(()) }
    }

    fn take(&mut self) -> Self {
        let progress = self.progress.end..self.progress.end;
        std::mem::replace(self, Self { progress, ..Self::default() })
    }
}

struct Gatherer<'a, F> {
    naming: &'a Naming,
    now: Timestamp,
    prepare: F,
}

/// Takes some of one text's outcomes, and the share of that text that is done with them.
type DeliverSome<'a, T> = &'a mut dyn FnMut(Vec<Outcome<T>>, f64) -> ControlFlow<()>;

impl<T: Send, F: Fn(HostText) -> Result<Option<T>> + Sync> Gatherer<'_, F> {
    /// Several texts are spread over the threads. A single one may be a large sweep, whose hosts
    /// are spread and delivered a batch at a time.
    fn run(&self, batch: Batch, deliver: Deliver<T>) -> ControlFlow<()> {
        let Batch { mut items, progress: Range { start, end }, .. } = batch;
        if items.len() <= 1 {
            let Some((item, records)) = items.pop() else { return Continue(()) };
            let length = end.saturating_sub(start) as f64;
            return self.item(item, records, &mut |outcomes, share| {
                deliver(outcomes, start + (length * share) as u64)
            });
        }
        let outcomes = items.into_par_iter().flat_map_iter(|(item, records)| {
            let mut all = Vec::new();
            let _ = self.item(item, records, &mut |outcomes, _| {
                all.extend(outcomes);
                Continue(())
            });
            all
        });
        deliver(outcomes.collect(), end)
    }

    fn item(&self, item: Item, records: Vec<Record>, deliver: DeliverSome<T>) -> ControlFlow<()> {
        let outcomes = match item {
            Item::Problem(problem) => vec![Outcome::Problem(problem)],
            Item::Large(origin, text) => return self.large(origin, text, deliver),
            Item::Text(origin, bytes) if !records.is_empty() => {
                vec![self.exported(&origin, &bytes, records)]
            }
            Item::Text(origin, bytes) => {
                let text = transcript::decode(&bytes);
                let text = Transcript::new(&text);
                match transcript::split(&text) {
                    Ok(Some(sections)) => {
                        let whole = |_: &[Section]| std::iter::once(Piece::whole(text.whole()));
                        return self.sweep(&origin, &sections, whole, deliver);
                    }
                    Ok(None) => vec![self.whole(&origin, &bytes, &text)],
                    Err(limit) => vec![Outcome::Problem(Problem::refused(&origin.source, limit))],
                }
            }
        };
        deliver(outcomes, 1.0)
    }

    /// A sweep is read a piece at a time. Any other text is one host's, and is read whole.
    fn large(&self, origin: Origin, text: LargeText, deliver: DeliverSome<T>) -> ControlFlow<()> {
        let all = || text.pieces(|_| true);
        let has_labels = all().any(|piece| transcript::may_have_labels(&piece.text));
        match has_labels.then(|| transcript::split_pieces(all)) {
            Some(Ok(Some(sections))) => {
                let pieces = |chunk| {
                    let chunk: &[Section] = chunk;
                    text.pieces(move |lines| chunk.iter().any(|it| it.has_any_of(lines)))
                };
                self.sweep(&origin, &sections, pieces, deliver)
            }
            _ => self.item(Item::Large(origin, text).unpacked(), Vec::new(), deliver),
        }
    }

    fn exported(&self, origin: &Origin, bytes: &[u8], records: Vec<Record>) -> Outcome<T> {
        let expects_dump = records.iter().any(|record| !record.is_log);
        let sightings = records.into_iter().map(Sighted::from).collect();
        let text = HostText { sightings, bytes, expects_dump, is_short: false, transcript: None };
        self.outcome(origin, text).unwrap_or_else(|| no_dump(origin, bytes.is_empty()))
    }

    fn whole(&self, origin: &Origin, bytes: &[u8], text: &Transcript) -> Outcome<T> {
        let sightings = vec![self.sighted(origin, &Owner::Unlabelled, None)];
        let is_short = bytes.len() <= SHORT_BYTES && !origin.is_misnamed;
        let text =
            HostText { sightings, bytes, expects_dump: false, is_short, transcript: Some(text) };
        self.outcome(origin, text).unwrap_or_else(|| no_dump(origin, bytes.is_empty()))
    }

    /// `pieces` gives the parts of the text that hold some sections' lines.
    fn sweep<'a, 'p, I: Iterator<Item = Piece<'p>>>(
        &self,
        origin: &Origin,
        sections: &'a [Section],
        pieces: impl Fn(&'a [Section]) -> I,
        deliver: DeliverSome<T>,
    ) -> ControlFlow<()> {
        if self.naming.host.is_some() && labelled_hosts(sections) > 1 {
            let reason = "it labels several hosts, so --host cannot name it; leave --host out";
            return deliver(vec![Outcome::Problem(Problem::refused(&origin.source, reason))], 1.0);
        }
        let outcome = |(section, own): (&Section, Extract)| {
            let sightings = vec![self.sighted(origin, &section.owner, Some(own.lines))];
            let (bytes, expects_dump) = (own.text.as_bytes(), section.expects_dump);
            self.outcome(
                origin,
                HostText { sightings, bytes, expects_dump, is_short: false, transcript: None },
            )
        };
        let (mut done, mut has_delivered) = (0, false);
        for chunk in sections.chunks(BATCH_TEXTS / 2) {
            let mut texts: Vec<_> = chunk.iter().map(|_| Extract::default()).collect();
            for piece in pieces(chunk) {
                chunk.par_iter().zip(&mut texts).for_each(|(it, own)| it.extract(&piece, own));
            }
            let outcomes: Vec<_> = chunk.par_iter().zip(texts).filter_map(outcome).collect();
            done += chunk.len();
            has_delivered |= !outcomes.is_empty();
            deliver(outcomes, done as f64 / sections.len() as f64)?;
        }
        if has_delivered { Continue(()) } else { deliver(vec![no_dump(origin, false)], 1.0) }
    }

    fn sighted(&self, origin: &Origin, owner: &Owner, lines: Option<LineMap>) -> Sighted {
        let (hosts, host_rule) = self.naming.hosts(origin, owner);
        let (at, time_rule) = self.naming.time(origin, self.naming.now.unwrap_or(self.now));
        let (source, modified) = (origin.source.clone(), origin.modified.unwrap_or(self.now));
        let folder = naming::folder(origin, host_rule);
        Sighted {
            source,
            hosts,
            host_rule,
            at,
            time_rule,
            modified,
            folder,
            lines,
            root: origin.root.clone(),
            share: if matches!(owner, Owner::Unlabelled) { Share::Unknown } else { Share::Whole },
            // An archive's member has its own file name below the root, and a mail's part does not.
            is_part_of_mail: origin.source.contains("!/")
                && origin.below.last().is_some_and(|name| !origin.source.ends_with(name)),
            is_named_as_log: naming::is_log_name(origin),
            notes: HostNotes::default(),
        }
    }

    fn outcome(&self, origin: &Origin, text: HostText) -> Option<Outcome<T>> {
        match (self.prepare)(text) {
            Ok(prepared) => prepared.map(Outcome::Entry),
            Err(error) => Some(Outcome::Problem(Problem::refused(&origin.source, error))),
        }
    }
}

pub fn why_skipped(is_empty: bool) -> &'static str {
    if is_empty { "empty" } else { NO_DUMP }
}

fn no_dump<T>(origin: &Origin, is_empty: bool) -> Outcome<T> {
    Outcome::Problem(if origin.is_misnamed && !is_empty {
        Problem::refused(&origin.source, input::MISNAMED)
    } else {
        Problem::skipped(&origin.source, why_skipped(is_empty))
    })
}

fn labelled_hosts(sections: &[Section]) -> usize {
    sections
        .iter()
        .map(|section| if let Owner::Hosts(hosts) = &section.owner { hosts.len() } else { 0 })
        .sum()
}
