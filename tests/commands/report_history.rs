//! What a report carries of a host's past: its incidents, and the findings that rest on it.

use crate::support::{Workspace, column, corpus};

/// n1 had eight cards on the 1st, by rocminfo and clinfo, and has seven on the 9th, by rocminfo.
fn node_that_lost_a_card(first_tool: &str) -> Workspace {
    let workspace = Workspace::new();
    let whole = corpus("mi300x-node/rocminfo.txt");
    let (seven, _) = whole.split_once("Agent 10").unwrap();
    workspace.write("sweeps/2026-03-01/n1.txt", corpus(&format!("mi300x-node/{first_tool}.txt")));
    workspace.write("sweeps/2026-03-09/n1.txt", format!("{seven}*** Done ***\n"));
    workspace.run(&["ingest", "sweeps"]).exits(0);
    workspace
}

const NOW: [&str; 2] = ["--now", "2026-03-09T12:00:00Z"];

#[test]
fn read_back_it_gives_the_findings_that_rest_on_the_past() {
    for first_tool in ["rocminfo", "clinfo"] {
        let workspace = node_that_lost_a_card(first_tool);
        let ids =
            |machine| column(&workspace.json(&[&["check", machine], &NOW[..]].concat()), "id");
        let stored = ids("n1");
        assert!(stored.iter().any(|id| id == "gpu-count-short"), "{stored:?}");
        workspace.run(&[&["report", "n1", "--full", "-o", "once.md"], &NOW[..]].concat()).exits(0);
        workspace.run(&["report", "once.md", "--full", "-o", "twice.md"]).exits(0);
        for file in ["once.md", "twice.md"] {
            assert_eq!(ids(file), stored, "{first_tool}, {file}");
            assert_eq!(workspace.json(&["hosts", file])[0]["gpu_count"], 7, "{first_tool}, {file}");
        }
    }
}

#[test]
fn it_lists_the_incidents_of_a_card_in_its_earlier_host_too() {
    let workspace = node_that_lost_a_card("rocminfo");
    workspace.write("later/2026-03-10/orion.txt", corpus("mi300x-node/rocminfo.txt"));
    workspace.run(&["ingest", "later"]).exits(0);
    let report = |flag| workspace.json(&["report", "orion", flag, "--now", "2026-03-10T12:00:00Z"]);
    let lost = |flag| {
        let incidents = report(flag)["incidents"].as_array().unwrap().clone();
        incidents.into_iter().find(|it| it["id"] == "gpu-count-short").unwrap()
    };
    let (open, redacted) = (lost("--no-redact"), lost("--redact"));
    assert_eq!((&open["host"], &open["pci_address"]), (&"n1".into(), &"df:00.0".into()));
    assert_eq!(redacted["host"], "host-2");
    assert!(!report("--redact").to_string().contains(open["uuid"].as_str().unwrap()));
    workspace
        .run(&["report", "n1", NOW[0], NOW[1]])
        .prints("## Incidents")
        .prints("| 2026-03-09 00:00 | open |");
}
