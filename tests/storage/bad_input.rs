//! Input that holds no dump, cannot be read or passes a limit.

use std::fs::File;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::fixtures::{gzip, labelled, rocminfo, tar, zstd};
use crate::support::{Ran, Workspace};

const LINE_LIMIT: usize = 16 << 20;
const TEXT_LIMIT: u64 = 2 << 30;

/// The folder `d` has a good file on each side of `d/m`, which `make` is to create.
#[track_caller]
fn ingest_between_good_files(make: impl FnOnce(&Workspace)) -> Ran {
    let workspace = Workspace::new();
    workspace.write("d/a", rocminfo(1));
    workspace.write("d/z", rocminfo(2));
    make(&workspace);
    let ran = workspace.run(&["ingest", "d"]);
    assert_eq!(workspace.hosts(), ["a", "z"], "{ran:#?}");
    ran
}

#[track_caller]
fn ingest_file(bytes: impl AsRef<[u8]>) -> Ran {
    ingest_between_good_files(|workspace| drop(workspace.write("d/m", bytes)))
}

#[test]
fn a_file_over_2_gib_is_refused_by_its_size() {
    let ran = ingest_between_good_files(|workspace| {
        let path = workspace.write("d/m", rocminfo(3).repeat(5));
        File::options().write(true).open(path).unwrap().set_len(TEXT_LIMIT + 1).unwrap();
    });
    ran.exits(2).says("error: d/m: larger than the limit of 2 GiB");
}

#[test]
fn a_member_over_2_gib_is_refused_by_its_size() {
    let mut header = tar::Header::new_gnu();
    header.set_path("huge").unwrap();
    header.set_size(TEXT_LIMIT + 1);
    header.set_cksum();
    let archive = [header.as_bytes(), rocminfo(3).repeat(5).as_bytes()].concat();
    ingest_file(archive).exits(2).says("error: d/m!/huge: larger than the limit of 2 GiB");
}

#[test]
#[cfg(target_os = "linux")]
fn a_text_that_outgrows_the_memory_is_refused() {
    let workspace = Workspace::new();
    workspace.write("d/a", rocminfo(1));
    workspace.write("d/m.zst", zstd("no dump here\n".repeat(1 << 20)).repeat(40));
    workspace.write("d/z", rocminfo(2));
    let ran = workspace.shell("ulimit -v 524288; RAYON_NUM_THREADS=2 exec \"$0\" ingest d");
    ran.exits(2).says("error: d/m.zst: too large for the memory");
    assert_eq!(workspace.hosts(), ["a", "z"]);
}

#[test]
fn a_line_over_16_mib_is_refused_however_it_is_packed() {
    let text = rocminfo(3) + &"x".repeat(LINE_LIMIT + 1) + "\n";
    for bytes in [zstd(&text), zstd(tar(&[("n3", &text)])), text.into_bytes()] {
        ingest_file(bytes).exits(2).says("error: d/m").says("limit of 16 MiB");
    }
}

#[test]
fn a_range_over_100_000_hosts_is_refused() {
    let sweep = labelled("n[0-100000]: ", &rocminfo(3));
    ingest_file(sweep).exits(2).says("error: d/m: ").says("limit of 100,000 hosts");
}

#[test]
fn ranges_over_1_000_000_hosts_in_all_are_refused() {
    let block = |rack| labelled(&format!("r{rack}n[1-100000]: "), &rocminfo(3));
    let sweep: String = (0..11).map(block).collect();
    ingest_file(sweep).exits(2).says("error: d/m: ").says("limit of 1,000,000 hosts");
}

#[test]
fn a_million_line_numbers_are_not_taken_for_too_many_hosts() {
    let log = rocminfo(3) + &"\n".repeat(1_000_001);
    let numbered = (1..).zip(log.lines()).map(|(number, line)| format!("{number}: {line}\n"));
    let workspace = Workspace::new();
    workspace.write("n3", numbered.collect::<String>());
    workspace.run(&["ingest", "n3"]).exits(0);
    assert_eq!(workspace.hosts(), ["n3"]);
}

#[test]
fn a_dump_over_4096_devices_is_refused() {
    let device = |number| format!(" +-- Device #{number}: gfx90a\n");
    let list = "Platform #0: AMD\n".to_owned() + &(0..4097).map(device).collect::<String>();
    ingest_file(list).exits(2).says("error: d/m: ").says("limit of 4,096 devices");
}

