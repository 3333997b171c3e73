//! A host is judged by its newest run, its past and its peers, and every command agrees.

use proptest::prelude::*;
use serde_json::json;

use crate::support::nodes::{Edit, FAULTS, get, resize, set};
use crate::support::{Workspace, column, corpus};
use crate::*;

/// The rules that one text cannot set off. Their cases are here, and in `site`, `mail` and `incidents`.
pub const RULES_OF_A_FLEET: [&str; 9] = [
    "fault-recurs",
    "site-message",
    "capacity-short",
    "duplicate-host",
    "expectation",
    "gpu-count-short",
    "host-silent",
    "link-degraded",
    "unlike-peers",
];

const NOTHING: [&str; 0] = [];

fn healthy(_: usize, _: &mut Node) {}

/// Takes away the card at af:00.0.
pub fn lose_card(node: &mut Node) {
    node.gpus.remove(5);
}

/// Each card as four GPUs, which differ in the last digit of the address.
fn partition(node: &mut Node) {
    let split = |card: &String| {
        let address: u32 = get(card, "BDFID:").parse().unwrap();
        let mut part = card.clone();
        set(&mut part, "Compute Unit:", "76");
        resize(&mut part, |kib| kib / 4);
        (0..4).map(move |function| {
            let mut part = part.clone();
            set(&mut part, "BDFID:", &(address + function).to_string());
            part
        })
    };
    node.gpus = node.gpus.iter().flat_map(split).collect();
}

#[test]
fn a_run_that_crashes_or_hangs_is_not_passed_on_yesterdays_dump() {
    let dump = mi300x(1).to_string();
    let half = cut_before(&dump, "Agent 6");
    let crash = "Segmentation fault (core dumped)";
    for (night, reason) in [
        (format!("{half}{crash}\n"), "rocminfo crashed"),
        (half.to_owned(), "rocminfo stopped part-way"),
        (format!("Mon Mar  2 02:00:01 UTC 2026\n{crash}\n"), "Segmentation fault"),
    ] {
        let workspace = Workspace::new();
        ingest_text(&workspace, "n1", "2026-03-01", &dump);
        ingest_text(&workspace, "n1", "2026-03-02", night);
        assert_eq!(findings(&workspace, &[]), ["n1 error run-failed"]);
        let gate =
            workspace.run(&["check", "n1", "--expect", "gpu_count=8"]).exits(1).prints(reason);
        assert!(!gate.stdout.contains("Mar"), "{gate:?}");
        ingest_text(&workspace, "n1", "2026-03-03", &dump);
        workspace.run(&["check", "n1", "--expect", "gpu_count=8"]).exits(0);
    }
}

#[test]
fn a_file_with_no_dump_where_there_was_one_is_a_failed_run() {
    let workspace = Workspace::new();
    let date = "Mon Mar  2 02:00:01 UTC 2026\n";
    let crash = format!("{date}Segmentation fault (core dumped)\n");
    for (number, night) in (1..).zip(["", date, &crash, &mi300x(4).to_string()]) {
        workspace.write(format!("sweeps/2026-03-01/n{number}.txt"), mi300x(number).to_string());
        workspace.write(format!("sweeps/2026-03-02/n{number}.txt"), night);
    }
    workspace.write("sweeps/2026-03-02/n4/job.log", &crash);
    workspace.write("sweeps/2026-03-02/n5.txt", "");
    workspace.set_clock("2026-03-02");
    workspace.run(&["ingest", "sweeps"]).exits(0).prints("3 failed").says("n5.txt: empty");
    workspace.output(&["export", "out"]);
    workspace.output(&["--db", "restored.db", "ingest", "out"]);
    workspace.output(&["reparse"]);
    for database in ["gpudb.db", "restored.db"] {
        let gate = ["--db", database, "check", "--expect", "gpu_count=8", "-f", "hostlist"];
        assert_eq!(workspace.run(&gate).exits(1).stdout, "n[1-3]\n");
    }
}

