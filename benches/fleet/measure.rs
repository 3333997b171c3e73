//! Times and weighs whole processes, and prints a row for each comparison.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Instant;

pub const MB: f64 = 1e6;

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    Bytes(f64),
}

pub fn row(work: &str, measured: Figure, baseline: Figure, target: Option<f64>) {
    let parts = |figure| match figure {
        Figure::Seconds(seconds @ 1.0..) => (seconds, format!("{seconds:.2} s")),
        Figure::Seconds(seconds) => (seconds, format!("{:.2} ms", seconds * 1e3)),
        Figure::Bytes(bytes) => (bytes, format!("{:.1} MB", bytes / MB)),
    };
    let ((measured, shown), (baseline, shown_baseline)) = (parts(measured), parts(baseline));
    let ratio = measured / baseline;
    let verdict = target.map_or("", |target| if ratio <= target { "met" } else { "**missed**" });
    let target = target.map(|target| target.to_string()).unwrap_or_default();
    println!("| {work} | {shown} | {shown_baseline} | {ratio:.3} | {target} | {verdict} |");
}

/// The median seconds of each timer. They take turns, so that the machine's drift falls on all
/// alike.
pub fn race<const N: usize>(runs: usize, timers: [&dyn Fn() -> f64; N]) -> [Figure; N] {
    let turns: Vec<_> = (0..runs).map(|_| timers.map(|timer| timer())).collect();
    std::array::from_fn(|timer| {
        let mut seconds: Vec<_> = turns.iter().map(|turn| turn[timer]).collect();
        seconds.sort_by(f64::total_cmp);
        Figure::Seconds(seconds[runs / 2])
    })
}

pub const GPUDB: &str = env!("CARGO_BIN_EXE_gpudb");

/// A folder to run commands in. Its database is `gpudb.db`.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `args` are words, or for `sh` a script.
    pub fn output(&self, program: &str, args: &str) -> Output {
        let args: Vec<_> =
            if program == "sh" { vec!["-c", args] } else { args.split_whitespace().collect() };
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path()).env_remove("GPUDB_DB");
        command.output().expect(program)
    }

    /// The seconds that a whole process takes, with its output read from a pipe.
    pub fn time(&self, program: &str, args: &str) -> f64 {
        let start = Instant::now();
        let Output { status, stderr, .. } = self.output(program, args);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(matches!(status.code(), Some(0 | 1)), "{program} {args} failed: {stderr}");
        start.elapsed().as_secs_f64()
    }

    /// Otherwise the first commits would wait for what was just written to reach the disk.
    pub fn sync(&self) {
        self.time("sync", "");
    }

    /// Of the last command that was [`weighed`].
    pub fn peak_memory(&self) -> Figure {
        let report = fs::read_to_string(self.path("peak")).unwrap();
        Figure::Bytes(report.lines().last().unwrap().parse::<f64>().unwrap() * 1024.0)
    }

    /// Into a new database. `-` is the file `stream`, through a pipe.
    pub fn ingest_anew(&self, args: &str) -> f64 {
        let _ = fs::remove_file(self.path("gpudb.db"));
        let feed = if args == "-" { "cat stream | " } else { "" };
        self.time("sh", &format!("{feed}{}", weighed(&format!("ingest {args}"))))
    }

    pub fn database_size(&self) -> Figure {
        Figure::Bytes(self.path("gpudb.db").metadata().unwrap().len() as f64)
    }
}

/// A script that runs gpudb and notes its peak memory.
pub fn weighed(args: &str) -> String {
    format!("env time -o peak -f %M '{GPUDB}' {args}")
}
