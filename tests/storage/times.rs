//! When a text was seen, and which text is current.

use jiff::Timestamp;

use crate::fixtures::{CLINFO, DATABASE, labelled, rocminfo, with_runtime};
use crate::support::{Workspace, column, project};

const A: &str = "1.1";
const B: &str = "1.2";

fn day(day: usize) -> String {
    format!("2026-03-{day:02}T02:00:00Z")
}

impl Workspace {
    /// Writes a file of host `n1` on a day, and ingests it.
    fn collect(&self, folder: &str, text: &str, on: usize) {
        self.write_at(&format!("{folder}/n1"), text, &day(on));
        self.ingest(&[folder]);
    }

    /// Each sighting as its day of the month and its runtime, or else its tool.
    fn sightings(&self) -> Vec<String> {
        self.rows(
            "SELECT substr(at, 9, 2) + 0, coalesce(runtime_version, tool) FROM dumps ORDER BY 1, 2",
        )
    }

    fn runtime(&self) -> Vec<String> {
        self.rows("SELECT value FROM properties WHERE field = 'runtime_version'")
    }
}

#[test]
fn the_flag_beats_a_date_in_the_path_which_beats_the_files_time() {
    let workspace = Workspace::new();
    for name in ["2026-02-01/a", "2026-02-01/b", "2026-02-01/c.20260202T143005Z", "d"] {
        workspace.write_at(name, rocminfo(0), "2026-01-01T01:02:03.9Z");
    }
    workspace.ingest(&["2026-02-01/a", "--at", "2026-04-01T12:00+02:00"]);
    workspace.ingest(&["2026-02-01/b", "2026-02-01/c.20260202T143005Z", "d"]);
    assert_eq!(
        workspace.rows("SELECT host, last_seen FROM hosts ORDER BY 1"),
        [
            "a 2026-04-01T10:00:00Z",
            "b 2026-02-01T00:00:00Z",
            "c 2026-02-02T14:30:05Z",
            "d 2026-01-01T01:02:03Z"
        ]
    );
    workspace.run(&["ingest", "d", "--at", "yesterday"]).exits(2).says("2026-03-01");
}

#[test]
fn standard_input_is_from_now() {
    let (workspace, start) = (Workspace::new(), Timestamp::now());
    workspace.pipe(rocminfo(0), &["ingest", "-", "--host", "n1"]).exits(0);
    let seen: Timestamp = workspace.rows("SELECT last_seen FROM hosts")[0].parse().unwrap();
    assert!((start.as_second()..=Timestamp::now().as_second()).contains(&seen.as_second()));
}

#[test]
fn the_same_files_again_change_no_byte() {
    let workspace = Workspace::with_corpus();
    let before = workspace.bytes(DATABASE);
    let dumps = &workspace.rows("SELECT count(*) FROM dump")[0];
    workspace.run(&["ingest", &project("corpus")]).prints(&format!(" 0 new, {dumps} unchanged"));
    assert!(workspace.bytes(DATABASE) == before);
}

#[test]
fn dated_texts_give_one_history_in_any_order() {
    for order in [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]] {
        let workspace = Workspace::new();
        for on in order {
            let text = with_runtime(if on == 2 { B } else { A });
            workspace.collect(&format!("2026-03-0{on}"), &text, 20);
        }
        assert_eq!(workspace.sightings(), ["1 1.1", "2 1.2", "3 1.1"], "{order:?}");
        assert_eq!(workspace.runtime(), [A]);
    }
}

#[test]
fn a_late_text_falls_between_two_equal_ones_by_modification_time() {
    for order in [[1, 3, 2], [3, 1, 2], [3, 2, 1], [2, 3, 1]] {
        let workspace = Workspace::new();
        for on in order {
            workspace.collect(&format!("copy{on}"), &with_runtime(if on == 2 { B } else { A }), on);
        }
        let history = workspace.json(&["history", "n1"]);
        assert_eq!(column(&history, "at"), [day(1), day(2), day(3)], "{order:?}");
        assert_eq!(workspace.runtime(), [A]);
    }
}

#[test]
fn one_run_takes_every_file_at_its_time() {
    let workspace = Workspace::new();
    for (name, version, on) in [("a", A, 1), ("b", B, 2), ("c", A, 3)] {
        workspace.write_at(&format!("d/{name}"), with_runtime(version), &day(on));
    }
    workspace.ingest(&["d", "--host", "n1"]);
    assert_eq!(workspace.sightings(), ["1 1.1", "2 1.2", "3 1.1"]);
}

#[test]
fn overwriting_equal_files_moves_every_tool_of_every_host() {
    // The two files of a host are so far apart that they fall in different transactions.
    const HOSTS: usize = 260;
    let workspace = Workspace::new();
    for on in [1, 8] {
        for serial in 0..HOSTS {
            workspace.write_at(&format!("d/clinfo/n{serial}"), CLINFO, &day(on));
            workspace.write_at(&format!("d/rocminfo/n{serial}"), rocminfo(0), &day(on));
        }
        workspace.ingest(&["d"]);
    }
    let last_seen = workspace.rows("SELECT last_seen, count(*) FROM hosts GROUP BY 1");
    assert_eq!(last_seen, [format!("{} {HOSTS}", day(8))]);
    assert_eq!(workspace.rows("SELECT count(*) FROM dumps"), [(4 * HOSTS).to_string()]);
}

