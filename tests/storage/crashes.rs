//! A run that is killed, interrupted or out of disk loses nothing and can be repeated.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::fixtures::{DATABASE, JOURNAL};
use crate::support::Workspace;

const SIGINT: i32 = 2;
/// More than one transaction's worth.
const HOSTS: usize = 300;

/// A command, with the database before it and after an undisturbed run.
struct Trial {
    workspace: Workspace,
    args: &'static [&'static str],
    file: Option<Vec<u8>>,
    before: Vec<String>,
    after: Vec<String>,
    duration: Duration,
}

impl Trial {
    fn new(workspace: Workspace, args: &'static [&'static str]) -> Self {
        let file = fs::read(workspace.path(DATABASE)).ok();
        let before = if file.is_some() { workspace.contents() } else { Vec::new() };
        let start = Instant::now();
        workspace.output(args);
        let duration = start.elapsed();
        Self { after: workspace.contents(), workspace, args, file, before, duration }
    }

    fn of_ingest() -> Self {
        let workspace = Workspace::new();
        workspace.write_fleet("old", 0..5);
        workspace.write_fleet("new", 5..HOSTS);
        workspace.ingest(&["old"]);
        Self::new(workspace, &["ingest", "new"])
    }

    /// The old records differ from today's, so that a half-done rebuild would show.
    fn of_reparse() -> Self {
        let workspace = Workspace::new();
        workspace.write_fleet("fleet", 0..60);
        workspace.ingest(&["fleet"]);
        let outdate = "UPDATE machine SET title = 'old'; UPDATE dump SET status = 'partial'";
        workspace.connect().execute_batch(outdate).unwrap();
        Self::new(workspace, &["reparse"])
    }

    /// Any command upgrades, so `before` and `after` are alike. What counts is that a kill leaves
    /// a file from which they can be had.
    fn of_upgrade() -> Self {
        let workspace = Workspace::new();
        let released = zstd::decode_all(&include_bytes!("../project/frozen/format-1.db.zst")[..]);
        let file = released.unwrap();
        workspace.write(DATABASE, &file);
        let start = Instant::now();
        let after = workspace.contents();
        let (before, duration) = (after.clone(), start.elapsed());
        Self { workspace, args: &["hosts"], file: Some(file), before, after, duration }
    }

    fn of_creation() -> Self {
        let workspace = Workspace::new();
        workspace.write_fleet("fleet", 0..1);
        Self::new(workspace, &["ingest", "fleet"])
    }

    fn reset(&self) {
        for name in [DATABASE, JOURNAL] {
            let _ = fs::remove_file(self.workspace.path(name));
        }
        self.file.iter().for_each(|file| drop(self.workspace.write(DATABASE, file)));
    }

    fn start(&self) -> Child {
        self.reset();
        self.workspace.command(self.args).spawn().unwrap()
    }

    /// Stops the command at moments spread over its run, as it begins to write, and within a
    /// commit. Each time, `judge` gets what is left, and the command must then finish its work.
    fn stop_at_many_moments(&self, stop: impl Fn(&mut Child), judge: impl Fn(&[String])) {
        let stop_when = |is_due: &dyn Fn() -> bool| {
            let mut child = self.start();
            wait_until(&mut child, is_due);
            stop(&mut child);
            child.wait().unwrap();
            self.recover(&judge);
        };
        for sixths in 1..6 {
            let deadline = Instant::now() + self.duration * sixths / 6;
            stop_when(&|| Instant::now() > deadline);
        }
        let length = || fs::metadata(self.workspace.path(DATABASE)).map(|file| file.len()).ok();
        let first_length = self.file.as_ref().map_or(0, |file| file.len() as u64);
        let journal = || fs::read(self.workspace.path(JOURNAL)).ok();
        stop_when(&|| length().is_some() && journal().is_some());
        // SQLite signs its journal just before it changes the database.
        stop_when(&|| journal().is_some_and(|bytes| bytes.starts_with(&[0xd9, 0xd5])));
        stop_when(&|| length().is_some_and(|length| length > first_length));
    }

    fn recover(&self, judge: impl Fn(&[String])) {
        if self.workspace.path(DATABASE).exists() {
            judge(&self.workspace.contents());
            self.workspace.assert_sound();
        }
        self.workspace.output(self.args);
        assert_eq!(self.workspace.contents(), self.after);
        assert!(!self.workspace.path(JOURNAL).exists());
    }

    /// Each host has a line for itself, its GPU and its dump, or none.
    fn assert_whole_hosts(&self, left: &[String]) {
        assert!(self.before.iter().all(|line| left.contains(line)), "{left:#?}");
        let host = |line: &str| line.split(',').next().unwrap().to_owned();
        let hosts: Vec<_> = left.iter().map(|line| host(line)).collect();
        let expected = self.after.iter().filter(|line| hosts.contains(&host(line)));
        assert_eq!(left, expected.cloned().collect::<Vec<_>>());
    }

    fn assert_all_or_nothing(&self, left: &[String]) {
        assert_ne!(self.before, self.after);
        assert!(left == self.before || left == self.after, "{left:#?}");
    }
}

