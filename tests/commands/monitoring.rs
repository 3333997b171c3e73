//! `check --format slurm` and `--format prometheus`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::Workspace;
use crate::support::nodes::FAULTS;
use crate::verdict::lose_card;
use crate::*;

const ODD_NAME: &str = "a'$(touch pwned);`id`\"\\";

fn troubled_fleet() -> Workspace {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 4, |_, _| {});
    sweep(&workspace, 2, 4, |number, node| match number {
        1 => lose_card(node),
        2 => FAULTS[4].1(node),
        3 => FAULTS[1].1(node),
        _ => {}
    });
    let crash = "rocminfo: $(touch pwned) 'x\nSegmentation fault (core dumped)\n";
    for host in [ODD_NAME, "n[01-04]"] {
        ingest_text(&workspace, host, "2026-03-02", format!("$ rocminfo\n{crash}"));
    }
    workspace
}

#[test]
fn a_shell_gives_scontrol_each_name_and_reason_as_one_word() {
    let workspace = troubled_fleet();
    let ran = workspace.run(&["check", "-f", "slurm"]).exits(1).says("no line for `n[01-04]`");
    let stand_in = workspace.write("bin/scontrol", "#!/bin/sh\nprintf '%s|' \"$@\"; echo\n");
    std::fs::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("PATH=bin:$PATH\n{}", ran.stdout)]).current_dir(workspace.path(""));
    let calls = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    let calls: Vec<Vec<_>> = calls.lines().map(|call| call.split('|').collect()).collect();
    // n03's firmware is a warning, and no loss of hardware.
    let expected =
        [(ODD_NAME, "run-failed"), ("n01", "gpu-count-short"), ("n02", "capacity-short")];
    assert_eq!(calls.len(), expected.len(), "{calls:?}");
    for (call, (host, id)) in calls.iter().zip(expected) {
        assert_eq!(call[..3], ["update", &format!("NodeName={host}"), "State=DRAIN"]);
        assert!(call[3].starts_with(&format!("Reason=gpudb: {id}: ")) && call.len() == 5);
    }
    assert!(!workspace.path("pwned").exists());
}

#[test]
fn metrics_give_findings_counts_and_times_by_host() {
    let metrics = troubled_fleet().run(&["check", "-f", "prometheus"]).exits(1).stdout;
    for line in [
        r#"gpudb_findings{host="n01",id="gpu-count-short",severity="error"} 1"#,
        r#"gpudb_findings{host="a'$(touch pwned);`id`\"\\",id="run-failed",severity="error"} 1"#,
        r#"gpudb_gpus{host="n01"} 7"#,
        r#"gpudb_physical_gpus{host="n04"} 8"#,
        r#"gpudb_last_seen_timestamp_seconds{host="n04"} 1772409600"#,
    ] {
        assert!(metrics.lines().any(|own| own == line), "no {line} in:\n{metrics}");
    }
}
