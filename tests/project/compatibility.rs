//! A database that a release wrote opens whole in every later one.
//!
//! `frozen/` has a database of each released format beside the answers that it must give. Neither
//! is ever made again.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::Value;

use crate::support::{Workspace, project};

/// Later releases may add keys to an object, and nothing else.
fn holds(actual: &Value, promised: &Value) -> bool {
    match (actual, promised) {
        (Value::Object(actual), Value::Object(promised)) => promised
            .iter()
            .all(|(key, promised)| actual.get(key).is_some_and(|actual| holds(actual, promised))),
        (Value::Array(actual), Value::Array(promised)) => {
            actual.len() == promised.len() && actual.iter().zip(promised).all(|(a, b)| holds(a, b))
        }
        _ => actual == promised,
    }
}

fn assert_answers(workspace: &Workspace, database: &str, answers: &Value) {
    workspace.set_clock(answers["now"].as_str().unwrap());
    for question in answers["commands"].as_array().unwrap() {
        let args = question["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let answer =
            workspace.json(&["--db", database].into_iter().chain(args).collect::<Vec<_>>());
        assert!(holds(&answer, &question["answer"]), "{} gives {answer:#}", question["args"]);
    }
}

fn select<T: rusqlite::types::FromSql>(database: &Path, sql: &str) -> T {
    Connection::open(database).unwrap().query_row(sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn every_released_format_opens_whole() {
    const SCHEMA: &str = "SELECT group_concat(sql ORDER BY name) FROM sqlite_schema";
    let new = Workspace::with_corpus();
    let newest: u32 = select(&new.path("gpudb.db"), "PRAGMA user_version");
    for format in 1..=newest {
        let (workspace, _, answers) = with_released(format);
        let database = workspace.path("gpudb.db");
        assert_answers(&workspace, "gpudb.db", &answers);
        // An edited migration would give new databases another schema than this one has.
        assert_eq!(
            select::<String>(&database, SCHEMA),
            select::<String>(&new.path("gpudb.db"), SCHEMA)
        );

        workspace.run(&["export", "originals"]).exits(0);
        for (file, hash) in answers["originals"].as_object().unwrap() {
            let original = fs::read(workspace.path("originals").join(file)).unwrap();
            assert_eq!(blake3::hash(&original).to_hex().as_str(), hash, "{file}");
        }
        workspace.run(&["reparse"]).exits(0);
        assert_answers(&workspace, "gpudb.db", &answers);
        workspace.run(&["--db", "restored.db", "ingest", "originals"]).exits(0);
        assert_answers(&workspace, "restored.db", &answers);
    }
}

/// A folder with a released database, which is also returned, and the answers that it must give.
fn with_released(format: u32) -> (Workspace, Vec<u8>, Value) {
    let frozen = |ending| {
        fs::read(project(&format!("tests/project/frozen/format-{format}.{ending}"))).unwrap()
    };
    let (workspace, released) =
        (Workspace::new(), zstd::decode_all(&frozen("db.zst")[..]).unwrap());
    workspace.write("gpudb.db", &released);
    (workspace, released, serde_json::from_slice(&frozen("json")).unwrap())
}

#[test]
fn a_released_database_answers_where_it_cannot_be_written() {
    for format in [1, 2] {
        let (workspace, released, answers) = with_released(format);
        // Permissions do not bind root, and nobody can write a journal where a link leads nowhere.
        std::os::unix::fs::symlink("absent/journal", workspace.path("gpudb.db-journal")).unwrap();
        workspace.run(&["incidents"]).exits(0).says("a temporary copy was upgraded");
        assert_answers(&workspace, "gpudb.db", &answers);
        assert!(fs::read(workspace.path("gpudb.db")).unwrap() == released);
    }
}

#[test]
fn a_migration_that_is_killed_loses_nothing() {
    for format in [1, 2] {
        let (workspace, _, answers) = with_released(format);
        let mut child = workspace.command(&["hosts"]).spawn().unwrap();
        // The journal is there from the migration's first write to its commit.
        while !workspace.path("gpudb.db-journal").exists() {
            assert!(child.try_wait().unwrap().is_none(), "the migration was never seen at work");
            std::thread::yield_now();
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_answers(&workspace, "gpudb.db", &answers);
        assert_eq!(select::<String>(&workspace.path("gpudb.db"), "PRAGMA integrity_check"), "ok");
    }
}

/// Otherwise a database would keep the old results and not know it.
#[test]
fn the_corpus_gives_other_results_only_under_a_new_revision() {
    let workspace = Workspace::new();
    let mut files: Vec<_> =
        walkdir::WalkDir::new(project("corpus")).into_iter().map(Result::unwrap).collect();
    files.sort_by(|a, b| a.path().cmp(b.path()));
    // Written anew at one time, since a checkout's modification times break ties.
    for file in files.iter().filter(|file| file.file_type().is_file()) {
        let name = file.path().strip_prefix(project("")).unwrap();
        let copy = workspace.write(name, fs::read(file.path()).unwrap());
        fs::File::open(copy).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    workspace.run(&["ingest", "corpus"]).exits(0);
    let mut results =
        workspace.output(&["parse", "corpus"]) + &workspace.output(&["show", "*", "-f", "json"]);
    // The corpus is all dumps, and the tickets have the lines that stand around one.
    let tickets = fs::read_dir(project("tests/tickets")).unwrap().map(|it| it.unwrap().path());
    for ticket in tickets.filter(|path| path.with_extension("json").exists()) {
        let name = Path::new("tickets").join(ticket.with_extension("md").file_name().unwrap());
        workspace.write(name, fs::read(ticket.with_extension("md")).unwrap());
    }
    let tickets = workspace.output(&["parse", "tickets"]);
    assert!(tickets.contains("\"basis\": \"stated\""));
    results += &tickets;
    let revision: u32 = select(&workspace.path("gpudb.db"), "SELECT revision FROM derivation");
    let hash = blake3::hash(results.as_bytes()).to_hex();
    let known = fs::read_to_string(project("tests/project/revisions.txt")).unwrap();
    assert_eq!(
        known.lines().nth(revision as usize - 1),
        Some(format!("{revision} {}", &hash[..16]).as_str()),
        "raise REVISION in src/replay/mod.rs, and add its line to tests/project/revisions.txt"
    );
}

#[test]
fn a_command_on_files_and_a_dry_run_leave_an_older_database_untouched() {
    let (workspace, released, _) = with_released(1);
    let (database, dump) = (workspace.path("gpudb.db"), project("corpus/mi300x-node/rocminfo.txt"));
    for command in [&["check"][..], &["report"], &["show"], &["ingest", "--dry-run"]] {
        workspace.run(&[command, &[&dump]].concat()).exits(0);
        assert!(fs::read(&database).unwrap() == released, "{command:?}");
    }
}