fn wait_until(child: &mut Child, is_due: &dyn Fn() -> bool) {
    while !is_due() && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_micros(50));
    }
}

fn kill(child: &mut Child) {
    child.kill().unwrap();
}

fn press_ctrl_c(workspace: &Workspace, child: &mut Child) {
    // Once a process has been waited for, its id may be another's.
    if child.try_wait().unwrap().is_none() {
        workspace.shell(&format!("kill -INT {}", child.id()));
    }
}

#[test]
fn a_killed_ingest_keeps_what_was_there_and_no_half_host() {
    let trial = Trial::of_ingest();
    assert_eq!((trial.before.len(), trial.after.len()), (3 * 5, 3 * HOSTS));
    trial.stop_at_many_moments(kill, |left| trial.assert_whole_hosts(left));
}

#[test]
fn a_killed_reparse_is_all_or_nothing() {
    let trial = Trial::of_reparse();
    trial.stop_at_many_moments(kill, |left| trial.assert_all_or_nothing(left));
}

#[test]
fn a_killed_upgrade_loses_nothing() {
    let trial = Trial::of_upgrade();
    assert!(trial.after.len() > 10);
    trial.stop_at_many_moments(kill, |left| assert_eq!(left, trial.after));
}

#[test]
fn a_killed_rename_is_all_or_nothing() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..3);
    workspace.ingest(&["fleet"]);
    let trial = Trial::new(workspace, &["rename", "n0", "n1", "--yes"]);
    for sixths in 1..6 {
        let mut child = trial.start();
        sleep(trial.duration * sixths / 6);
        kill(&mut child);
        child.wait().unwrap();
        trial.assert_all_or_nothing(&trial.workspace.contents());
    }
}

#[test]
fn a_killed_first_ingest_leaves_a_database_that_opens() {
    let trial = Trial::of_creation();
    for _ in 0..3 {
        trial.stop_at_many_moments(kill, |left| trial.assert_all_or_nothing(left));
    }
}

#[test]
fn ctrl_c_at_any_moment_leaves_no_journal() {
    let trial = Trial::of_creation();
    let interrupt = |child: &mut Child| {
        press_ctrl_c(&trial.workspace, child);
        let status = child.wait().unwrap();
        assert!(status.success() || status.signal() == Some(SIGINT), "{status}");
        assert!(!trial.workspace.path(JOURNAL).exists());
    };
    trial.stop_at_many_moments(interrupt, |left| trial.assert_all_or_nothing(left));
}

#[test]
fn ctrl_c_rolls_back_a_writer_even_while_it_waits_for_a_reader() {
    for trial in [Trial::of_ingest(), Trial::of_reparse()] {
        trial.reset();
        let reader = trial.workspace.connect();
        reader.execute_batch("BEGIN; CREATE TEMP TABLE held AS SELECT * FROM hosts").unwrap();
        let mut child = trial.workspace.command(trial.args).spawn().unwrap();
        wait_until(&mut child, &|| trial.workspace.path(JOURNAL).exists());
        // Time to reach the commit. If it has not, the outcome must be the same.
        sleep(trial.duration);
        press_ctrl_c(&trial.workspace, &mut child);
        assert_eq!(child.wait().unwrap().signal(), Some(SIGINT));
        drop(reader);
        assert!(!trial.workspace.path(JOURNAL).exists());
        trial.recover(|left| assert_eq!(left, trial.before));
    }
}

#[test]
fn a_file_size_limit_is_a_clear_error_and_loses_nothing() {
    let trial = Trial::of_ingest();
    let (first, last) = (trial.file.as_ref().unwrap().len(), trial.workspace.bytes(DATABASE).len());
    for limit in [1000, first / 2, first + 5000, last - 5000] {
        trial.reset();
        let script = format!("ulimit -f {}; exec \"$0\" ingest new", limit / 512);
        trial.workspace.shell(&script).exits(2).says("gpudb.db: ").says("is the disk full");
        trial.recover(|left| trial.assert_whole_hosts(left));
    }
}

#[test]
fn a_file_size_limit_spoils_neither_a_new_database_nor_a_rebuild() {
    for trial in [Trial::of_creation(), Trial::of_reparse()] {
        for blocks in [1, 100] {
            trial.reset();
            let script = format!("ulimit -f {blocks}; exec \"$0\" {}", trial.args.join(" "));
            trial.workspace.shell(&script).exits(2).says("is the disk full");
            trial.recover(|left| assert_eq!(left, trial.before));
        }
    }
}
