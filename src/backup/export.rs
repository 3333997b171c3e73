//! Writes the stored originals back, with a manifest from which `ingest` restores the fleet.

use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::manifest::{FILE_NAME, HostNotes, Record};
use crate::input::{ORIGINALS, Problem};
use crate::replay::damage;
use crate::store::{HostId, Packed, Sighting, Store};

/// Writes each host's originals below the folder. Returns how many files that made, and the
/// damaged texts, which are left out.
pub fn export(
    store: &Store,
    hosts: &[(HostId, String)],
    folder: &Path,
) -> Result<(usize, Vec<Problem>)> {
    let (manifest_path, originals) = (folder.join(FILE_NAME), folder.join(ORIGINALS));
    for path in [&manifest_path, &originals] {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists, and export never overwrites; name a new folder",
            path.display()
        );
    }
    fs::create_dir_all(folder).with_context(cannot_write(folder))?;
    fs::create_dir(&originals).with_context(cannot_write(&originals))?;
    let manifest = File::create_new(&manifest_path).with_context(cannot_write(&manifest_path))?;
    let mut manifest = BufWriter::new(manifest);
    let mut writer = FolderWriter {
        folder,
        subfolders: FxHashSet::default(),
        uses: FxHashMap::default(),
        damaged: Vec::new(),
    };
    for (id, host) in hosts {
        for record in writer.write_host(store, *id, host)? {
            let line = serde_json::to_string(&record)?;
            writeln!(manifest, "{line}").with_context(cannot_write(&manifest_path))?;
        }
    }
    manifest.flush().with_context(cannot_write(&manifest_path))?;
    Ok((writer.uses.values().sum(), writer.damaged))
}

/// Makes only new files and folders, so nothing is overwritten and no link leads outside.
struct FolderWriter<'a> {
    folder: &'a Path,
    subfolders: FxHashSet<String>,
    /// How many files wanted each name, in lower case since some file systems ignore case.
    uses: FxHashMap<String, usize>,
    damaged: Vec<Problem>,
}

impl FolderWriter<'_> {
    /// Writes each of the host's texts once, and returns a record for each sighting.
    fn write_host(&mut self, store: &Store, id: HostId, host: &str) -> Result<Vec<Record>> {
        let (tags_changed, retirement_changed) = store.times_of_changes(id)?;
        let notes = HostNotes {
            tags_changed,
            retirement_changed,
            tags: store.tags(id)?,
            retired_after: store.retired_after(id)?,
            former_names: store.former_names(id)?,
        };
        let (mut files, mut records) = (FxHashMap::default(), Vec::new());
        for sighting in store.sightings(id, Timestamp::MIN)? {
            let written = match files.entry(sighting.original) {
                Entry::Occupied(written) => written.into_mut(),
                Entry::Vacant(new) => {
                    let text = store.original(sighting.original)?.unpack();
                    self.damaged.extend(text.is_none().then(|| damage(host, &sighting)));
                    let file = text.map(|text| self.write_text(host, sighting.at, &text));
                    new.insert(file.transpose()?)
                }
            };
            let Some(file) = written.clone() else { continue };
            let lines = sighting.lines.as_ref().map(Packed::unpack);
            self.damaged.extend((lines == Some(None)).then(|| damage(host, &sighting)));
            let lines = lines.flatten().map(String::from_utf8).transpose()?;
            let Sighting { at, modified, source, is_log, machine, .. } = sighting;
            let (host, notes) = (host.to_owned(), notes.clone());
            records.push(Record {
                file,
                host,
                at,
                modified,
                source,
                notes,
                is_log,
                machine,
                lines,
            });
        }
        Ok(records)
    }

    /// Returns the file's path below the folder.
    fn write_text(&mut self, host: &str, at: Timestamp, text: &[u8]) -> Result<String> {
        let subfolder = format!("{ORIGINALS}/{}", at.strftime("%Y%m%dT%H%M%SZ"));
        if self.subfolders.insert(subfolder.clone()) {
            let path = self.folder.join(&subfolder);
            fs::create_dir(&path).with_context(cannot_write(&path))?;
        }
        let stem = format!("{subfolder}/{}", file_stem(host));
        let uses = self.uses.entry(stem.to_lowercase()).or_default();
        *uses += 1;
        let name = if *uses == 1 { format!("{stem}.txt") } else { format!("{stem}~{uses}.txt") };
        let path = self.folder.join(&name);
        let mut file = File::create_new(&path).with_context(cannot_write(&path))?;
        file.write_all(text).with_context(cannot_write(&path))?;
        Ok(name)
    }
}

fn cannot_write(path: &Path) -> impl FnOnce() -> String {
    move || format!("cannot write {}", path.display())
}

/// A host's name is anyone's text, and must make one harmless file name.
fn file_stem(host: &str) -> String {
    const LONGEST: usize = 100;
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-_.".contains(c) { c } else { '_' };
    let stem: String = host.chars().take(LONGEST).map(safe).collect();
    if stem.starts_with(['.', '-']) || stem.is_empty() { format!("_{stem}") } else { stem }
}