#[test]
fn a_lost_card_is_named_until_it_is_back() {
    let (workspace, node) = (Workspace::new(), mi300x(1));
    let uuid = get(&node.gpus[5], "Uuid:");
    sweep(&workspace, 1, 1, healthy);
    sweep(&workspace, 2, 1, healthy);
    (3..=5).for_each(|day| sweep(&workspace, day, 1, |_, node| lose_card(node)));
    let message = format!("7 GPUs, where it had 8; af:00.0 ({uuid}) was last seen on 2026-03-02");
    assert_eq!(
        pick(&workspace.json(&["check", "n01"])[0], &["id", "message", "since", "accepted"]),
        json!(["gpu-count-short", message, "2026-03-03T00:00:00Z", null])
    );
    let card = format!("at af:00.0, UUID {uuid}, last seen 2026-03-02");
    let report = workspace.output(&["report", "n01", "--no-redact"]);
    assert!(report.lines().take(5).any(|line| line.contains(&card)), "{report}");
    assert!(!workspace.output(&["report", "n01"]).contains(&uuid["GPU-".len()..]));
    sweep(&workspace, 6, 1, healthy);
    assert_eq!(findings(&workspace, &[]), NOTHING);
}

#[test]
fn two_whole_nodes_of_a_new_rack_outweigh_six_that_lack_a_card() {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 8, |number, node| {
        if number <= 6 {
            lose_card(node);
        }
    });
    assert_eq!(workspace.run(&["check", "-f", "hostlist"]).exits(1).stdout, "n[01-06]\n");
    assert_eq!(findings(&workspace, &["n[07-08]"]), NOTHING);
    workspace.run(&["check", "n01"]).prints("7 GPUs, where 2 peers have 8; af:00.0 is missing");
}

#[test]
fn an_upgrade_a_partition_mode_and_a_new_card_are_no_warning() {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 6, healthy);
    sweep(&workspace, 2, 6, |number, node| match number {
        1 => set(&mut node.system, "Runtime Version:", "1.18"),
        2 => partition(node),
        3 => set(&mut node.gpus[0], "Uuid:", "GPU-0123456789abcdef"),
        _ => {}
    });
    workspace.run(&["check"]).exits(0);
    assert_eq!(findings(&workspace, &["n01"]), ["n01 note unlike-peers"]);
    assert_eq!(workspace.json(&["show", "n02"])[0]["fields"]["physical_gpu_count"], 8);
    sweep(&workspace, 3, 6, healthy);
    assert_eq!(findings(&workspace, &[]), NOTHING);
}

#[test]
fn a_partitioned_node_that_loses_a_card_names_it() {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 1, |_, node| partition(node));
    sweep(&workspace, 2, 1, |_, node| {
        lose_card(node);
        partition(node);
    });
    let lost = "7 partitioned GPUs, where it had 8; af:00.0 (GPU-";
    workspace.run(&["check"]).exits(1).prints(lost);
    workspace.run(&["history"]).prints("gone from af:00.0");
}

#[test]
fn less_memory_fewer_units_or_a_lower_clock_is_short_of_the_past_and_of_peers() {
    for (_, fault) in &FAULTS[4..8] {
        let (alone, rack) = (Workspace::new(), Workspace::new());
        sweep(&alone, 1, 1, healthy);
        sweep(&alone, 2, 1, |_, node| fault(node));
        sweep(&rack, 1, 4, |number, node| {
            if number == 1 {
                fault(node);
            }
        });
        for workspace in [alone, rack] {
            let mut found = findings(&workspace, &[]);
            found.retain(|finding| !finding.contains(" note "));
            assert_eq!(found, ["n01 warning capacity-short"]);
        }
    }
}

#[test]
fn a_host_that_was_never_seen_does_not_pass() {
    let fleet = fleet_of([mi300x(1)]);
    let gate = fleet.run(&["check", "n[01-08]", "--expect", "gpu_count=8"]).exits(1);
    assert_eq!(gate.stdout, "n[02-08]: not in the database\n");
    assert_eq!(findings(&fleet, &["n[01-02]"]), ["n02 warning host-silent"]);
    fleet.run(&["check", "n02", "--expect", "gpu_count=8"]).exits(2);
}

