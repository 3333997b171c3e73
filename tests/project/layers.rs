//! No step imports a later one, only the store speaks SQL, and the core stands alone.

use std::fs;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::project;

const CORE: [&str; 11] = [
    "record",
    "transcript",
    "grammar",
    "observe",
    "hardware",
    "machine",
    "read",
    "fleet",
    "check",
    "render",
    "library",
];

/// What the core does without, each with the code that would bring it in.
const WORLD: [(&str, &str); 7] = [
    ("a file", r"\b(fs|File|walkdir|same_file)::|\b(stdin|stdout|stderr)\(|\be?println!"),
    ("the environment", r"\b(env|process|net)::"),
    ("compression", r"\b(zstd|flate2|tar|zip|liblzma|lzma_rust2|xz2)::"),
    ("a clock", r"::now\(|TimeZone::system"),
    ("threads", r"\brayon\b|\bstd::thread\b"),
    ("an argument parser", r"\bclap"),
    ("global mutable state", r"thread_local!|\bstatic (mut|\w+: [^=]*(Mutex|RwLock|Atomic))"),
];

/// The modules, in the order of lib.rs.
fn steps() -> Vec<String> {
    let library = fs::read_to_string(project("src/lib.rs")).unwrap();
    let names = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    names.map(str::to_owned).collect()
}

/// The name and the text of each file of a step.
fn files(step: &str) -> Vec<(String, String)> {
    let entries = WalkDir::new(project(&format!("src/{step}"))).into_iter().map(Result::unwrap);
    let code = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"));
    code.map(|file| (file.path().display().to_string(), fs::read_to_string(file.path()).unwrap()))
        .collect()
}

#[test]
fn a_step_imports_only_from_earlier_ones() {
    let steps = steps();
    assert_eq!(steps[..CORE.len()], CORE);
    let import = Regex::new(r"crate::(\w+)").unwrap();
    for (index, step) in steps.iter().enumerate() {
        for (name, text) in files(step) {
            for (_, [used]) in import.captures_iter(&text).map(|found| found.extract()) {
                assert!(
                    !steps[index + 1..].iter().any(|later| later == used),
                    "{name} imports {used}"
                );
            }
            assert!(step == "store" || !text.contains("rusqlite"), "{name} speaks SQL");
        }
    }
}

#[test]
fn the_core_touches_nothing_but_its_arguments() {
    let files: Vec<_> = CORE.into_iter().flat_map(files).collect();
    for (what, pattern) in WORLD {
        let pattern = Regex::new(pattern).unwrap();
        for (name, text) in &files {
            assert_eq!(pattern.find(text).map(|found| found.as_str()), None, "{name} uses {what}");
        }
    }
}
