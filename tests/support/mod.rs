//! Runs the real binary in a folder of its own.

#![allow(dead_code, reason = "each test binary uses a part of this")]

pub mod nodes;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

/// An absolute path in the checkout.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The text of a file in `corpus/`.
pub fn corpus(path: &str) -> String {
    fs::read_to_string(project(&format!("corpus/{path}"))).unwrap()
}

/// One member of each object in an array.
pub fn column(objects: &Value, key: &str) -> Vec<Value> {
    objects.as_array().unwrap().iter().map(|object| object[key].clone()).collect()
}

/// An empty working folder, in which the database is `gpudb.db`.
pub struct Workspace {
    folder: tempfile::TempDir,
    now: Mutex<Option<String>>,
}

impl Workspace {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), now: Mutex::default() }
    }

    pub fn with_corpus() -> Self {
        let workspace = Self::new();
        workspace.run(&["ingest", &project("corpus")]).exits(0);
        workspace
    }

    /// Sets the clock of the commands that follow, to a time or to the end of a day.
    pub fn set_clock(&self, time: &str) {
        *self.now.lock().unwrap() = Some(time.to_owned());
    }

    /// Sets the clock, unless it has been set to a later time.
    pub fn advance_clock(&self, time: &str) {
        let mut now = self.now.lock().unwrap();
        *now = now.take().max(Some(time.to_owned()));
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gpudb"));
        command
            .args(args)
            .current_dir(self.folder.path())
            .env_remove("GPUDB_DB")
            .env_remove("GPUDB_SITE")
            .env_remove("GPUDB_NOW")
            .env("TZ", "UTC")
            .envs(self.now.lock().unwrap().as_ref().map(|now| ("GPUDB_NOW", now)));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.pipe("", args)
    }

    /// Runs a command with `input` on its standard input.
    pub fn pipe(&self, input: impl AsRef<[u8]>, args: &[&str]) -> Ran {
        let mut child = self.command(args).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        std::thread::scope(|scope| {
            // A command may end without reading all of it.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap().into()
        })
    }

    /// The output of a command that must succeed.
    pub fn output(&self, args: &[&str]) -> String {
        self.run(args).exits(0).stdout
    }

    /// The output of a command with `--format json`, which must not be in trouble.
    pub fn json(&self, args: &[&str]) -> Value {
        let ran = self.run(&[args, &["--format", "json"]].concat());
        assert!(matches!(ran.status, Some(0 | 1)), "{ran:#?}");
        ran.json()
    }
}

#[derive(Debug)]
pub struct Ran {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts a message on standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
