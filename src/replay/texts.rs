//! Stored texts, fetched from the database so that any thread can read them.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::grammar::ReadOptions;
use crate::input::Problem;
use crate::read::Contents;
use crate::record::LimitExceeded;
use crate::store::{OriginalId, Packed, Sighting, Store};
use crate::transcript::{self, Transcript};

const DAMAGED: &str = "its stored text is damaged";

#[derive(Default)]
pub struct Texts {
    parsed: FxHashMap<OriginalId, Arc<Contents>>,
    packed: FxHashMap<OriginalId, Packed>,
}

impl Texts {
    /// Takes a text that was parsed on its way in, so that it need not be fetched.
    pub fn insert(&mut self, id: OriginalId, contents: Arc<Contents>) {
        self.parsed.insert(id, contents);
    }

    pub fn fetch(&mut self, store: &Store, id: OriginalId) -> Result<()> {
        if !self.parsed.contains_key(&id) && !self.packed.contains_key(&id) {
            self.packed.insert(id, store.original(id)?);
        }
        Ok(())
    }

    pub fn drop_fetched(&mut self) {
        self.packed.clear();
    }

    pub fn fetched_count(&self) -> usize {
        self.packed.len()
    }

    /// `None` if the text is damaged, or was not fetched.
    pub fn bytes(&self, id: OriginalId) -> Option<Vec<u8>> {
        self.packed.get(&id)?.unpack()
    }

    /// Whether it is a log so long that reading it again would hold up every command.
    pub fn is_long_log(&self, sighting: &Sighting) -> bool {
        const LONG_BYTES: u64 = 1 << 20;
        sighting.is_log
            && self.packed.get(&sighting.original).is_some_and(|it| it.size() > LONG_BYTES)
    }

    pub fn is_damaged(&self, id: OriginalId) -> bool {
        self.packed.get(&id).is_some_and(|text| text.unpack().is_none())
    }

    pub fn read(&self, sighting: &Sighting, keep_lines: bool) -> Result<Arc<Contents>> {
        if let Some(contents) = self.parsed.get(&sighting.original) {
            return Ok(contents.clone());
        }
        let bytes = self.packed.get(&sighting.original).and_then(Packed::unpack);
        Ok(Arc::new(read_stored(bytes.as_deref(), sighting.is_log, keep_lines)?))
    }
}

/// A damaged text, which is `None`, reads as a failed run. So its host is never called healthy,
/// and the other hosts are not held up.
pub fn read_stored(
    bytes: Option<&[u8]>,
    is_log: bool,
    keep_lines: bool,
) -> Result<Contents, LimitExceeded> {
    let mut contents = read(bytes.unwrap_or_default(), is_log, keep_lines)?;
    if bytes.is_none() {
        let diagnostics = contents.dumps.iter_mut().flat_map(|dump| &mut dump.diagnostics);
        diagnostics.for_each(|diagnostic| diagnostic.message = DAMAGED.to_owned());
    }
    Ok(contents)
}

/// Parses a stored text. Unless `is_log`, a dump is expected, so a text without one yields a failed
/// dump.
pub fn read(bytes: &[u8], is_log: bool, keep_lines: bool) -> Result<Contents, LimitExceeded> {
    let options = ReadOptions { keep_lines, expects_dump: !is_log };
    Contents::read(&Transcript::new(&transcript::decode(bytes)), options)
}

/// What to tell the user of a damaged text.
pub fn damage(host: &str, sighting: &Sighting) -> Problem {
    let Sighting { source, at, .. } = sighting;
    let reason = format!(
        "the database is corrupt where it holds this host's text of {at}; \
         to repair it, ingest {source} again"
    );
    Problem::refused(host, reason)
}
