//! `check --new` says each thing once, and a night without mail means that all is as it was.

use crate::cluster::*;

const NONE: [&str; 0] = [];

#[test]
fn a_loss_is_mailed_once_and_so_are_a_second_card_and_the_repair() {
    let cluster = Cluster::new(4);
    cluster
        .night(2, only(2, |host| host.lose(1)))
        .exits(1)
        .prints("gpu-count-short")
        .prints("hosts: n2");
    cluster.quiet_night(3, only(2, |host| host.lose(1)));
    cluster
        .night(4, only(2, |host| host.cards.drain(1..3).for_each(drop)))
        .exits(1)
        .prints("2 GPUs");
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
    cluster.night(5, healthy).exits(0).prints("Ended on n2: gpu-count-short of 2026-03-02");
    assert_eq!(cluster.actions(), ["RESUME n2"]);
    cluster.quiet_night(6, healthy);
}

#[test]
fn a_late_sweep_is_mailed_whether_or_not_its_fault_is_over() {
    let cluster = Cluster::new(3);
    cluster.quiet_night(3, healthy);
    cluster.output(&["ingest", &cluster.sweep("2026-03-02", only(1, |host| host.lose(0)))]);
    cluster.mail(3).exits(0).prints("Came and went on n1: gpu-count-short");
    cluster.output(&["ingest", &cluster.sweep("2026-03-04", only(2, |host| host.lose(0)))]);
    let mail = cluster.night(5, only(2, |host| host.lose(0))).exits(1).prints("hosts: n2");
    assert!(!mail.stdout.contains("n1"), "{mail:?}");
}

#[test]
fn one_cause_on_many_hosts_is_one_paragraph_and_drains_nothing_past_the_cap() {
    let cluster = Cluster::new(6);
    let mail = cluster.night(2, |_, host| host.lose(3)).exits(1).prints("n[1-6]");
    assert_eq!(mail.stdout.matches("gpu-count-short").count(), 1, "{mail:?}");
    assert_eq!(cluster.run(&["check", "-f", "slurm"]).says("max_drain = 5").stdout, "");
    cluster.write("gpudb.toml", "max_drain = 6");
    assert_eq!(cluster.actions().len(), 6);
}

#[test]
fn a_refused_login_or_a_missing_command_is_mailed_and_drains_nothing() {
    let cluster = Cluster::new(3);
    let edit = |number, host: &mut Host| match number {
        1 => host.instead = Some(REFUSED),
        2 => host.instead = Some("bash: line 1: rocminfo: command not found\n"),
        _ => {}
    };
    cluster.night(2, edit).exits(1).prints("host-unreachable").prints("rocminfo was not found");
    assert_eq!(cluster.actions(), NONE);
    assert_eq!(cluster.table(&["hosts"], "last_seen"), ["01", "02", "02"]);
}

#[test]
fn a_sweep_that_ends_half_way_or_stops_is_mailed() {
    let cluster = Cluster::new(6);
    cluster.quiet_night(2, healthy);
    let half = |number, host: &mut Host| host.instead = (number > 2).then_some("");
    cluster.night(3, half).exits(1).prints("host-silent").prints("n[3-6]");
    assert_eq!(cluster.actions(), NONE);
    cluster.night(4, healthy).exits(0).prints("Ended on n[3-6]");

    assert_eq!(cluster.mail(6).exits(0).stdout, "");
    assert_eq!(cluster.with_outcome("unverified").len(), 6);
    cluster.run(&["check", "--expect", "gpu_count=4"]).exits(1).prints("not seen since 2026-03-04");
    cluster.mail(7).exits(1).prints("host-silent").prints("n[1-6]");
    assert_eq!(cluster.output(&["query", "--healthy", "-f", "hostlist"]), "");
}

#[test]
fn one_racks_file_that_stops_is_mailed_once_its_time_has_passed() {
    let cluster = Cluster::new(2);
    let other_rack = |day| {
        let text: String =
            Host::new(9).text().lines().map(|line| format!("b1: {line}\n")).collect();
        cluster.write(format!("sweeps/2026-03-0{day}/rack-b.txt"), text);
    };
    for day in [2, 3] {
        other_rack(day);
        cluster.quiet_night(day, healthy);
    }
    cluster.night(4, healthy).exits(1).prints("host-silent").prints("hosts: b1");
}