#[test]
fn what_holds_no_dump_is_skipped_with_its_reason() {
    let many_layers = (0..6).fold(rocminfo(3).into_bytes(), |bytes, _| gzip(bytes));
    for (bytes, reason) in [
        (Vec::new(), "empty"),
        ((0..=255).collect(), "binary data"),
        (b"Agent 2 has a gfx90c.\n".to_vec(), "no rocminfo, clinfo or HIP banner"),
        (many_layers, "compressed too many times"),
    ] {
        ingest_file(bytes)
            .exits(0)
            .says(&format!("skipped d/m: {reason}"))
            .prints("1 file skipped");
    }
}

#[test]
fn a_fifo_in_a_folder_is_not_opened() {
    let ran = ingest_between_good_files(|workspace| drop(workspace.shell("mkfifo d/m").exits(0)));
    ran.exits(0).says("skipped d/m: not a regular file");
}

#[test]
fn links_that_dangle_or_loop_are_skipped() {
    for target in ["nowhere", "m", "."] {
        let link = |workspace: &Workspace| symlink(target, workspace.path("d/m")).unwrap();
        ingest_between_good_files(link).exits(0).says("skipped d/m: a link that dangles or loops");
    }
}

#[test]
fn the_database_in_the_folder_is_passed_over() {
    let workspace = Workspace::new();
    workspace.write("n1.txt", rocminfo(1));
    workspace.ingest(&["."]);
    symlink("gpudb.db", workspace.path("alias")).unwrap();
    for database in ["gpudb.db", "alias"] {
        let ran = workspace.run(&["ingest", ".", "--db", database]).exits(0);
        ran.says("./gpudb.db: the database itself").says("./alias: the database itself");
    }
    assert_eq!(workspace.hosts(), ["n1"]);
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_are_read_and_stay_apart() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let workspace = Workspace::new();
    let names = [b"d/caf\xe8.txt", b"d/caf\xe9.txt"].map(|name| OsStr::from_bytes(name));
    names.iter().for_each(|name| drop(workspace.write(name, rocminfo(1))));
    Ran::from(workspace.command(&["ingest"]).arg(names[0]).output().unwrap()).exits(0);
    workspace.ingest(&["d"]);
    assert_eq!(workspace.hosts(), ["caf%E8", "caf%E9"]);
}

#[test]
fn a_missing_path_is_trouble_after_the_rest_is_stored() {
    let workspace = Workspace::new();
    workspace.write("n1", rocminfo(1));
    let ran = workspace.run(&["ingest", "absent", "n1"]).exits(2);
    ran.says("error: absent: No such file").prints("1 refused");
    assert_eq!(workspace.hosts(), ["n1"]);
}

#[test]
fn strict_makes_a_skipped_file_trouble() {
    let workspace = Workspace::new();
    workspace.write("d/n1", rocminfo(1));
    workspace.write("d/notes", "nothing\n");
    for command in ["ingest", "parse"] {
        workspace.run(&[command, "d", "--strict"]).exits(2).says("skipped d/notes").prints("n1");
        workspace.run(&[command, "d"]).exits(0).says("skipped d/notes");
    }
}

#[test]
fn no_dump_at_all_is_trouble() {
    let workspace = Workspace::new();
    workspace.write("notes", "nothing\n");
    let nothing = json!({"dumps": [], "companions": [], "observations": []});
    assert_eq!(workspace.run(&["parse", "notes"]).exits(2).json(), nothing);
    workspace.run(&["ingest", "notes", "--strict"]).exits(2).says("no dump found");
    workspace.run(&["ingest", "-"]).exits(2).says("skipped -: empty");
}

#[test]
fn off_a_terminal_a_clean_ingest_says_nothing() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..300);
    assert_eq!(workspace.run(&["ingest", "fleet"]).exits(0).stderr, "");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..20);
    for args in [
        &["ingest", "fleet"][..],
        &["parse", "fleet"],
        &["parse", "--explain", "fleet"],
        &["sql", "SELECT * FROM properties"],
        &["sql", "SELECT * FROM properties", "--format", "csv"],
        &["sql", "SELECT * FROM properties", "--format", "json"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(workspace.command(args).stdout(writer).output().unwrap());
        assert_eq!(ran.exits(0).stderr, "", "{args:?}");
    }
    assert_eq!(workspace.hosts().len(), 20);
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_trouble() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..1);
    for args in ["ingest fleet", "parse fleet", "sql 'SELECT 1' -f csv", "sql 'SELECT 1' -f json"] {
        let ran = workspace.shell(&format!("exec \"$0\" {args} > /dev/full"));
        ran.exits(2).says("cannot write the output: No space left");
    }
}
