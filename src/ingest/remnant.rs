//! Tells a run that left no dump from a file that was never meant to hold one.
//!
//! When `2026-03-02/n1.txt` is empty or holds only the date, yesterday's `n1.txt` must not pass for
//! today's. So a short file is a failed run if the host has a dump from a file of that name,
//! whichever of the two was ingested first.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::prepare::{Body, Parsed, Prepared};
use super::sighted::{HostRule, Sighted, TimeRule};
use crate::input::STDIN;
use crate::record::{DiagnosticCode, Status};
use crate::replay::{Series, texts};
use crate::store::{BlankFile, HostId, Packed, Sighting, Store};

/// Reads a short text as a failed run of the host, if it is one.
pub fn read_as_failure(store: &Store, host: (HostId, &str), text: &mut Prepared) -> Result<()> {
    let (Some(bytes), [(sighted, _)], Body::Parsed(parsed)) =
        (&text.remnant, &text.sightings[..], &mut text.body)
    else {
        return Ok(());
    };
    // Stdin has no file name to tell a log from a dump, so it counts only if it shows a crash.
    let is_log = sighted.source == STDIN && !shows_crash(bytes)?;
    if !is_log && !parsed.contents.is_ticket && has_dump_from(store, host, &sighted.source)? {
        parsed.contents = Arc::new(texts::read(bytes, false, false)?);
    }
    Ok(())
}

fn shows_crash(bytes: &[u8]) -> Result<bool> {
    let failure = texts::read(bytes, false, false)?;
    let mut diagnostics = failure.dumps.iter().flat_map(|dump| &dump.diagnostics);
    Ok(diagnostics
        .any(|found| matches!(found.code, DiagnosticCode::Crashed | DiagnosticCode::Interrupted)))
}

/// What to remember of a short file that says nothing so far. It may be anyone's private note, so
/// its text is kept only if it tells of a crash.
pub fn as_blank_file(text: &Prepared) -> Result<Option<BlankFile>> {
    let (Some(bytes), [(sighted, _)]) = (&text.remnant, &text.sightings[..]) else {
        return Ok(None);
    };
    let Sighted { source, at, modified, host_rule, .. } = sighted.clone();
    let may_be_run =
        source != STDIN && !sighted.is_named_as_log && host_rule != Some(HostRule::Bundle);
    let Some(host) = sighted.hosts.first().filter(|_| may_be_run).cloned() else { return Ok(None) };
    let text = if shows_crash(bytes)? { bytes.clone() } else { Vec::new() };
    Ok(Some(BlankFile { host, at, source, modified, text }))
}

/// Takes out the remembered files that have turned out to be failed runs.
pub fn take_failed_runs(store: &Store) -> Result<Vec<Prepared>> {
    let mut runs = Vec::new();
    for file in store.blank_files()? {
        if !has_dump_from(store, (store.host(&file.host)?, &file.host), &file.source)? {
            continue;
        }
        store.delete_blank_file(&file)?;
        let BlankFile { host, at, source, modified, text } = file;
        let sighted = Sighted::new(source, vec![host], (at, TimeRule::Path), modified);
        let contents = Arc::new(texts::read(&text, false, false)?);
        runs.push(Prepared {
            sightings: vec![(sighted, None)],
            hash: blake3::hash(&text),
            body: Body::Parsed(Parsed { text: Packed::new(&text)?, contents }),
            remnant: None,
        });
    }
    Ok(runs)
}

/// Whether one of the host's dumps came from a file of this name, dates aside.
fn has_dump_from(store: &Store, (host, name): (HostId, &str), source: &str) -> Result<bool> {
    let file = Series::of(source, name).file;
    let any_fits = |sightings: Vec<Sighting>| {
        for sighting in sightings {
            if (source == STDIN || Series::of(&sighting.source, name).file == file)
                && store.dumps(sighting.original)?.iter().any(|dump| dump.status != Status::Failed)
            {
                return anyhow::Ok(true);
            }
        }
        Ok(false)
    };
    // It is nearly always one of those in use, and then the history need not be read.
    let in_use = store.in_use(host)?.into_iter().map(|key| store.sighting(host, key));
    Ok(any_fits(in_use.collect::<Result<_>>()?)?
        || any_fits(store.sightings(host, Timestamp::MIN)?)?)
}
