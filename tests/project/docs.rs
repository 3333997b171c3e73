//! The manual says what the binary does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Workspace, project};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|end| end == "md"));
    let paths = paths.chain([project("README.md").into()]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// What a shell prints for a line, messages included.
fn shell(workspace: &Workspace, line: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_gpudb")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(workspace.path(""));
    String::from_utf8(command.env("PATH", path).env_remove("GPUDB_DB").output().unwrap().stdout)
        .unwrap()
}

/// A line of `...` stands for any lines, and ` ...` at the end of one for the rest of it.
fn is_shown_by(printed: &[&str], shown: &[&str]) -> bool {
    match (printed, shown) {
        (_, ["...", rest @ ..]) => {
            (0..=printed.len()).any(|skip| is_shown_by(&printed[skip..], rest))
        }
        ([line, more @ ..], [expected, rest @ ..]) => {
            expected.strip_suffix(" ...").map_or(line == expected, |start| line.starts_with(start))
                && is_shown_by(more, rest)
        }
        _ => printed.is_empty() && shown.is_empty(),
    }
}

/// Each page's `console` blocks run in order, in a folder that holds `corpus/` and `tests/`.
#[test]
fn examples_print_what_they_show() {
    let mut count = 0;
    for (path, page) in pages() {
        let workspace = Workspace::new();
        for folder in ["corpus", "tests"] {
            std::os::unix::fs::symlink(project(folder), workspace.path(folder)).unwrap();
        }
        let blocks =
            page.split("```console").skip(1).map(|block| block.split("\n```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let shown: Vec<_> = example.trim_end().lines().collect();
            let mut printed = shell(&workspace, shown[0]);
            // `make-sweeps.sh` dates its nights back from today, and the manual shows them in March.
            for age in 0..5 {
                let night = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * age);
                printed = printed
                    .replace(&night.strftime("%F").to_string(), &format!("2026-03-0{}", 5 - age));
            }
            let is_right = is_shown_by(&printed.lines().collect::<Vec<_>>(), &shown[1..]);
            assert!(is_right, "{}: `{}` now prints:\n{printed}", path.display(), shown[0]);
            count += 1;
        }
    }
    assert!(count >= 4);
}

/// `UPDATE_DOCS=1 cargo test --test project` rewrites them.
#[test]
fn generated_pages_are_current() {
    const MARK: &str = "<!-- The rest is the output of: ";
    let mut count = 0;
    for (path, page) in pages() {
        let Some((written, rest)) = page.split_once(MARK) else { continue };
        let (line, _) = rest.split_once(" -->").unwrap();
        let current = format!("{written}{MARK}{line} -->\n\n{}", shell(&Workspace::new(), line));
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &current).unwrap();
        } else {
            assert!(page == current, "{} is stale; run with UPDATE_DOCS=1", path.display());
        }
        count += 1;
    }
    assert_eq!(count, 2, "the fields and the checks");
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    for (path, page) in pages() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("(docs/{name})")), "{name}");
        let links = page.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            assert!(path.with_file_name("").join(link).exists(), "{name} links to {link}");
        }
    }
}