#[test]
fn an_unchanged_tool_is_seen_again_beside_a_changed_one() {
    let workspace = Workspace::new();
    for (version, on) in [(A, 1), (B, 8)] {
        workspace.write_at("n1/rocminfo.log", with_runtime(version), &day(on));
        workspace.write_at("n1/clinfo.log", CLINFO, &day(on));
        workspace.ingest(&["n1/rocminfo.log", "n1/clinfo.log"]);
    }
    assert_eq!(workspace.sightings(), ["1 1.1", "1 clinfo", "8 1.2", "8 clinfo"]);
}

#[test]
fn a_later_sweep_wins_even_if_its_text_is_an_old_one() {
    let workspace = Workspace::new();
    for (on, version) in [(1, A), (3, B), (5, A)] {
        workspace.collect(&format!("run{on}"), &with_runtime(version), on);
    }
    assert_eq!(workspace.sightings(), ["1 1.1", "3 1.2", "5 1.1"]);
    assert_eq!(workspace.runtime(), [A]);
}

#[test]
fn a_dated_sweep_wins_against_a_dump_from_earlier_that_day() {
    let workspace = Workspace::new();
    workspace
        .pipe(with_runtime(A), &["ingest", "-", "--host=n1", "--at=2026-03-01T01:00Z"])
        .exits(0);
    workspace.collect("2026-03-01", &with_runtime(B), 1);
    assert_eq!(workspace.runtime(), [B]);
    assert_eq!(workspace.rows("SELECT last_seen FROM hosts"), [day(1)]);
}

#[test]
fn a_sighting_after_the_clock_is_not_current() {
    let workspace = Workspace::new();
    workspace.collect("2026-03-01", &with_runtime(A), 1);
    workspace.collect("2027-03-01", &with_runtime(B), 2);
    let runtime =
        |now| workspace.json(&["show", "n1", "--now", now])[0]["fields"]["runtime_version"].clone();
    assert_eq!([runtime("2026-03-02"), runtime("2027-03-01")], [A, B]);
    workspace.run(&["show", "n1", "--now", "2026-02-01"]).exits(2).says("dated after 2026-02-01");
}

#[test]
fn an_empty_file_is_a_failed_run_whichever_night_is_ingested_first() {
    for order in [["2026-03-01", "2026-03-02"], ["2026-03-02", "2026-03-01"]] {
        let workspace = Workspace::new();
        workspace.write_fleet("2026-03-01", 1..3);
        workspace.write_fleet("2026-03-02", 2..3);
        workspace.write("2026-03-02/n1.txt", "");
        workspace.write("2026-03-02/notes.txt", "the password is hunter2");
        order.iter().for_each(|night| drop(workspace.ingest(&[night])));
        assert_eq!(
            workspace.rows("SELECT host, status FROM hosts ORDER BY 1"),
            ["n1 failed", "n2 complete"]
        );
        assert!(!String::from_utf8_lossy(&workspace.bytes(DATABASE)).contains("hunter2"));
    }
}

#[test]
fn a_file_that_is_rewritten_as_it_once_was_shows_that_the_host_is_back() {
    let workspace = Workspace::new();
    let up = labelled("n1: ", &with_runtime(A));
    let down = "n1: ssh: connect to host n1 port 22: No route to host\n".to_owned();
    for (text, on, status, seen) in
        [(&up, 1, "complete", 1), (&down, 5, "failed", 1), (&up, 9, "complete", 9)]
    {
        workspace.collect("nightly", text, on);
        let expected = format!("{status} {}", day(seen));
        assert_eq!(workspace.rows("SELECT status, last_seen FROM hosts"), [expected]);
    }
}

#[test]
fn a_tie_goes_by_modification_time_then_position_then_hash() {
    let current = |files: &[(&str, String, usize)]| {
        let workspace = Workspace::new();
        for (name, text, modified) in files {
            workspace.write_at(name, text, &day(*modified));
            workspace.ingest(&[name, "--host", "n1", "--at", "2026-04-01"]);
        }
        workspace.runtime()
    };
    let (a, b) = (|| with_runtime(A), || with_runtime(B));
    assert_eq!(current(&[("x", a(), 2), ("y", b(), 1)]), [A]);
    assert_eq!(current(&[("x", b(), 2), ("y", a(), 1)]), [B]);
    assert_eq!(current(&[("x", a() + &b(), 1)]), [B]);
    assert_eq!(current(&[("x", b() + &a(), 1)]), [A]);
    assert_eq!(current(&[("x", a(), 1), ("y", b(), 1)]), current(&[("y", b(), 1), ("x", a(), 1)]));
}
