//! `check` as a command. `rules` has a case for each rule, and `gate` those of `--expect`.

use serde_json::json;

use crate::support::nodes::set;
use crate::support::{Workspace, column, corpus};
use crate::*;

#[test]
fn a_finding_has_its_lines_its_advice_and_its_source() {
    let workspace = Workspace::new();
    let ticket = format!("Hello,\n\nthis is my machine:\n{}", corpus("ryzen-5700g/rocminfo.txt"));
    workspace.write("ticket.txt", &ticket);
    let findings = workspace.run(&["check", "ticket.txt", "-f", "json"]).exits(1).json();
    assert_eq!(column(&findings, "id"), ["target-unsupported"]);
    assert_eq!(pick(&findings[0], &["severity", "host"]), json!(["warning", "ticket"]));
    let advice = findings[0]["advice"].as_str().unwrap();
    assert!(advice.contains("`HSA_OVERRIDE_GFX_VERSION=9.0.0` (record: mixed)"), "{advice}");
    assert!(findings[0]["source"].as_str().unwrap().starts_with("https://"));
    let line = 1 + ticket.lines().position(|line| line == "Name: gfx90c").unwrap();
    assert_eq!(
        findings[0]["evidence"][1],
        json!({"source": "ticket.txt", "line": line, "text": "Name: gfx90c"})
    );
}

#[test]
fn evidence_from_a_stored_sweep_has_the_sweeps_line_numbers() {
    let workspace = Workspace::new();
    let (good, bad) = (corpus("wsl-desk/rocminfo.txt"), corpus("denied/rocminfo.txt"));
    let sweep: String =
        good.lines().zip(bad.lines()).map(|(a, b)| format!("n1: {a}\nn2: {b}\n")).collect();
    workspace.write("sweep.log", sweep);
    workspace.run(&["ingest", "sweep.log"]).exits(0);
    assert_eq!(column(&workspace.json(&["check", "n2"])[0]["evidence"], "line"), [4, 6]);
}

#[test]
fn a_very_long_line_is_quoted_around_what_matters() {
    let findings = Workspace::new().json(&["check", &host("pocl-vm/clinfo.json")]);
    let quotes = column(&findings[0]["evidence"], "text");
    assert!(quotes.iter().all(|quote| quote.as_str().unwrap().len() < 300));
    assert!(quotes[0].as_str().unwrap().contains("CL_DEVICE_TYPE_CPU"), "{quotes:?}");
}

#[test]
fn the_exit_status_follows_the_worst_finding_that_counts() {
    let workspace = Workspace::new();
    let status =
        |name, flags: &[&str]| workspace.run(&[&["check", &host(name)], flags].concat()).status;
    assert_eq!(status("mi300x-node", &[]), Some(0));
    assert_eq!(status("quadro-k4200", &[]), Some(0));
    assert_eq!(status("ryzen-5700g", &[]), Some(1));
    assert_eq!(status("ryzen-5700g", &["--fail-on", "error"]), Some(0));
    assert_eq!(status("ryzen-5700g", &["--ignore", "target-unsupported"]), Some(0));
    assert_eq!(status("denied", &["--fail-on", "error"]), Some(1));
    workspace.pipe("Minutes of the meeting\n", &["check", "-"]).exits(2);
    workspace.pipe("", &["check", "-"]).exits(2);
}

#[test]
fn absence_proves_nothing_in_a_partial_dump() {
    let dump = mi300x(1).to_string();
    let ran = Workspace::new().pipe(cut_before(&dump, "Agent 3"), &["check", "-"]).exits(0);
    ran.prints("whether a GPU or memory is missing").prints("output of rocminfo would settle it");
}

#[test]
fn a_named_release_says_what_an_upgrade_would_strand() {
    let fleet = Workspace::with_corpus();
    let hosts_with = |id: &str, flags: [&str; 2]| {
        let findings = fleet.json(&[&["check"], &flags[..]].concat());
        let findings = findings.as_array().unwrap().iter();
        let warned =
            findings.filter(|finding| finding["id"] == id && finding["severity"] == "warning");
        warned.map(|finding| finding["host"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(hosts_with("target-dropped", ["--rocm", "7.2"]), ["polaris-clover", "vega-2018"]);
    assert_eq!(hosts_with("nvidia-legacy", ["--cuda", "12"]), ["cad-k4200", "quadro-k4200"]);
    assert_eq!(hosts_with("nvidia-legacy", ["--cuda", "10.2"]), ["h200"]);
}

#[test]
fn where_the_tables_have_no_row_gpudb_says_so() {
    let workspace = Workspace::new();
    let unknown = mi300x(1).with(|node| node.set_all("Chip ID:", "65534(0xfffe)"));
    let text = unknown.to_string().replace("gfx942", "gfx1999");
    let ran = workspace.pipe(text, &["check", "-"]).exits(0);
    ran.prints("whether gfx1999 is supported").prints("does not know chip 0xfffe");
    workspace.run(&["support", "gfx1999"]).exits(0).prints("does not know");
    let listed = workspace.json(&["support", "gfx90c", "--rocm", "6.2"]);
    assert_eq!(pick(&listed[0], &["first", "status"]), json!(["6.2", "unlisted"]));
}

#[test]
fn equal_findings_fold_in_a_table_and_not_in_json() {
    let drifted =
        |serial| mi300x(serial).with(|node| set(&mut node.gpus[1], "SDMA engine uCode::", "21"));
    let fleet = fleet_of([drifted(1), drifted(2), mi300x(3), drifted(4)]);
    let table = fleet.run(&["check"]).exits(1).prints("hosts: n[01-02,04] (3)").stdout;
    assert_eq!(table.matches("warning firmware-drift").count(), 1);
    let findings = fleet.json(&["check"]);
    assert_eq!(column(&findings, "host"), ["n01", "n02", "n04"]);
    assert_eq!(findings[2]["evidence"][0]["source"], "2026-03-01/n04.txt");
}

#[test]
fn a_rule_explains_itself() {
    let workspace = Workspace::new();
    workspace.run(&["check", "--explain", "kfd-permission"]).exits(0).prints("Permission denied");
    workspace.run(&["check", "--explain", "kfd-permision"]).exits(2).says("`kfd-permission`");
}