#[test]
fn a_host_that_drops_out_of_the_sweeps_is_silent_from_the_first_that_lacks_it() {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 4, healthy);
    sweep(&workspace, 2, 4, healthy);
    assert_eq!(findings(&workspace, &[]), NOTHING);
    sweep(&workspace, 3, 3, healthy);
    assert_eq!(findings(&workspace, &[]), ["n04 warning host-silent"]);
    workspace.run(&["check", "n04", "--expect", "gpu_count=8"]).exits(1).prints("since 2026-03-02");
    workspace.run(&["query"]).prints("silent");
    assert_eq!(workspace.output(&["query", "--healthy", "-f", "hostlist"]), "n[01-03]\n");
    workspace.output(&["retire", "n04"]);
    assert_eq!(findings(&workspace, &[]), NOTHING);
}

#[test]
fn hosts_that_were_never_swept_together_are_not_silent() {
    let workspace = Workspace::new();
    for number in 1..=5 {
        ingest_text(
            &workspace,
            &format!("t{number}"),
            &format!("2026-0{number}-01"),
            mi300x(number),
        );
    }
    assert_eq!(findings(&workspace, &[]), NOTHING);
}

#[test]
fn one_machine_under_two_names_is_a_duplicate_until_they_are_joined() {
    let workspace = Workspace::new();
    ingest_text(&workspace, "old", "2026-03-01", mi300x(1));
    ingest_text(&workspace, "new", "2026-03-02", mi300x(1));
    let both = ["new warning duplicate-host", "old warning duplicate-host"];
    assert_eq!(findings(&workspace, &[]), both);
    workspace.output(&["rename", "old", "new"]);
    assert_eq!(findings(&workspace, &[]), NOTHING);
}

#[test]
fn only_what_is_new_is_reported_since_a_time() {
    let workspace = Workspace::new();
    for day in 1..=4 {
        sweep(&workspace, day, 3, |number, node| {
            if number < day as usize - 1 {
                lose_card(node);
            }
        });
    }
    assert_eq!(findings(&workspace, &["--since", "2026-03-04"]), ["n02 error gpu-count-short"]);
    workspace.run(&["check", "--since", "2026-03-03"]).exits(1).prints("New: 2 errors");
    for quiet in ["2026-03-05", "12h"] {
        let ran = workspace.run(&["check", "--since", quiet]).exits(0);
        assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
    }
}

/// The corpus's node with its amd-smi, whose serials are made the host's own.
fn with_amd_smi(number: usize, edit: impl Fn(String) -> String) -> String {
    let text = corpus("mi300x-node/rocminfo.txt") + &corpus("mi300x-node/amd-smi.txt");
    edit(text).replace("SERIAL: 69", &format!("SERIAL: {number}9"))
}

#[test]
fn a_narrow_link_and_a_memory_error_are_dated_though_they_are_no_change() {
    let workspace = Workspace::new();
    for day in 1..=2 {
        for number in 1..=5 {
            let text = with_amd_smi(number, |text| match (day, number) {
                (2, 1) => text.replacen(" WIDTH: 16", " WIDTH: 8", 1),
                (2, 2) => text.replacen("UNCORRECTABLE_COUNT: 0", "UNCORRECTABLE_COUNT: 3", 1),
                (2, 3) => text.replace(" SPEED: 32 GT/s", " SPEED: 2.5 GT/s"),
                _ => text,
            });
            workspace.write(format!("sweeps/2026-03-0{day}/n{number}.txt"), text);
        }
    }
    workspace.set_clock("2026-03-02");
    workspace.output(&["ingest", "sweeps"]);
    let new = ["n1 warning link-degraded", "n2 error ecc-errors"];
    assert_eq!(findings(&workspace, &["--since", "2026-03-02"]), new);
    workspace
        .run(&["check", "n1"])
        .prints("the link of 0000:0c:00.0 is x8, and was x16 until 2026-03-01");
    assert_eq!(workspace.json(&["history", "--since", "2026-03-02"]), json!([]));
}