#[test]
fn a_spot_check_a_slower_schedule_and_a_single_old_dump_are_no_silence() {
    let cluster = Cluster::new(5);
    [8, 15].into_iter().for_each(|day| cluster.quiet_night(day, healthy));
    let by_hand = |number| {
        let text = Host { runs_amd_smi: false, ..Host::new(number) }.text();
        text.lines().map(|line| format!("n{number}: {line}\n")).collect::<String>()
    };
    cluster.pipe(by_hand(1) + &by_hand(2), &["ingest", "-", "--at", "2026-03-21"]).exits(0);
    cluster
        .pipe(Host::new(9).text(), &["ingest", "-", "--host", "desk", "--at", "2026-03-02"])
        .exits(0);
    assert_eq!(cluster.mail(21).exits(0).stdout, "");
    assert_eq!(cluster.with_outcome("healthy"), ["n3", "n4", "n5"]);
    cluster.run(&["check", "desk"]).exits(0).prints("the newest dump is of 2026-03-02");
}

#[test]
fn a_tool_that_stops_on_one_host_is_an_error_and_on_all_a_remark() {
    let cluster = Cluster::new(3);
    let no_rocminfo = || only(2, |host| host.runs_rocminfo = false);
    cluster.night(2, no_rocminfo()).exits(1).prints("rocminfo used to answer");
    cluster.quiet_night(3, no_rocminfo());
    assert_eq!(
        (cluster.actions(), cluster.with_outcome("faulty")),
        (vec![], vec!["n2".to_owned()])
    );
    cluster.night(4, healthy).exits(0).prints("Ended on n2");

    let no_amd_smi = |_, host: &mut Host| host.runs_amd_smi = false;
    cluster.night(5, no_amd_smi).exits(0).prints("no host answers with amd-smi any more");
    cluster.quiet_night(6, no_amd_smi);
    assert_eq!((cluster.actions(), cluster.with_outcome("healthy")), (vec![], vec![]));
    cluster.quiet_night(7, healthy);
}

#[test]
fn a_file_for_each_tool_minutes_apart_is_one_sweep() {
    let cluster = Cluster { workspace: crate::support::Workspace::new(), size: 1 };
    for day in 1..=3 {
        let rocminfo = Host { runs_amd_smi: false, ..Host::new(1) };
        let amd_smi = Host { runs_rocminfo: false, ..Host::new(1) };
        for (tool, host, minute) in [("rocminfo", rocminfo, "00"), ("amd-smi", amd_smi, "05")] {
            let file = format!("sweeps/2026-03-0{day}/n1.{tool}.txt");
            cluster.write(&file, host.text());
            cluster.output(&["ingest", &file, "--at", &format!("2026-03-0{day}T02:{minute}Z")]);
        }
        assert_eq!(cluster.mail(day).exits(0).stdout, "");
    }
    assert_eq!(
        cluster.table(&["sql", "SELECT count(*) AS states FROM transition"], "states"),
        ["1"]
    );
}

#[test]
fn a_sweep_that_is_dated_a_year_ahead_is_pointed_out_and_hides_nothing() {
    let cluster = Cluster::new(3);
    cluster.output(&["ingest", &cluster.sweep("2027-03-02", healthy)]);
    cluster.mail(2).exits(0).prints("gpudb forget --at 2027-03-02");
    let mail = cluster.night(3, only(2, |host| host.lose(1))).exits(1).prints("gpu-count-short");
    assert!(!mail.stdout.contains("2027"), "{mail:?}");
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
    cluster.run(&["check"]).says("in the future");
}

#[test]
fn an_acceptance_covers_the_fault_that_was_there_and_no_later_one() {
    let cluster = Cluster::new(3);
    let accept = |reason: &str| {
        let class =
            "[[class]]\nname = 'all'\nhosts = 'n[1-3]'\nexpect = ['physical_gpu_count=4']\n";
        let entry =
            format!("[[accept]]\nhosts = 'n2'\nfinding = 'gpu-count-short'\nreason = '{reason}'");
        cluster.write("gpudb.toml", class.to_owned() + &entry);
    };
    let one_out = || only(2, |host| host.lose(1));
    cluster.night(2, one_out()).exits(1);
    accept("RMA 1");
    cluster.run(&["check"]).exits(0).prints("(accepted: RMA 1)");
    // The second card goes before any command has shown the entry to the database.
    cluster.night(3, only(2, |host| host.cards.drain(1..3).for_each(drop))).exits(1);
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
    cluster.night(4, one_out()).exits(0);
    cluster
        .night(5, healthy)
        .exits(0)
        .prints("the acceptance of gpu-count-short on n2 covers nothing");
    cluster.quiet_night(6, healthy);
    cluster.night(7, one_out()).exits(1).prints("gpu-count-short");
    accept("RMA 2");
    assert_eq!(cluster.actions(), NONE);
}

