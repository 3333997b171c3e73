//! Pairs the files of an export with the records of its manifest.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::naming::Naming;
use super::sighted::{HostRule, Share, Sighted, TimeRule};
use crate::backup::{FILE_NAME, Record, parse_manifest};
use crate::input::{Item, ORIGINALS, Origin, Problem};
use crate::record::units;
use crate::replay::time::whole_second;
use crate::store::Packed;
use crate::transcript::LineMap;

impl From<Record> for Sighted {
    fn from(record: Record) -> Self {
        let time = (whole_second(record.at), TimeRule::Manifest);
        Self {
            share: match record.machine {
                _ if record.is_log => Share::Log,
                Some(machine) => Share::Machine(machine),
                None if record.lines.is_some() => Share::Whole,
                None => Share::Unknown,
            },
            host_rule: Some(HostRule::Manifest),
            lines: record.lines.as_deref().and_then(LineMap::parse),
            is_named_as_log: record.is_log,
            notes: record.notes,
            ..Self::new(record.source, vec![record.host], time, record.modified)
        }
    }
}

/// Takes an item with the records that describe it: none, unless it is part of an export.
pub type Accept<'a> = &'a mut dyn FnMut(Item, Vec<Record>);

/// Pairs the texts of exports with their records, in whichever order an archive holds them.
/// A manifest never causes a file to be opened: it only describes those that the walk comes to.
#[derive(Default)]
pub struct Manifests {
    /// This map and the next are keyed by the path of a file, with forward slashes.
    records: BTreeMap<String, Vec<Record>>,
    waiting: BTreeMap<String, (Origin, Packed)>,
}

impl Manifests {
    pub fn admit(&mut self, item: Item, naming: &Naming, accept: Accept) {
        let is_manifest = |origin: &Origin| origin.below.last().is_some_and(|it| it == FILE_NAME);
        let item = match &item {
            Item::Large(origin, _) if is_manifest(origin) || !self.records.is_empty() => {
                item.unpacked()
            }
            _ => item,
        };
        let Item::Text(origin, bytes) = item else { return accept(item, Vec::new()) };
        let outcome = if is_manifest(&origin) {
            self.add(&origin, &bytes, naming, accept)
        } else if let Some(records) = self.take_records(&origin) {
            return accept(Item::Text(origin, bytes), records);
        } else if origin.is_exported() {
            self.hold(&origin, &bytes)
        } else {
            return accept(Item::Text(origin, bytes), Vec::new());
        };
        if let Err(error) = outcome {
            let problem = Problem::refused(&origin.source, format!("{error:#}"));
            accept(Item::Problem(problem), Vec::new());
        }
    }

    fn take_records(&mut self, origin: &Origin) -> Option<Vec<Record>> {
        if self.records.is_empty() { None } else { self.records.remove(&key(&origin.source)) }
    }

    fn hold(&mut self, origin: &Origin, bytes: &[u8]) -> Result<()> {
        self.waiting.insert(key(&origin.source), (origin.clone(), Packed::new(bytes)?));
        Ok(())
    }

    fn add(&mut self, origin: &Origin, text: &[u8], naming: &Naming, accept: Accept) -> Result<()> {
        ensure!(
            naming.host.is_none() && naming.at.is_none(),
            "an export names its own hosts and times; leave --host and --at out"
        );
        let folder = origin.source.strip_suffix(FILE_NAME).unwrap_or_default();
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for record in parse_manifest(text)? {
            by_file.entry(key(&format!("{folder}{}", record.file))).or_default().push(record);
        }
        for (file, records) in by_file {
            match self.waiting.remove(&file) {
                Some((origin, text)) => {
                    accept(Item::Text(origin, text.unpack().context("out of memory")?), records)
                }
                None => drop(self.records.insert(file, records)),
            }
        }
        Ok(())
    }

    /// What is left over: records without their file, and files without their record.
    pub fn into_problems(self) -> impl Iterator<Item = Problem> {
        let absent = "listed in the manifest but not read; name the export's whole folder";
        let unlisted = format!(
            "not listed in a readable {FILE_NAME}; \
             to name hosts by their paths instead, name the folder {ORIGINALS} itself"
        );
        [leftover(&self.records, absent), leftover(&self.waiting, &unlisted)].into_iter().flatten()
    }
}

fn key(source: &str) -> String {
    source.replace('\\', "/")
}

/// One problem for all the files, since an export may have thousands.
fn leftover<T>(files: &BTreeMap<String, T>, reason: &str) -> Option<Problem> {
    let source = match (files.keys().next()?, files.len() - 1) {
        (only, 0) => only.clone(),
        (first, others) => format!("{first} and {}", units::counted(others, "other file")),
    };
    Some(Problem::refused(&source, reason))
}
