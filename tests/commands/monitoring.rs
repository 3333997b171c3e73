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
    for host in [ODD_NAME, "n[01-04]"] {
        ingest_text(
            &workspace,
            host,
            "2026-03-02",
            "ROCk module is NOT loaded, possibly no GPU devices\n",
        );
    }
    workspace
}

/// The updates that the script makes where Slurm shows every node with this line, each as its words.
fn updates(workspace: &Workspace, script: &str, shown: &str) -> Vec<Vec<String>> {
    let scontrol =
        format!("#!/bin/sh\n[ $1 = show ] && exec echo '   {shown}'\nprintf '%s|' \"$@\"; echo\n");
    let stand_in = workspace.write("bin/scontrol", scontrol);
    std::fs::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("PATH=bin:$PATH\n{script}")]).current_dir(workspace.path(""));
    let calls = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    calls.lines().map(|call| call.split('|').map(str::to_owned).collect()).collect()
}

#[test]
fn an_admins_reason_is_neither_overwritten_nor_resumed() {
    let workspace = Workspace::new();
    for day in 1..=3 {
        sweep(&workspace, day, 2, |number, node| {
            if number + 1 == day as usize {
                lose_card(node);
            }
        });
    }
    let script = workspace.run(&["check", "-f", "slurm"]).stdout;
    let made = |shown| {
        Vec::from_iter(updates(&workspace, &script, shown).iter().map(|it| it[1..3].join(" ")))
    };
    assert_eq!(made("State=IDLE"), ["NodeName=n02 State=DRAIN"]);
    assert_eq!(made("Reason=gpudb: gpu-count-short: 7 GPUs"), ["NodeName=n01 State=RESUME"]);
    assert_eq!(made("Reason=board swap, do not resume"), [""; 0]);
}

#[test]
fn a_shell_gives_scontrol_each_name_and_reason_as_one_word() {
    let workspace = troubled_fleet();
    let ran = workspace.run(&["check", "-f", "slurm"]).exits(1).says("no line for `n[01-04]`");
    let calls = updates(&workspace, &ran.stdout, "State=IDLE");
    // n03's firmware is a warning, and no loss of hardware.
    let expected =
        [(ODD_NAME, "module-not-loaded"), ("n01", "gpu-count-short"), ("n02", "capacity-short")];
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
        r#"gpudb_findings{host="a'$(touch pwned);`id`\"\\",id="module-not-loaded",severity="error"} 1"#,
        r#"gpudb_gpus{host="n01"} 7"#,
        r#"gpudb_physical_gpus{host="n04"} 8"#,
        r#"gpudb_last_seen_timestamp_seconds{host="n04"} 1772409600"#,
    ] {
        assert!(metrics.lines().any(|own| own == line), "no {line} in:\n{metrics}");
    }
}
