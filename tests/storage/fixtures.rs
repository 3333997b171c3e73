//! Small inputs, and ways to see what a database holds.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use rusqlite::Connection;

use crate::support::Workspace;

pub const DATABASE: &str = "gpudb.db";
pub const JOURNAL: &str = "gpudb.db-journal";

const CAPTURE: &str = include_str!("../sweeps/clush-outdir/n01");
const END: &str = "*** Done ***";
/// `clinfo --list` on the host of [`rocminfo`].
pub const CLINFO: &str =
    "Platform #0: AMD Accelerated Parallel Processing\n `-- Device #0: gfx90a:sramecc+:xnack-\n";

/// A short dump of one MI210, whose UUID is [`uuid`].
pub fn rocminfo(serial: usize) -> String {
    let (text, _) = CAPTURE.split_once(END).unwrap();
    format!("{}{END}\n", text.replace("GPU-6bee3236e100bb9c", &uuid(serial)))
}

pub fn uuid(serial: usize) -> String {
    format!("GPU-c0ffee{serial:010x}")
}

/// The same host under another runtime, which makes another text.
pub fn with_runtime(version: &str) -> String {
    rocminfo(0).replace("1.14", version)
}

pub fn labelled(label: &str, text: &str) -> String {
    text.lines().map(|line| format!("{label}{line}\n")).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn xz(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let options = lzma_rust2::XzOptions::with_preset(0);
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

/// The modification time of each member of a [`tar`] or [`zip`].
pub const MEMBER_TIME: &str = "2026-02-03T04:05:06Z";

pub fn tar(members: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.as_ref().len() as u64);
        header.set_mtime(MEMBER_TIME.parse::<Timestamp>().unwrap().as_second() as u64);
        archive.append_data(&mut header, name.as_ref(), bytes.as_ref()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(members: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let time = zip::DateTime::from_date_and_time(2026, 2, 3, 4, 5, 6).unwrap();
    let options = zip::write::SimpleFileOptions::default().last_modified_time(time);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(name.as_ref(), options).unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

impl Workspace {
    /// Writes a file for each host `nSERIAL`.
    pub fn write_fleet(&self, folder: &str, serials: Range<usize>) {
        for serial in serials {
            self.write_at(&format!("{folder}/n{serial}.txt"), rocminfo(serial), MEMBER_TIME);
        }
    }

    pub fn write_at(&self, name: &str, bytes: impl AsRef<[u8]>, modified: &str) {
        let file = File::options().write(true).open(self.write(name, bytes)).unwrap();
        let micros = modified.parse::<Timestamp>().unwrap().as_microsecond();
        file.set_modified(UNIX_EPOCH + Duration::from_micros(micros as u64)).unwrap();
    }

    #[track_caller]
    pub fn ingest(&self, args: &[&str]) -> String {
        self.output(&[&["ingest"], args].concat())
    }

    /// Each row of a query, with a blank between its values.
    #[track_caller]
    pub fn rows(&self, query: &str) -> Vec<String> {
        let cell = |value: &serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), str::to_owned)
        };
        let row = |row: &serde_json::Value| {
            row.as_object().unwrap().values().map(cell).collect::<Vec<_>>().join(" ")
        };
        self.json(&["sql", query]).as_array().unwrap().iter().map(row).collect()
    }

    #[track_caller]
    pub fn hosts(&self) -> Vec<String> {
        self.rows("SELECT host FROM hosts ORDER BY host")
    }

    /// A line for each host, device and dump.
    #[track_caller]
    pub fn contents(&self) -> Vec<String> {
        self.rows(
            "SELECT json_array(host, title, status, gpu_count, last_seen) FROM hosts
             UNION ALL SELECT json_array(host, device, model, uuid, memory_bytes) FROM gpus
             UNION ALL SELECT json_array(host, at, source, tool, status) FROM dumps
             ORDER BY 1",
        )
    }

    pub fn bytes(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn connect(&self) -> Connection {
        Connection::open(self.path(DATABASE)).unwrap()
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        let connection = self.connect();
        let verdict: String =
            connection.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
        assert_eq!(verdict, "ok");
        assert!(!connection.prepare("PRAGMA foreign_key_check").unwrap().exists([]).unwrap());
    }

    /// A shell script in which `$0` is gpudb.
    pub fn shell(&self, script: &str) -> crate::support::Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_gpudb")]);
        shell.current_dir(self.path("")).env_remove("GPUDB_DB").output().unwrap().into()
    }
}
