//! Deleting hosts.

use memchr::memmem;

use crate::fixtures::{DATABASE, rocminfo, uuid};
use crate::support::{Workspace, corpus};

fn fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 8..13);
    workspace.write("fleet/ticket-1", rocminfo(8));
    workspace.write("fleet/ticket-2", rocminfo(1));
    workspace.ingest(&["fleet"]);
    workspace
}

#[test]
fn names_ranges_and_globs_are_forgotten() {
    let workspace = fleet();
    let ran = workspace.run(&["forget", "n[9-10]", "ticket-*", "host:n12", "--yes"]);
    ran.exits(0).prints("Forgot 5 hosts");
    assert_eq!(workspace.hosts(), ["n11", "n8"]);
    workspace.assert_sound();
    // Its text was also that of a forgotten host.
    workspace.output(&["reparse"]);
    assert_eq!(workspace.rows("SELECT uuid FROM gpus WHERE host = 'n8'"), [uuid(8)]);
}

#[test]
fn forget_asks_first() {
    let workspace = fleet();
    for answer in ["", "\n", "n\n", "yesterday\n"] {
        workspace.pipe(answer, &["forget", "n8"]).exits(2).says("1 host (n8)").says("--yes");
    }
    assert_eq!(workspace.hosts().len(), 7);
    workspace.pipe("y\n", &["forget", "n8"]).exits(0);
    assert_eq!(workspace.hosts().len(), 6);
}

#[test]
fn one_unknown_name_forgets_nothing() {
    let workspace = fleet();
    for unknown in ["tickt-1", "gfx90a", "x*"] {
        workspace.run(&["forget", "n8", unknown, "--yes"]).exits(2).says("nothing was forgotten");
    }
    assert_eq!(workspace.hosts().len(), 7);
}

#[test]
fn a_name_that_looks_like_a_glob_is_meant_as_it_stands() {
    let workspace = fleet();
    workspace.pipe(rocminfo(0), &["ingest", "-", "--host", "n*"]).exits(0);
    workspace.run(&["forget", "n*", "--yes"]).exits(0).prints("Forgot 1 host");
    assert_eq!(workspace.hosts().len(), 7);
}

#[test]
fn an_emptied_database_takes_the_same_files_as_new() {
    let workspace = fleet();
    let before = workspace.contents();
    workspace.output(&["forget", "*", "--yes"]);
    assert_eq!(workspace.contents(), [""; 0]);
    assert!(workspace.ingest(&["fleet"]).contains("7 new"));
    assert_eq!(workspace.contents(), before);
}

#[test]
fn no_trace_of_a_host_stays_in_the_file() {
    let workspace = Workspace::new();
    let first = format!("rocminfo - Hidden Title\n{}", rocminfo(0xdead));
    workspace.write("case-4711/2026-03-01/secret-host.txt", first);
    workspace.write("case-4711/2026-03-02/secret-host.txt", corpus("w7900-desk/rocminfo.txt"));
    workspace.write_fleet("before", 0..40);
    workspace.write_fleet("after", 40..80);
    workspace.ingest(&["before"]);
    workspace.ingest(&["case-4711/2026-03-01", "--tag", "customer=Confidential"]);
    let mut traces: Vec<Vec<u8>> = vec![uuid(0xdead).into()];
    let holds = |trace: &Vec<u8>| memmem::find(&workspace.bytes(DATABASE), trace).is_some();
    assert!(holds(&traces[0]));
    workspace.ingest(&["case-4711/2026-03-02", "after"]);

    let mut present: Vec<Vec<u8>> =
        ["secret-host", "case-4711", "Confidential", "Hidden Title", "W7900"].map(Vec::from).into();
    present
        .push(workspace.rows("SELECT uuid FROM gpus WHERE host = 'secret-host'")[0].clone().into());
    let connection = workspace.connect();
    let select = "SELECT hash, text FROM original JOIN sighting ON original = original.id
                  JOIN host ON host.id = host WHERE name = 'secret-host'";
    let mut select = connection.prepare(select).unwrap();
    for row in select.query_map([], |row| <(Vec<u8>, Vec<u8>)>::try_from(row)).unwrap() {
        let (hash, compressed) = row.unwrap();
        present.extend([hash, compressed[compressed.len() - 32..].to_vec()]);
    }
    assert_eq!(present.iter().filter(|trace| holds(trace)).count(), 10);
    traces.extend(present);

    workspace.output(&["forget", "secret-host", "--yes"]);
    for trace in traces {
        assert!(!holds(&trace), "{} is left", trace.escape_ascii());
    }
    assert_eq!(workspace.hosts().len(), 80);
}

