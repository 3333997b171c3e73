//! The work on a text that needs no database, and so is done in parallel.

use std::sync::Arc;

use anyhow::Result;
use blake3::Hash;
use rustc_hash::FxHashSet;

use super::gather::HostText;
use super::sighted::Sighted;
use crate::read::Contents;
use crate::replay::texts;
use crate::store::Packed;

pub struct Prepared {
    /// Each with its lines, packed.
    pub sightings: Vec<(Sighted, Option<Packed>)>,
    pub hash: Hash,
    pub body: Body,
    /// The bytes of a short file with no dump, which may turn out to be a failed run.
    pub remnant: Option<Vec<u8>>,
}

pub enum Body {
    Parsed(Parsed),
    /// The database has it, so it will rarely need parsing.
    Known(Vec<u8>),
}

#[derive(Clone)]
pub struct Parsed {
    pub text: Packed,
    pub contents: Arc<Contents>,
}

impl Prepared {
    /// `None` for a text that says nothing of any host.
    pub fn new(text: HostText, known: Option<&FxHashSet<Hash>>) -> Result<Option<Self>> {
        let hash = blake3::hash(text.bytes);
        let mut remnant = None;
        let body = if known.is_some_and(|known| known.contains(&hash)) {
            Body::Known(text.bytes.to_vec())
        } else {
            let contents = text.read(false)?;
            remnant = (text.is_short && contents.dumps.is_empty()).then(|| text.bytes.to_vec());
            let is_log = text.sightings.iter().any(|sighted| sighted.is_named_as_log);
            if contents.is_empty() && remnant.is_none() && !is_log {
                return Ok(None);
            }
            Body::Parsed(Parsed { text: Packed::new(text.bytes)?, contents: Arc::new(contents) })
        };
        let pack = |mut sighted: Sighted| {
            let lines = sighted.lines.take().map(|lines| Packed::new(lines.to_string().as_bytes()));
            Ok((sighted, lines.transpose()?))
        };
        let sightings = text.sightings.into_iter().map(pack).collect::<Result<_>>()?;
        Ok(Some(Self { sightings, hash, body, remnant }))
    }

    /// Whether it holds no dump.
    pub fn is_log(&self) -> bool {
        matches!(&self.body, Body::Parsed(parsed) if parsed.contents.dumps.is_empty())
    }

    /// Whether it makes a host of its own. A log only joins one, but a ticket needs no dump.
    pub fn stands_alone(&self) -> bool {
        !matches!(&self.body, Body::Parsed(it) if it.contents.dumps.is_empty() && !it.contents.is_ticket)
    }

    pub fn is_named(&self) -> bool {
        self.sightings.iter().any(|(sighted, _)| !sighted.hosts.is_empty())
    }

    pub fn parsed(&self) -> Result<Parsed> {
        match &self.body {
            Body::Parsed(parsed) => Ok(parsed.clone()),
            Body::Known(bytes) => {
                let contents = Arc::new(texts::read(bytes, false, false)?);
                Ok(Parsed { text: Packed::new(bytes)?, contents })
            }
        }
    }
}
