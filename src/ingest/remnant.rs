//! Tells a run that left no dump from a file that was never meant to hold one.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::prepare::{Body, Prepared};
use crate::input::STDIN;
use crate::record::{DiagnosticCode, Status};
use crate::replay::texts;
use crate::replay::time::without_dates;
use crate::store::{HostId, Store};

/// Reads a short text as a failed run, if it stands where the host's dump used to. When
/// `2026-03-02/n1.txt` holds only the date, yesterday's `n1.txt` must not pass for today's.
pub fn read_as_failure(store: &Store, host: HostId, text: &mut Prepared) -> Result<()> {
    let (Some(bytes), [(sighted, _)], Body::Parsed(parsed)) =
        (&text.remnant, &text.sightings[..], &mut text.body)
    else {
        return Ok(());
    };
    if parsed.contents.is_ticket || !had_dump_from(store, host, &sighted.source)? {
        return Ok(());
    }
    let failure = texts::read(bytes, false, false)?;
    let mut diagnostics = failure.dumps.iter().flat_map(|dump| &dump.diagnostics);
    // Stdin has no file name to tell a log from a dump, so count it as a failed run only if it
    // shows a crash.
    if sighted.source != STDIN || diagnostics.any(|it| it.code == DiagnosticCode::Crashed) {
        parsed.contents = Arc::new(failure);
    }
    Ok(())
}

/// Whether one of the host's current dumps came from a file of this name.
fn had_dump_from(store: &Store, host: HostId, source: &str) -> Result<bool> {
    let file_name =
        |source: &str| Path::new(&without_dates(source)).file_name().map(ToOwned::to_owned);
    for key in store.in_use(host)? {
        let sighting = store.sighting(host, key)?;
        if (source == STDIN || file_name(&sighting.source) == file_name(source))
            && store.dumps(sighting.original)?.iter().any(|dump| dump.status != Status::Failed)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
