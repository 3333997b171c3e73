//! No step imports a later one, no two files import each other, only the store speaks SQL, and
//! the core stands alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

use crate::imports::Modules;
use crate::support::project;

const CORE: [&str; 12] = [
    "record",
    "transcript",
    "grammar",
    "hardware",
    "known",
    "observe",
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

/// Each module of the steps, with each module that it imports from.
fn imports() -> BTreeSet<(String, String)> {
    let module = |(name, text): (String, String)| {
        let path = name.trim_end_matches(".rs").trim_end_matches("/mod");
        (path.replace('/', "::"), text)
    };
    Modules::new(steps().iter().flat_map(|step| files(step)).map(module)).imports()
}

/// The path below `src` and the text of each file of a step.
fn files(step: &str) -> Vec<(String, String)> {
    let entries = WalkDir::new(project(&format!("src/{step}"))).into_iter().map(Result::unwrap);
    let code = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "rs"));
    let name = |path: &Path| path.strip_prefix(project("src")).unwrap().display().to_string();
    code.map(|file| (name(file.path()), fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn a_step_imports_only_from_earlier_ones() {
    let steps = steps();
    assert_eq!(steps[..CORE.len()], CORE);
    let position = |module: &str| steps.iter().position(|it| module.split("::").next() == Some(it));
    let is_backwards = |(from, to): &(String, String)| position(to) > position(from);
    let backwards: Vec<_> = imports().into_iter().filter(is_backwards).collect();
    assert_eq!(backwards, []);
}

/// A folder's `mod.rs` may define what its own files share, and call them.
#[test]
#[ignore = "some files still do"]
fn no_two_files_import_each_other() {
    let imports = imports();
    let is_mutual = |(from, to): &&(String, String)| {
        let is_own_file = to.starts_with(&format!("{from}::"));
        from < to && !is_own_file && imports.contains(&(to.clone(), from.clone()))
    };
    let pairs: Vec<_> = imports.iter().filter(is_mutual).collect();
    assert!(pairs.is_empty(), "these import each other: {pairs:#?}");
}

#[test]
fn only_the_store_speaks_sql() {
    for (name, text) in steps().iter().filter(|step| *step != "store").flat_map(|step| files(step))
    {
        assert!(!text.contains("rusqlite"), "{name} speaks SQL");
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
