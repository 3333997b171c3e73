//! Getting the originals back, and the fleet from them.

use std::fs;
use std::os::unix::fs::symlink;

use walkdir::WalkDir;

use crate::fixtures::{gzip, labelled, rocminfo, tar, with_runtime, zip};
use crate::support::{Workspace, project};

const MANIFEST: &str = "gpudb-manifest.jsonl";

/// A sweep with failures, a host with a history, and hosts whose answers are no text.
fn varied_fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.ingest(&[&project("tests/sweeps/pdsh.txt"), "--tag", "site=lab1"]);
    for (version, at) in [("1.1", "2026-03-01"), ("1.2", "2026-03-02"), ("1.1", "2026-03-03")] {
        let args = ["ingest", "-", "--host", "site/ws 1", "--at", at, "--tag", "site=lab2"];
        workspace.pipe(with_runtime(version), &args).exits(0);
    }
    let answer = |host: &str, text: &str| format!("{host} | CHANGED | rc=0 >>\n{text}");
    let odd = answer("well", &rocminfo(9)) + &answer("mute", "") + &answer("noisy", "\x01\x02\n");
    workspace.pipe(odd, &["ingest", "-"]).exits(0).prints("3 hosts");
    workspace
}

fn everything(workspace: &Workspace) -> impl PartialEq + std::fmt::Debug + use<> {
    let fields = workspace.rows("SELECT * FROM properties ORDER BY host, device, field");
    (workspace.contents(), fields, workspace.json(&["history"]), workspace.json(&["check"]))
}

/// Each file below the folder with its bytes, in order of name.
fn files(workspace: &Workspace, folder: &str) -> Vec<(String, Vec<u8>)> {
    let entries = WalkDir::new(workspace.path(folder)).sort_by_file_name();
    let files = entries.into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(workspace.path("")).unwrap();
        (name.to_str().unwrap().to_owned(), workspace.bytes(name))
    };
    files.map(read).collect()
}

#[test]
fn an_export_restores_fleet_history_tags_and_evidence() {
    let (original, restored) = (varied_fleet(), Workspace::new());
    original.run(&["export", "out"]).exits(0).prints("11 originals of 10 hosts");
    for _ in 0..2 {
        restored.ingest(&["--strict", original.path("out").to_str().unwrap()]);
        assert_eq!(everything(&restored), everything(&original));
    }
    assert_eq!(restored.json(&["history", "site/ws 1"]).as_array().unwrap().len(), 3);
    assert_eq!(restored.output(&["hosts", "--tag", "site=lab1", "-f", "hostlist"]), "n[01-06]\n");
    restored.output(&["export", "out"]);
    let texts = |workspace| files(workspace, "out/gpudb-originals");
    assert_eq!(texts(&restored), texts(&original));
}

#[test]
fn an_archived_export_restores_wherever_its_manifest_stands() {
    let original = varied_fleet();
    original.output(&["export", "out"]);
    let (mut members, expected) = (files(&original, "out"), everything(&original));
    for turn in [0, 1, 5] {
        members.rotate_left(turn);
        for archive in [gzip(tar(&members)), zip(&members)] {
            let restored = Workspace::new();
            restored.write("backup", archive);
            restored.ingest(&["--strict", "backup"]);
            assert_eq!(everything(&restored), expected);
        }
    }
}

#[test]
fn an_export_merges_into_another_database() {
    let (mine, theirs) = (Workspace::new(), Workspace::new());
    mine.write("2026-03-01/n1", with_runtime("1.1"));
    mine.write("2026-03-01/n2", rocminfo(2));
    mine.ingest(&["2026-03-01", "--tag", "from=me"]);
    theirs.write("2026-03-02/n1", with_runtime("1.2"));
    theirs.write("2026-03-02/n3", rocminfo(3));
    theirs.ingest(&["2026-03-02"]);
    mine.output(&["export", "out"]);
    theirs.ingest(&[mine.path("out").to_str().unwrap()]);
    assert_eq!(theirs.hosts(), ["n1", "n2", "n3"]);
    let runtimes = "SELECT runtime_version FROM dumps WHERE host = 'n1' ORDER BY at";
    assert_eq!(theirs.rows(runtimes), ["1.1", "1.2"]);
    assert_eq!(theirs.output(&["hosts", "--tag", "from=me", "-f", "hostlist"]), "n[1-2]\n");
}