#[test]
fn the_vendors_report_takes_a_lost_cards_serial_from_the_past() {
    let workspace = Workspace::new();
    ingest_text(&workspace, "n1", "2026-03-01", with_amd_smi(1, |text| text));
    let columns = "pci_address,serial,part_number,vbios_version";
    let card = &workspace.json(&["query", "--columns", columns])[5];
    let mut node = mi300x(1);
    let whole = corpus("mi300x-node/rocminfo.txt");
    let uuids = whole.lines().filter_map(|line| line.trim().strip_prefix("Uuid:")).skip(2);
    node.gpus.iter_mut().zip(uuids).for_each(|(gpu, uuid)| set(gpu, "Uuid:", uuid.trim()));
    let log = "[ 812.345678] amdgpu 0000:af:00.0: amdgpu: device lost from bus!\n";
    ingest_text(&workspace, "n1", "2026-03-02", node.with(lose_card).to_string() + log);

    let report = workspace.output(&["report", "n1", "--no-redact"]);
    let opening = report.lines().find(|line| line.contains("**Card")).expect(&report);
    for field in columns.split(',') {
        assert!(opening.contains(card[field].as_str().unwrap()), "{field}: {opening}");
    }
    assert!(opening.ends_with("last seen 2026-03-01") && report.contains("device lost from bus"));
    for format in ["md", "json", "html"] {
        let redacted = workspace.output(&["report", "n1", "-f", format]);
        assert!(!redacted.contains(card["serial"].as_str().unwrap()), "{format}");
    }
}

/// What a host does on one night: nothing unusual, one of the faults, or not answer at all.
fn night() -> impl Strategy<Value = Option<Edit>> {
    prop_oneof![
        6 => Just(Some((|_| {}) as Edit)),
        3 => (0..FAULTS.len()).prop_map(|fault| Some(FAULTS[fault].1)),
        1 => Just(None),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, max_shrink_iters: 8, ..ProptestConfig::default() })]

    #[test]
    fn every_command_gives_a_host_the_same_findings(
        nights in prop::collection::vec(prop::collection::vec(night(), 5), 2..4),
    ) {
        let workspace = Workspace::new();
        for (day, hosts) in (1..).step_by(3).zip(&nights) {
            for (number, edit) in hosts.iter().enumerate() {
                if let Some(edit) = edit.or((day == 1).then_some(|_| {})) {
                    let file = format!("sweeps/2026-03-0{day}/n{number}.txt");
                    workspace.write(file, mi300x(number).with(edit).to_string());
                }
            }
        }
        workspace.output(&["ingest", "sweeps"]);
        let all = workspace.json(&["check"]);
        let gist = |findings: &serde_json::Value| {
            ["host", "id", "severity", "message", "since"].map(|key| column(findings, key))
        };
        prop_assert_eq!(gist(&workspace.json(&["report", "--no-redact"])["findings"]), gist(&all));
        let all = all.as_array().unwrap();
        for host in (0..5).map(|number| format!("n{number}")) {
            let own: serde_json::Value = all.iter().filter(|finding| finding["host"] == host).cloned().collect();
            prop_assert_eq!(workspace.json(&["check", &host]), own);
        }
        let page = workspace.output(&["report", "--no-redact", "-f", "html"]);
        let summary = workspace.json(&["summary", "--by", "finding"]);
        let rows = summary.as_array().unwrap();
        let counted: Vec<_> = rows.iter().map(|row| &row["fields"]["finding"]).collect();
        for (row, id) in rows.iter().zip(&counted).filter(|(_, id)| **id != "none") {
            let id = id.as_str().unwrap();
            let of_rule = all.iter().filter(|finding| finding["id"] == id);
            let mut hosts: Vec<_> = of_rule.map(|finding| finding["host"].clone()).collect();
            let mut queried = column(&workspace.json(&["query", "--finding", id]), "host");
            hosts.dedup();
            queried.dedup();
            prop_assert_eq!(row["hosts"].as_array().unwrap(), &hosts);
            prop_assert_eq!(queried, hosts);
            prop_assert!(page.contains(id));
        }
        prop_assert!(all.iter().all(|finding| counted.contains(&&finding["id"])));
    }
}

#[test]
fn a_login_banner_does_not_make_tickets_of_swept_hosts() {
    let workspace = Workspace::new();
    for (day, hosts) in [("2026-03-01", 4), ("2026-03-02", 4), ("2026-03-03", 3)] {
        for number in 1..=hosts {
            let text = format!("We record all that you do on this machine.\n{}", mi300x(number));
            workspace.write(format!("{day}/n{number}.txt"), text);
        }
        workspace.advance_clock(day);
        workspace.run(&["ingest", day]).exits(0);
    }
    assert_eq!(findings(&workspace, &[]), ["n4 warning host-silent"]);
    assert_eq!(workspace.json(&["hosts"])[0]["outcome"], "healthy");
}
