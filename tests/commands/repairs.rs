//! A fault is over only when a sweep shows it to be, and an acceptance covers only that fault.

use crate::cluster::{CONDEMNED, Cluster, Host, RESET_FAILED, healthy, only};

const UNKNOWN: &str = "amdgpu 0000:22:00.0: amdgpu: failed to frobnicate the widget (-5)";

fn accept(cluster: &Cluster, finding: &str) {
    let entry =
        format!("[[accept]]\nhosts = \"n2\"\nfinding = \"{finding}\"\nreason = \"known\"\n");
    cluster.write("gpudb.toml", entry);
}

#[test]
fn a_figure_that_turns_to_na_ends_no_fault() {
    let cluster = Cluster::new(4);
    cluster.night(2, only(2, |host| host.cards[1].width = Some(4))).exits(1);
    let mail = cluster.night(3, only(2, |host| host.cards[1].width = None)).exits(1);
    assert!(!mail.prints("no figure for the link of 1 card").stdout.contains("Ended"));
    assert_eq!(cluster.actions(), [""; 0]);
    accept(&cluster, "run-failed");
    assert_eq!(cluster.with_outcome("unverified"), ["n2"]);
    let gate = cluster.run(&["check", "n2", "--expect", "gpu_count=4"]);
    gate.exits(1).prints("link-degraded is not shown to be over");
    cluster.night(4, healthy).exits(0).prints("Ended on n2: link-degraded");
    assert_eq!(cluster.actions(), ["RESUME n2"]);
}

#[test]
fn counts_that_stop_are_mailed_once_and_fail_the_gate() {
    let blind = |host: &mut Host| host.cards.iter_mut().for_each(|it| it.uncorrectable = None);
    let cluster = Cluster::new(4);
    cluster.night(2, only(2, blind)).exits(1).prints("the memory errors of 4 cards");
    cluster.quiet_night(3, only(2, blind));
    cluster.run(&["check", "n2", "--expect", "gpu_count=4"]).exits(1);
    assert_eq!(cluster.actions(), [""; 0]);

    let cluster = Cluster::new(4);
    cluster.night(2, |_, host| blind(host)).exits(0).prints("no host gives its cards' memory");
    cluster.quiet_night(3, |_, host| blind(host));
}

#[test]
fn a_log_that_cannot_be_read_is_mailed() {
    let hint = "Hint: You are currently not seeing messages from other users and the system.";
    let cluster = Cluster::new(4);
    let mail = cluster.night(2, only(2, |host| host.log.push(hint.to_owned())));
    mail.exits(1).prints("the kernel's log could not be read");
    assert_eq!(cluster.actions(), [""; 0]);
}

#[test]
fn a_condemned_card_is_condemned_in_any_slot_and_when_it_comes_back() {
    let cluster = Cluster::new(4);
    cluster.night(2, only(2, |host| host.logs(&[CONDEMNED]))).exits(1);
    cluster.night(3, only(2, |host| host.trade_slots(1, 2))).exits(0);
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
    assert_eq!(cluster.json(&["check", "n2"])[0]["cards"][0]["serial"], "692400020001");
    cluster.night(4, only(2, |host| host.swap_in(1, 9))).exits(0);
    assert_eq!(cluster.actions(), ["RESUME n2"]);
    cluster.night(5, healthy).exits(1).prints("gpu-hardware-error");
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
}

#[test]
fn an_acceptance_hides_no_other_fault_of_the_same_rule() {
    let oops = "BUG: kernel NULL pointer dereference, address: 0000000000000008";
    for (finding, first, second) in
        [("gpu-hardware-error", RESET_FAILED, CONDEMNED), ("unexplained-failure", UNKNOWN, oops)]
    {
        let cluster = Cluster::new(4);
        cluster.night(2, only(2, |host| host.logs(&[first]))).exits(1);
        accept(&cluster, finding);
        cluster.quiet_night(3, only(2, |host| host.logs(&[first])));
        cluster.night(4, only(2, |host| host.logs(&[first, second]))).exits(1).prints(finding);
    }
}

#[test]
fn only_a_boot_after_the_fault_ends_it() {
    let up_since = |time: &'static str| only(2, move |host| host.log.push(time.to_owned()));
    let cluster = Cluster::new(4);
    let failed = |host: &mut Host| {
        host.log.push("2026-02-01 00:00:00".to_owned());
        host.logs(&[RESET_FAILED]);
    };
    cluster.night(2, only(2, failed)).exits(1);
    cluster.quiet_night(3, up_since("2026-02-01 01:00:00"));
    assert_eq!(cluster.actions(), ["DRAIN n2"]);
    cluster.night(4, up_since("2026-03-03 15:00:00")).prints("Ended on n2");
    assert_eq!(cluster.actions(), ["RESUME n2"]);
}

#[test]
fn journalctls_mark_shows_a_boot_and_each_passed_fault_is_told() {
    let cluster = Cluster::new(4);
    let mail = cluster.night(2, |number, host| {
        let hot = "amdgpu 0000:22:00.0: amdgpu: GPU over temperature range(SW CTF) detected!";
        host.logs([&[RESET_FAILED][..], &[hot], &[], &[]][number - 1]);
        host.log.push("-- Boot 0123456789abcdef0123456789abcdef --".to_owned());
    });
    mail.prints("Came and went on n1").prints("Came and went on n2").prints("critical temperature");
    assert_eq!(cluster.actions(), [""; 0]);
}

#[test]
fn a_card_that_kept_failing_takes_its_record_with_it() {
    let cluster = Cluster::new(4);
    for day in 2..=6 {
        let errors = u64::from(day % 2 == 0);
        cluster.night(day, only(2, |host| host.cards[1].uncorrectable = Some(errors)));
    }
    cluster.run(&["check", "n2"]).prints("fault-recurs");
    cluster.night(7, only(2, |host| host.swap_in(1, 9)));
    assert_eq!(cluster.actions(), ["RESUME n2"]);
}

#[test]
fn users_programs_and_a_disks_error_bring_no_mail() {
    let lines = [
        "amdgpu_ttm_tt_populate+0x7c/0xd0 [amdgpu]",
        "Memory cgroup out of memory: Killed process 4242 (python3)",
        "[drm:amdgpu_gem_object_create [amdgpu]] *ERROR* Failed to allocate GEM object (4096, -12)",
        "pcieport 0000:20:01.1: DPC: containment event, status:0x1f01 source:0x0000",
        "nvme 0000:21:00.0: AER: can't recover",
    ];
    let cluster = Cluster::new(4);
    let crash = "[ 5.1] python[12]: segfault at 0 ip 00007f sp 00007ffe error 4 in libc.so.6";
    let busy = |host: &mut Host| {
        host.logs(&lines);
        host.log.push(crash.to_owned());
    };
    cluster.quiet_night(2, only(2, busy));
    cluster.quiet_night(3, healthy);
    assert_eq!(cluster.with_outcome("healthy").len(), 4);
}

#[test]
fn a_double_bit_error_follows_its_card_to_another_host() {
    let cluster = Cluster::new(4);
    cluster.night(2, only(2, |host| host.logs(&["NVRM: Xid (PCI:0000:22:00): 48, pid=1, DBE"])));
    let traded = |number, host: &mut Host| host.swap_in(1, [1, 3, 2, 4][number - 1]);
    cluster.night(3, traded).exits(1).prints("had uncorrectable errors in n2");
    cluster.run(&["check", "n3", "--expect", "gpu_count=4"]).exits(1).prints("fault-recurs");
}