#[test]
fn a_file_comes_back_byte_for_byte_and_a_swept_host_less_its_labels() {
    let workspace = Workspace::new();
    let marked = format!("\u{feff}{}", rocminfo(1).replace('\n', "\r\n"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"caf\xe9\n", rocminfo(2).as_bytes()].concat();
    workspace.write("d/n1", &utf16);
    workspace.write("d/n2", &latin1);
    workspace.write("d/sweep", labelled("n3: ", &rocminfo(3)) + &labelled("n4: ", &rocminfo(4)));
    workspace.ingest(&["d", "--at", "2026-03-01"]);
    workspace.output(&["export", "out", "--host", "n[1-3]"]);
    let file = |host, bytes| (format!("out/gpudb-originals/20260301T000000Z/{host}.txt"), bytes);
    let expected = [file("n1", utf16), file("n2", latin1), file("n3", rocminfo(3).into())];
    assert_eq!(files(&workspace, "out/gpudb-originals"), expected);
}

#[test]
fn hostile_host_names_stay_inside_the_folder_and_survive() {
    let (workspace, restored) = (Workspace::new(), Workspace::new());
    let (absolute, long) = (workspace.path("escaped"), "n".repeat(300));
    let absolute = absolute.to_str().unwrap();
    let mut names = ["../../../up", absolute, "..", "a/b", "a_b", "A_B", "a\\b", "x\ny", &long];
    for (serial, name) in names.iter().enumerate() {
        let args = ["ingest", "-", "--host", name, "--at", "2026-03-01"];
        workspace.pipe(rocminfo(serial), &args).exits(0);
    }
    workspace.output(&["export", "in/out"]);
    let inside = files(&workspace, "in/out/gpudb-originals/20260301T000000Z");
    assert_eq!(inside.len(), names.len());
    assert_eq!(files(&workspace, "").len(), names.len() + ["gpudb.db", MANIFEST].len());
    restored.ingest(&[workspace.path("in/out").to_str().unwrap()]);
    names.sort();
    assert_eq!(restored.hosts(), names);
}

#[test]
fn export_never_overwrites_or_follows_a_link() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..2);
    workspace.ingest(&["fleet"]);
    workspace.write("out/notes.txt", "mine");
    workspace.output(&["export", "out"]);
    fs::create_dir(workspace.path("linked")).unwrap();
    symlink("../fleet", workspace.path("linked/gpudb-originals")).unwrap();
    let before = files(&workspace, "");
    for folder in ["out", "linked"] {
        workspace.run(&["export", folder]).exits(2).says("never overwrites");
    }
    workspace.run(&["export", "out/notes.txt"]).exits(2).says("cannot write out/notes.txt");
    workspace.run(&["export", "new", "--tag", "no=such"]).exits(2).says("no host matches");
    assert!(files(&workspace, "") == before);
    assert_eq!(workspace.bytes("out/notes.txt"), b"mine");
}

#[test]
fn a_damaged_export_is_refused_rather_than_misnamed() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..3);
    workspace.ingest(&["fleet", "--at", "2026-03-01", "--db", "first.db"]);
    workspace.output(&["export", "out", "--db", "first.db"]);
    let manifest = workspace.bytes(format!("out/{MANIFEST}"));
    workspace.run(&["ingest", "out", "--host", "x"]).exits(2).says("leave --host and --at out");
    workspace.write(format!("out/{MANIFEST}"), &manifest[..manifest.len() - 9]);
    let ran = workspace.run(&["ingest", "out"]).exits(2);
    ran.says("line 3 is not a manifest record").says("n0.txt and 2 other files: not listed");

    workspace.write(format!("out/{MANIFEST}"), manifest);
    fs::remove_file(workspace.path("out/gpudb-originals/20260301T000000Z/n1.txt")).unwrap();
    workspace.run(&["ingest", "out"]).exits(2).says("n1.txt: listed in the manifest but not read");
    assert_eq!(workspace.hosts(), ["n0", "n2"]);
    assert!(workspace.ingest(&["out/gpudb-originals"]).contains("2 unchanged"));
}

#[test]
fn a_manifest_cannot_have_a_file_outside_its_folder_read() {
    let workspace = Workspace::new();
    workspace.write("private.txt", rocminfo(1));
    let record = serde_json::json!({
        "file": "../private.txt", "host": "n1", "source": "x",
        "at": "2026-03-01T00:00:00Z", "modified": "2026-03-01T00:00:00Z",
    });
    workspace.write(format!("out/{MANIFEST}"), record.to_string());
    workspace.run(&["ingest", "out"]).exits(2).says("but not read");
    assert!(!workspace.path("gpudb.db").exists());
}

#[test]
fn of_an_export_and_the_database_the_later_tag_and_retirement_stand() {
    let workspace = Workspace::new();
    let state = |database| {
        workspace.output(&["--db", database, "hosts", "--tag", "rack=new", "-f", "hostlist"])
    };
    workspace.write_fleet("fleet", 1..3);
    workspace.ingest(&["fleet", "--tag", "rack=old"]);
    workspace.output(&["retire", "n1"]);
    workspace.output(&["export", "older"]);
    workspace.output(&["retire", "n1", "--undo"]);
    workspace.ingest(&["fleet", "--tag", "rack=new"]);
    workspace.output(&["export", "newer"]);
    workspace.ingest(&["older"]);
    workspace.ingest(&["older", "--db", "copy.db"]);
    workspace.ingest(&["newer", "--db", "copy.db"]);
    assert_eq!([state("gpudb.db"), state("copy.db")], ["n[1-2]\n"; 2]);
}
