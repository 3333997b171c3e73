//! `retire`, `rename` and `--short-names`.

use crate::fixtures::{labelled, rocminfo, with_runtime};
use crate::support::{Workspace, corpus};

impl Workspace {
    fn ingest_as(&self, host: &str, day: &str, text: &str) {
        self.pipe(text, &["ingest", "-", "--host", host, "--at", day]).exits(0);
    }

    /// A new database made from this one's export.
    fn restored(&self) -> Self {
        let restored = Self::new();
        self.output(&["export", "out"]);
        restored.ingest(&[self.path("out").to_str().unwrap()]);
        restored
    }
}

#[test]
fn a_retired_host_leaves_the_fleet_and_keeps_its_history() {
    let workspace = Workspace::new();
    workspace.write_fleet("2026-03-01", 0..3);
    workspace.ingest(&["2026-03-01"]);
    workspace.run(&["retire", "n[1-2]"]).exits(0).prints("Retired 2 hosts (n[1-2])");
    workspace.output(&["reparse"]);
    for workspace in [&workspace, &workspace.restored()] {
        for view in ["hosts", "gpus", "properties"] {
            assert_eq!(workspace.rows(&format!("SELECT DISTINCT host FROM {view}")), ["n0"]);
        }
        assert_eq!(workspace.output(&["query", "-f", "hostlist"]), "n0\n");
        assert_eq!(workspace.output(&["hosts", "--retired", "-f", "hostlist"]), "n[1-2]\n");
        assert_eq!(workspace.json(&["history", "n1"])[0]["at"], "2026-03-01T00:00:00Z");
        workspace.run(&["check", "n1", "--expect", "gpu_count=1"]).exits(1).prints("retired");
    }
    workspace.run(&["retire", "n9"]).exits(2).says("no stored host is `n9`");
}

#[test]
fn undo_or_a_newer_good_dump_brings_a_host_back() {
    let workspace = Workspace::new();
    workspace.write_fleet("2026-03-02", 0..2);
    workspace.ingest(&["2026-03-02"]);
    workspace.output(&["retire", "n0", "n1"]);
    workspace.ingest_as("n0", "2026-03-01", &rocminfo(0));
    workspace.ingest_as("n0", "2026-03-03", &corpus("denied/rocminfo.txt"));
    assert!(workspace.hosts().is_empty());
    workspace.ingest_as("n0", "2026-03-04", &rocminfo(0));
    workspace.output(&["retire", "n1", "--undo"]);
    assert_eq!(workspace.hosts(), ["n0", "n1"]);
}

#[test]
fn a_rename_joins_two_histories_and_outlasts_reading_the_old_files_again() {
    let workspace = Workspace::new();
    workspace.write("sweeps/2026-03-01/old.txt", rocminfo(0));
    workspace.write("sweeps/2026-03-02/new.txt", with_runtime("1.15"));
    workspace.ingest(&["sweeps"]);
    workspace.run(&["rename", "old", "new"]).exits(0).prints("joined their histories");
    for workspace_after in [&workspace, &workspace.restored()] {
        workspace_after.ingest(&[workspace.path("sweeps").to_str().unwrap()]);
        assert_eq!(workspace_after.hosts(), ["new"]);
        workspace_after.run(&["history", "new"]).prints("runtime_version: 1.14 -> 1.15");
        workspace_after.assert_sound();
    }
    workspace.run(&["rename", "old", "other"]).exits(2).says("`old`");
}

#[test]
fn short_names_drop_the_domain_and_leave_addresses_whole() {
    let workspace = Workspace::new();
    let names = ["n1.lab.example.org", "10.0.0.7", "n2"];
    let labelled = |(serial, name)| labelled(&format!("{name}: "), &rocminfo(serial));
    let sweep: String = names.into_iter().enumerate().map(labelled).collect();
    workspace.pipe(sweep, &["ingest", "-", "--short-names"]).exits(0);
    assert_eq!(workspace.hosts(), ["10.0.0.7", "n1", "n2"]);
}

#[test]
fn hosts_with_different_cards_are_joined_only_when_the_user_says_so() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 1..3);
    workspace.ingest(&["fleet"]);
    workspace.run(&["rename", "n1", "n2"]).exits(2).says("nothing was renamed");
    assert_eq!(workspace.hosts(), ["n1", "n2"]);
    workspace.pipe("y\n", &["rename", "n1", "n2"]).exits(0);
    assert_eq!(workspace.hosts(), ["n2"]);
}