#[test]
fn a_range_is_never_taken_for_a_glob() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 1..10);
    workspace.ingest(&["fleet"]);
    for range in ["n[9-1]", "n[1-9/0]", "n[1-9:2]", "n[1-3, 5]", "n[10-20]*", "n[1-9"] {
        workspace.run(&["forget", range, "--yes"]).exits(2).says("cannot read the host range");
    }
    workspace.run(&["forget", "n[1-9/2]", "--yes"]).exits(0);
    assert_eq!(workspace.hosts(), ["n2", "n4", "n6", "n8"]);
    workspace.run(&["forget", "n[1-4]*", "--yes"]).exits(0);
    assert_eq!(workspace.hosts(), ["n6", "n8"]);
}

#[test]
fn one_sweep_is_taken_out_and_the_night_before_is_current_again() {
    let workspace = Workspace::new();
    workspace.write_fleet("sweeps/2026-03-01", 0..2);
    workspace.write_at("sweeps/2026-03-02/n0.txt", rocminfo(7), "2026-03-02T02:00:00Z");
    workspace.write_at("sweeps/2026-03-02/n9.txt", rocminfo(9), "2026-03-02T02:03:00Z");
    workspace.ingest(&["sweeps/2026-03-01"]);
    let before = workspace.contents();
    for when in ["2026-03-02", "2026-03-02T02:00:00Z"] {
        workspace.ingest(&["sweeps"]);
        workspace.run(&["forget", "--at", when]).exits(2).says("Delete 2 sightings of 2 hosts");
        workspace.run(&["forget", "--at", when, "--yes"]).exits(0);
        assert_eq!(workspace.contents(), before);
        workspace.assert_sound();
    }
    workspace
        .run(&["forget", "--at", "2026-03-09", "--yes"])
        .exits(2)
        .says("nothing was seen then");
}

#[test]
fn thinning_keeps_the_nights_on_either_side_of_a_change() {
    let workspace = Workspace::new();
    for day in 10..=24 {
        workspace.write(format!("sweeps/2026-03-{day}/n0.txt"), rocminfo(usize::from(day >= 15)));
    }
    workspace.ingest(&["sweeps"]);
    let history = workspace.json(&["history"]);
    workspace.run(&["forget", "--before", "2026-03-21", "--yes"]).exits(0).prints("8 sightings");
    let days = workspace.rows("SELECT substr(at, 9, 2) FROM dumps ORDER BY 1");
    assert_eq!(days, ["10", "14", "15", "21", "22", "23", "24"]);
    assert_eq!(workspace.json(&["history"]), history);
}

#[test]
fn a_thread_goes_with_all_its_machines() {
    let workspace = Workspace::new();
    workspace.write_fleet("d", 0..1);
    let thread = std::fs::read(crate::support::project("tests/tickets/thread-two-machines.md"));
    workspace.write("d/t4821.md", thread.unwrap());
    workspace.ingest(&["d"]);
    workspace.run(&["forget", "t4821/machine-2", "-y"]).exits(0).says("also that of t4821");
    workspace.ingest(&["d"]);
    workspace.run(&["forget", "t4821", "-y"]).exits(0).prints("t4821/machine-2");
    assert_eq!(workspace.rows("SELECT count(*) FROM original"), ["1"]);
}