#[test]
fn an_acceptance_names_one_card_and_lapses_when_the_figure_gets_worse() {
    let cluster = Cluster::new(2);
    let errors = |counts: [u64; 2]| {
        only(1, move |host| {
            (0..2).for_each(|slot| host.cards[slot].uncorrectable = Some(counts[slot]))
        })
    };
    cluster.night(2, errors([2, 2])).exits(1);
    cluster.write(
        "gpudb.toml",
        "[[accept]]\nhosts = 'n1'\nfinding = 'ecc-errors'\ncard = 692400010001\nreason = 'known'",
    );
    cluster.quiet_night(3, errors([5, 2]));
    assert_eq!(
        cluster.table(&["incidents"], "serial accepted"),
        ["692400010000 null", "692400010001 known"]
    );
    cluster.night(4, errors([5, 3])).exits(1).prints("22:00.0 has 3 uncorrectable");
}

#[test]
fn a_class_that_states_a_value_is_the_new_baseline_and_its_absent_host_is_mailed() {
    let cluster = Cluster::new(2);
    let smt_off = |_, host: &mut Host| {
        host.node
            .cpus
            .iter_mut()
            .for_each(|cpu| crate::support::nodes::set(cpu, "Compute Unit:", "64"));
    };
    let class = |hosts, condition| {
        format!("[[class]]\nname = 'a'\nhosts = '{hosts}'\nexpect = ['{condition}']")
    };
    cluster.write("gpudb.toml", class("n[1-2]", "cpu_threads=128"));
    cluster.quiet_night(2, smt_off);
    cluster.write("gpudb.toml", class("n[1-3]", "cpu_threads=128"));
    cluster.mail(2).exits(1).prints("hosts: n3");
    cluster.write("gpudb.toml", class("n[1-2]", "cpu_threads>=64"));
    cluster.mail(2).exits(1).prints("capacity-short");
}

#[test]
fn the_sites_messages_apply_from_the_next_check() {
    let cluster = Cluster::new(2);
    let lines = [
        "mlx5_core 0000:08:00.0 ib0: Link down",
        "amdgpu 0000:22:00.0: amdgpu: Failed to frobnicate ring 3",
    ];
    cluster
        .night(2, |number, host| host.logs(&[lines[number - 1]]))
        .exits(1)
        .prints("unexplained-failure");
    cluster.write(
        "gpudb.toml",
        "[[message]]\npattern = 'mlx5_core .* Link down$'\nseverity = 'error'\nreason = 'no fabric'\n\
         [[message]]\npattern = 'frobnicate'\nseverity = 'harmless'\nreason = 'our patch'",
    );
    assert_eq!(
        cluster.table(&["check"], "host id severity message"),
        ["n1 site-message error no fabric"]
    );
    cluster.run(&["check", "n1"]).prints("ib0: Link down");
    cluster.pipe(Host::new(1).text() + lines[0], &["check", "-"]).exits(1).prints("no fabric");
}

#[test]
fn a_users_page_fault_and_an_unknown_line_that_most_peers_print_are_not_mailed() {
    let cluster = Cluster::new(4);
    cluster.quiet_night(2, |number, host| match number {
        1 => host.logs(&["amdgpu 0000:22:00.0: amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:0 vmid:3 pasid:32771)"]),
        _ => host.logs(&["amdgpu 0000:22:00.0: amdgpu: Failed to frobnicate ring 3"]),
    });
    assert_eq!(cluster.table(&["check", "n2"], "id severity"), ["unexplained-failure note"]);
    cluster.quiet_night(3, healthy);
}

#[test]
fn the_gate_fails_on_failing_hardware() {
    let mut host = Host::new(1);
    host.cards[0].uncorrectable = Some(9);
    let ran = crate::support::Workspace::new()
        .pipe(host.text(), &["check", "-", "--expect", "gpu_count=4"]);
    ran.exits(1).prints("ecc-errors: ");
}

#[test]
fn the_manuals_nightly_job_runs() {
    use std::os::unix::fs::PermissionsExt;
    let page = std::fs::read_to_string(crate::support::project("docs/fleets.md")).unwrap();
    let job = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let cluster = Cluster { workspace: crate::support::Workspace::new(), size: 2 };
    let pdsh = cluster.write("bin/pdsh", "#!/bin/sh\ncat sweeps/tonight/pdsh.txt\n");
    std::fs::set_permissions(pdsh, PermissionsExt::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gpudb"), cluster.path("bin/gpudb")).unwrap();
    cluster.sweep("tonight", only(2, |host| host.logs(&[CONDEMNED])));
    let run = || {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("unset GPUDB_DB GPUDB_NOW; PATH=bin:$PATH\n{job}")]);
        crate::support::Ran::from(shell.current_dir(cluster.path("")).output().unwrap())
    };
    run().exits(1).prints("gpu-hardware-error").prints("hosts: n2");
    let again = run().exits(0);
    assert_eq!(again.stdout + &again.stderr, "");
}
