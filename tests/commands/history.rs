use serde_json::json;

use crate::support::nodes::{get, resize, set};
use crate::support::{Workspace, column, corpus};
use crate::*;

fn upgraded(serial: usize) -> Node {
    mi300x(serial).with(|node| set(&mut node.system, "Runtime Version:", "1.18"))
}

/// The table's rows after the first sighting, with single blanks.
fn changes(workspace: &Workspace, args: &[&str]) -> Vec<String> {
    let table = workspace.output(&[&["history"], args].concat());
    let rows = table.lines().skip(1).filter(|row| !row.contains("first seen"));
    rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ").replace("T00:00:00Z", ""))
        .collect()
}

#[test]
fn changes_are_dated_and_noise_is_none() {
    let workspace = Workspace::new();
    let old_uuid = get(&mi300x(1).gpus[7], "Uuid:").to_owned();
    let noisy = mi300x(1).with(|node| {
        node.gpus.reverse();
        resize(&mut node.cpus[0], |kib| kib - 4096);
    });
    let replaced = upgraded(1).with(|node| set(&mut node.gpus[7], "Uuid:", "GPU-0123456789abcdef"));
    let days = [
        mi300x(1).to_string(),
        noisy.to_string(),
        upgraded(1).to_string(),
        replaced.to_string(),
        replaced.clone().with(|node| drop(node.gpus.remove(0))).to_string(),
        corpus("denied/rocminfo.txt"),
    ];
    for (day, text) in (1..).zip(days) {
        ingest_text(&workspace, "n1", &format!("2026-03-0{day}"), text);
    }
    assert_eq!(
        changes(&workspace, &["n1"]),
        [
            "2026-03-03 n1 runtime_version: 1.15 -> 1.18",
            &format!("2026-03-04 n1 card replaced at df:00.0: {old_uuid} -> GPU-0123456789abcdef"),
            "2026-03-05 n1 gpu_count: 8 -> 7",
            &format!(
                "2026-03-05 n1 gone from 0c:00.0: AMD Instinct MI300X, {}, last seen on 2026-03-04",
                get(&replaced.gpus[0], "Uuid:")
            ),
            "2026-03-06 n1 status: complete -> failed",
            "2026-03-06 n1 kernel_module_version: 6.12.12 -> 6.8.5",
        ]
    );
    let events = workspace.json(&["history", "n1"]);
    assert_eq!(events[0]["at"], "2026-03-01T00:00:00Z");
    assert_eq!(
        pick(&events[1]["changes"][0], &["field", "before", "after"]),
        json!(["runtime_version", "1.15", "1.18"])
    );
}

#[test]
fn a_dump_that_arrives_late_takes_its_place_in_time() {
    let workspace = Workspace::new();
    for (day, node) in
        [("2026-03-01", mi300x(1)), ("2026-03-03", mi300x(1)), ("2026-03-02", upgraded(1))]
    {
        ingest_text(&workspace, "n1", day, node);
    }
    assert_eq!(
        changes(&workspace, &["n1"]),
        [
            "2026-03-02 n1 runtime_version: 1.15 -> 1.18",
            "2026-03-03 n1 runtime_version: 1.18 -> 1.15"
        ]
    );
    workspace
        .run(&["compare", "n1@2026-03-02", "n1"])
        .exits(0)
        .prints("runtime_version  1.18           1.15");
}

#[test]
fn the_fleets_changes_fold_and_the_unchanged_are_named() {
    let fleet = fleet_of((1..=5).map(mi300x));
    ingest_nodes(&fleet, "2026-03-08", [upgraded(1), upgraded(2), upgraded(3), mi300x(4)]);
    let since = ["--since", "2026-03-02"];
    assert_eq!(changes(&fleet, &since), ["2026-03-08 n[01-03] (3) runtime_version: 1.15 -> 1.18"]);
    fleet
        .run(&["history", since[0], since[1]])
        .says("no change: n04")
        .says("not seen since then: n05");
}

#[test]
fn a_card_is_followed_between_hosts() {
    let uuid = get(&mi300x(1).gpus[0], "Uuid:").to_owned();
    let fleet = fleet_of([mi300x(1), mi300x(2)]);
    let giver = mi300x(1).with(|node| drop(node.gpus.remove(0)));
    let taker = mi300x(2).with(|node| set(&mut node.gpus[1], "Uuid:", &uuid));
    ingest_nodes(&fleet, "2026-03-08", [giver, taker]);
    let lines = changes(&fleet, &["--uuid", &uuid]);
    assert!(lines[5].contains(&format!("open n01 {uuid} gpu-count-short")), "{lines:?}");
    assert_eq!(
        lines[..3],
        [
            "2026-03-01 n01 the card is at 0c:00.0",
            "2026-03-08 n01 the card is gone from 0c:00.0",
            "2026-03-08 n02 the card is at 22:00.0",
        ]
    );
    assert_eq!(column(&fleet.json(&["history", "--uuid", "GPU-0"]), "host"), [""; 0]);
}
