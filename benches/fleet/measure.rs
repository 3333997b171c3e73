//! Times and weighs whole processes, and prints a row for each comparison.

use std::cell::Cell;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Instant;

use jiff::civil::Date;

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
    println!("| {work} | {shown} | {shown_baseline} | {ratio:.2} | {target} | {verdict} |");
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
pub struct Scratch {
    dir: tempfile::TempDir,
    /// What gpudb takes for the date, so that the last sweep is current.
    pub today: Cell<Date>,
}

impl Scratch {
    pub fn new(today: Date) -> Self {
        let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Self { dir, today: today.into() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// `args` are words, or for `sh` a script.
    pub fn output(&self, program: &str, args: &str) -> Output {
        let args: Vec<_> =
            if program == "sh" { vec!["-c", args] } else { args.split_whitespace().collect() };
        let mut command = Command::new(program);
        command.args(args).current_dir(self.dir.path()).env_remove("GPUDB_DB");
        command.env("GPUDB_NOW", self.today.get().to_string());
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

    /// Runs a command line under GNU time, and gives the figures that `format` asks for.
    fn usage(&self, format: &str, command: &str) -> impl Iterator<Item = f64> {
        self.time("sh", &format!("env time -o usage -f '{format}' {command} > /dev/null"));
        let report = fs::read_to_string(self.path("usage")).unwrap();
        let figures = report.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap());
        Vec::from_iter(figures).into_iter()
    }

    pub fn cpu_time(&self, command: &str) -> f64 {
        self.usage("%U %S", command).sum()
    }

    pub fn peak_memory(&self, command: &str) -> Figure {
        Figure::Bytes(self.usage("%M", command).sum::<f64>() * 1024.0)
    }

    /// Deletes the database, and gives the command line that fills a new one.
    pub fn ingest_anew(&self, path: &str) -> String {
        let _ = fs::remove_file(self.path("gpudb.db"));
        format!("'{GPUDB}' ingest {path} --at {}", self.today.get())
    }

    pub fn database_size(&self) -> Figure {
        Figure::Bytes(self.path("gpudb.db").metadata().unwrap().len() as f64)
    }
}
