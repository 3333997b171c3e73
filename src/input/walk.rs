//! Finds and opens the files under the paths that were named.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::ops::ControlFlow::{self, Continue};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::names::{absolute_components, display};
use super::unpack::{StreamInfo, report, unpack, unpack_file};
use super::{Item, Origin, Problem, STDIN, Visit};

/// Where a shell puts `<(command)`. Such a path names a stream, and says nothing of a host.
const DESCRIPTORS: [&str; 3] = ["/dev/fd", "/dev/stdin", "/proc/self/fd"];

/// Visits every text under the paths, one at a time, a folder's files before its subfolders.
/// `bytes_read` counts up to [`total_bytes`] meanwhile.
///
/// `database` is passed over unopened: closing any handle to it would drop SQLite's locks.
pub fn read(
    paths: &[PathBuf],
    database: Option<&Path>,
    bytes_read: &Cell<u64>,
    visit: Visit,
) -> ControlFlow<()> {
    let database = database.map(|path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
    let mut walk = Walk { database, bytes_read, visit };
    paths.iter().try_for_each(|path| walk.named(path))
}

/// The size of the files under the paths, packed ones as they are; `None` if one is a stream.
pub fn total_bytes(paths: &[PathBuf]) -> Option<u64> {
    let is_stream = |path: &PathBuf| {
        path == Path::new(STDIN) || path.exists() && !path.is_file() && !path.is_dir()
    };
    if paths.iter().any(is_stream) {
        return None;
    }
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true));
    let files = entries.filter_map(|entry| entry.ok()?.metadata().ok()).filter(|it| it.is_file());
    Some(files.map(|file| file.len()).fold(0, u64::saturating_add))
}

struct Walk<'a> {
    database: Option<PathBuf>,
    bytes_read: &'a Cell<u64>,
    visit: Visit<'a>,
}

impl Walk<'_> {
    fn named(&mut self, path: &Path) -> ControlFlow<()> {
        let mut origin = Origin { source: display(path), ..Origin::default() };
        if path == Path::new(STDIN) {
            let mut stdin = CountingReader(io::stdin().lock(), self.bytes_read);
            let outcome = unpack(&mut stdin, &origin, StreamInfo::default(), self.visit);
            return report(outcome, &origin, self.visit);
        }
        if path.is_dir() {
            return self.folder(path);
        }
        if !DESCRIPTORS.iter().any(|folder| path.starts_with(folder)) {
            let mut root = absolute_components(path);
            origin.below.extend(root.pop());
            origin.root = root.into();
        }
        if self.is_database(path, path.is_symlink()) {
            return self.skip(path, "the database itself");
        }
        self.file(path, origin, true)
    }

    fn folder(&mut self, folder: &Path) -> ControlFlow<()> {
        let root: Arc<[String]> = absolute_components(folder).into();
        let files_first = |a: &DirEntry, b: &DirEntry| {
            let by_kind = a.file_type().is_dir().cmp(&b.file_type().is_dir());
            by_kind.then_with(|| a.path().as_os_str().cmp(b.path().as_os_str()))
        };
        for entry in WalkDir::new(folder).follow_links(true).sort_by(files_first) {
            match entry {
                Err(error) => self.unlisted(error.path().unwrap_or(folder), error.io_error())?,
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if !entry.file_type().is_file() => {
                    self.skip(entry.path(), "not a regular file")?;
                }
                Ok(entry) if self.is_database(entry.path(), entry.path_is_symlink()) => {
                    self.skip(entry.path(), "the database itself")?;
                }
                Ok(entry) => {
                    let path = entry.path();
                    let below = path.strip_prefix(folder).unwrap_or(path);
                    let origin = Origin {
                        source: display(path),
                        root: root.clone(),
                        below: below.iter().map(display).collect(),
                        ..Origin::default()
                    };
                    self.file(path, origin, false)?;
                }
            }
        }
        Continue(())
    }

    fn unlisted(&mut self, path: &Path, cause: Option<&io::Error>) -> ControlFlow<()> {
        let is_denied = |cause: &io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
        match cause {
            Some(cause) if is_denied(cause) || !path.is_symlink() => self.refuse(path, cause),
            _ => self.skip(path, "a link that dangles or loops"),
        }
    }

    fn file(&mut self, path: &Path, mut origin: Origin, is_named: bool) -> ControlFlow<()> {
        let (metadata, file) = match File::open(path).and_then(|it| Ok((it.metadata()?, it))) {
            Ok(opened) => opened,
            Err(error) => return self.refuse(path, &error),
        };
        let size = metadata.is_file().then_some(metadata.len());
        if metadata.is_file() {
            origin.modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
        }
        let start = self.bytes_read.get();
        let stream = StreamInfo { size, is_named, ..StreamInfo::default() };
        let outcome =
            unpack_file(CountingReader(file, self.bytes_read), &origin, stream, self.visit);
        // A file that was skipped or refused is done with, however little of it was read.
        if let Some(size) = size {
            self.bytes_read.set(start.saturating_add(size));
        }
        report(outcome, &origin, self.visit)
    }

    /// Whether the path is the database or its journal. It asks the file system only where it
    /// must, since a fleet has many files.
    fn is_database(&self, path: &Path, is_link: bool) -> bool {
        let Some(database) = &self.database else { return false };
        let name = |path: &Path| path.file_name().map(display).unwrap_or_default();
        if name(path).strip_suffix("-journal").is_some_and(|stem| stem == name(database)) {
            return true;
        }
        let real = |path: &Path| fs::canonicalize(path).ok();
        let may_be = is_link || path.file_name() == database.file_name();
        may_be && real(path).is_some_and(|path| Some(path) == real(database))
    }

    fn skip(&mut self, path: &Path, reason: &str) -> ControlFlow<()> {
        (self.visit)(Item::Problem(Problem::skipped(&display(path), reason)))
    }

    fn refuse(&mut self, path: &Path, cause: &io::Error) -> ControlFlow<()> {
        (self.visit)(Item::Problem(Problem::refused(&display(path), cause)))
    }
}

/// Adds what it reads to a count.
struct CountingReader<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for CountingReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(|total| total.saturating_add(count as u64));
        Ok(count)
    }
}

impl<R: Seek> Seek for CountingReader<'_, R> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}
