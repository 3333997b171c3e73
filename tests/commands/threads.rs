//! Several machines or runs in one text, logs beside dumps, and a backlog of tickets.

use serde_json::json;

use crate::support::{Workspace, column, corpus};
use crate::*;

const HANG: &str = "[ 81.52] amdgpu 0000:0c:00.0: amdgpu: GPU reset begin!\n\
    [ 81.53] amdgpu 0000:0c:00.0: amdgpu: device lost from bus!\n";

fn thread() -> String {
    let (reporter, replier) = (corpus("apu-lab/rocminfo.txt"), corpus("w7900-desk/rocminfo.txt"));
    format!("It fails on my laptop:\n{reporter}\nWorks for me:\n{replier}")
}

#[test]
fn a_threads_machines_stay_apart_in_a_file_and_in_the_database() {
    let workspace = Workspace::new();
    workspace.write("t7.txt", thread());
    let hosts = |args: &[&str]| {
        let rows = workspace.json(args);
        rows.as_array().unwrap().iter().map(|it| pick(it, &["host"])[0].clone()).collect::<Vec<_>>()
    };
    assert_eq!(hosts(&["show", "t7.txt"]), ["t7", "t7/machine-2"]);
    workspace.run(&["compare", "t7.txt"]).prints("gfx90c").prints("gfx1100");
    workspace.output(&["ingest", "t7.txt"]);
    for _ in 0..2 {
        let gpus = workspace.json(&["query"]);
        assert_eq!(column(&gpus, "host"), ["t7", "t7/machine-2"]);
        assert_eq!(column(&gpus, "isa"), ["gfx90c", "gfx1100"]);
        workspace.output(&["reparse"]);
    }
}

#[test]
fn a_dump_under_sudo_does_not_hide_the_failure_before_it() {
    let workspace = Workspace::new();
    let (denied, good) = (corpus("denied/rocminfo.txt"), corpus("w7900-desk/rocminfo.txt"));
    workspace.write("t.txt", format!("$ rocminfo\n{denied}$ sudo rocminfo\n{good}"));
    assert_eq!(findings(&workspace, &["t.txt"]), ["t error kfd-permission"]);
    workspace.run(&["compare", "t.txt"]).prints("rocminfo, line 2").prints("failed");
}

#[test]
fn a_log_joins_its_host_and_makes_none() {
    let workspace = Workspace::new();
    workspace.write("sweep/n1/rocminfo.txt", mi300x(1).to_string());
    workspace.write("sweep/n1/dmesg.txt", HANG);
    workspace.write("sweep/n2/dmesg.txt", HANG);
    workspace.output(&["ingest", "sweep"]);
    assert_eq!(workspace.output(&["hosts", "-f", "hostlist"]), "n1\n");
    assert_eq!(findings(&workspace, &[])[0], "n1 error gpu-hardware-error");
    assert_eq!(findings(&workspace, &["sweep/n2/dmesg.txt"])[0], "n2 error gpu-hardware-error");
}

#[test]
fn a_backlog_keeps_its_names_and_finds_the_tickets_most_alike() {
    let workspace = Workspace::new();
    for (name, file) in [
        ("3413_[Issue] no GPU in v6.2", "apu-lab/rocminfo.txt"),
        ("3500_[Issue] denied", "denied/rocminfo.txt"),
        ("3600_[Issue] slow", "w7900-desk/rocminfo.txt"),
    ] {
        workspace.write(format!("backlog/{name}.md"), corpus(file));
    }
    workspace.output(&["ingest", "backlog"]);
    let alike = workspace.json(&["similar", &host("ryzen-5700g")]);
    assert_eq!(pick(&alike[0], &["host"]), json!(["3413_[Issue] no GPU in v6.2"]));
    workspace.run(&["similar", &host("ryzen-5700g")]).exits(0).prints("target-unsupported");
}
