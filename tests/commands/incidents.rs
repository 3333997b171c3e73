//! How long a fault lasts, and the record that follows each card.

use crate::cluster::*;
use crate::support::{Workspace, corpus};

const INCIDENT: &str = "host id serial since until";

#[test]
fn a_fault_outlasts_its_log_until_a_boot_or_a_new_card() {
    let cluster = Cluster::new(2);
    cluster.night(2, |number, host| host.logs(&[[RESET_FAILED, CONDEMNED][number - 1]])).exits(1);
    cluster.quiet_night(3, healthy);
    assert_eq!(cluster.actions(), ["DRAIN n1", "DRAIN n2"]);
    cluster
        .run(&["check", "n1"])
        .prints("sweeps/2026-03-02/pdsh.txt:")
        .prints("GPU reset(2) failed");
    cluster.night(4, |_, host| host.logs(&[BOOT])).exits(0).prints("Ended on n1");
    assert_eq!(cluster.actions(), ["DRAIN n2", "RESUME n1"]);
    cluster.night(5, only(2, |host| host.swap_in(1, 9))).exits(0).prints("Ended on n2");
    let expected =
        ["n1 gpu-hardware-error 692400010001 02 04", "n2 gpu-hardware-error 692400020001 02 05"];
    assert_eq!(cluster.table(&["incidents"], INCIDENT), expected);
}

#[test]
fn uptime_shows_a_boot_and_the_date_does_not() {
    let cluster = Cluster::new(2);
    let times = |times: [&'static str; 2], lines: &'static [&str]| {
        move |number: usize, host: &mut Host| {
            host.logs(lines);
            host.log.push(times[number - 1].to_owned());
        }
    };
    cluster
        .night(2, times(["2026-01-07 09:12:55", "2026-03-02 02:00:03"], &[RESET_FAILED]))
        .exits(1);
    cluster.quiet_night(3, times(["2026-01-07 09:12:54", "2026-03-03 02:00:04"], &[]));
    cluster.night(4, times(["2026-03-03 11:30:00", "2026-03-04 02:00:02"], &[])).exits(0);
    assert_eq!(cluster.actions(), ["DRAIN n2", "RESUME n1"]);
}

#[test]
fn a_line_from_before_a_swap_or_a_cards_return_is_not_held_against_it() {
    let cluster = Cluster::new(2);
    let faults = |number, host: &mut Host| host.logs(&[[CONDEMNED, LOST][number - 1]]);
    cluster.night(2, |number, host| {
        faults(number, host);
        only(2, |host| host.lose(1))(number, host);
    });
    for day in [3, 4] {
        let mail = cluster.night(day, |number, host| {
            faults(number, host);
            only(1, |host| host.swap_in(1, 9))(number, host);
        });
        mail.exits(0);
        assert_eq!(cluster.actions(), ["RESUME n1", "RESUME n2"]);
    }
    assert_eq!(cluster.table(&["incidents", "--serial", "692400090001"], INCIDENT), [""; 0]);
}

#[test]
fn a_fault_that_ended_in_a_boot_is_mailed_and_recorded_but_drains_nothing() {
    let cluster = Cluster::new(2);
    cluster
        .night(2, only(1, |host| host.logs(&[RESET_FAILED, BOOT])))
        .exits(0)
        .prints("Came and went on n1");
    assert_eq!(cluster.actions(), [""; 0]);
    assert_eq!(
        cluster.table(&["incidents"], INCIDENT),
        ["n1 gpu-hardware-error 692400010001 02 02"]
    );
}

#[test]
fn counts_of_n_a_never_erase_an_error() {
    let cluster = Cluster::new(2);
    let counts = |count| {
        only(1, move |host| host.cards.iter_mut().for_each(|card| card.uncorrectable = count))
    };
    cluster.night(2, only(1, |host| host.cards[1].uncorrectable = Some(9))).exits(1);
    cluster.night(3, counts(None)).exits(1).prints("no figure for the memory errors");
    for day in 4..=9 {
        cluster.quiet_night(day, counts(None));
    }
    cluster
        .run(&["check", "n1"])
        .exits(1)
        .prints("had 9 uncorrectable memory errors on 2026-03-02");
    cluster.night(10, counts(Some(0))).exits(0).prints("Ended on n1: ecc-errors");
    cluster.night(11, counts(None)).exits(1);
    assert_eq!(cluster.with_outcome("healthy"), ["n2"]);
}

#[test]
fn correctable_errors_count_by_their_growth_against_the_peers() {
    let cluster = Cluster::new(4);
    let counts = |usual, own| {
        move |number, host: &mut Host| {
            host.cards.iter_mut().for_each(|card| card.correctable = usual);
            only(2, |host| host.cards[1].correctable = own)(number, host);
        }
    };
    cluster.quiet_night(2, counts(3, 400));
    cluster.quiet_night(3, counts(5_000, 9_000));
    cluster
        .night(4, counts(5_100, 800_000))
        .exits(1)
        .prints("has 800000 correctable memory errors, and had 9000");
    cluster.quiet_night(5, counts(5_200, 8_000_000));
    assert_eq!(cluster.actions(), [""; 0]);
}

#[test]
fn a_link_is_judged_by_its_past_and_by_its_siblings() {
    let cluster = Cluster::new(4);
    let narrow =
        |number, host: &mut Host| host.cards[1].width = Some(if number <= 2 { 8 } else { 16 });
    cluster.night(2, narrow).exits(1).prints("is x8, and was x16 until 2026-03-01");
    assert_eq!(cluster.actions(), ["DRAIN n1", "DRAIN n2"]);

    let mut alone = Host::new(1);
    alone.cards[1].width = Some(8);
    let workspace = Workspace::new();
    workspace.pipe(alone.text(), &["check", "-"]).exits(1).prints("the host's other cards are x16");
    assert_eq!(workspace.pipe(alone.text(), &["check", "-", "-f", "slurm"]).stdout, "");
}

#[test]
fn a_card_that_vanishes_three_times_is_not_resumed_until_that_is_accepted() {
    let cluster = Cluster::new(3);
    for day in [2, 4, 6] {
        let mail = cluster.night(day, only(2, |host| host.lose(1))).exits(1);
        assert_eq!(mail.stdout.contains("fault-recurs"), day == 6, "{mail:?}");
        cluster.night(day + 1, healthy).exits(0);
    }
    cluster
        .run(&["check", "n2"])
        .exits(1)
        .prints("the card at 0000:22:00.0 has failed 3 times since 2026-03-02");
    assert_eq!(cluster.actions(), [""; 0]);
    cluster.write(
        "gpudb.toml",
        "[[accept]]\nhosts = 'n2'\nfinding = 'fault-recurs'\nreason = 'new riser'",
    );
    assert_eq!(cluster.actions(), ["RESUME n2"]);
}

#[test]
fn a_cards_failing_memory_follows_it_to_another_host() {
    let cluster = Cluster::new(3);
    cluster.night(2, only(2, |host| host.cards[1].uncorrectable = Some(7))).exits(1);
    let swapped = |number, host: &mut Host| host.swap_in(1, [1, 3, 2][number - 1]);
    cluster
        .night(3, swapped)
        .exits(1)
        .prints("had uncorrectable errors in n2 on 2026-03-02")
        .prints("hosts: n3");
    cluster.run(&["history", "--serial", "692400020001"]).prints("n3").prints("ecc-errors");
    let cards = cluster.table(&["cards", "n3"], "serial host first_seen incidents");
    assert!(cards.contains(&"692400020001 n3 01 2".to_owned()), "{cards:?}");
}

#[test]
fn the_ledger_and_the_register_answer_alike_as_commands_and_as_views() {
    let cluster = Cluster::new(3);
    for day in [2, 3] {
        cluster.night(day, only(2, |host| host.lose(3)));
    }
    let edit = |number, host: &mut Host| match number {
        2 => host.swap_in(3, 9),
        3 => host.cards[1].uncorrectable = Some(4),
        _ => {}
    };
    cluster.night(4, edit);
    let incidents = ["n2 gpu-count-short 692400020003 02 04", "n3 ecc-errors 692400030001 04 null"];
    assert_eq!(cluster.table(&["incidents"], INCIDENT), incidents);
    assert_eq!(cluster.table(&["sql", "SELECT * FROM incidents"], INCIDENT), incidents);
    assert_eq!(cluster.table(&["incidents", "--since", "1h"], INCIDENT), incidents[1..]);
    let counts = cluster
        .table(&["incidents", "--by", "product"], "product count open seconds_out_of_service");
    assert_eq!(counts, [format!("AMD Instinct MI300X 2 1 {}", (48 + 6) * 3600)]);

    let keys = "serial uuid product host pci_address first_seen last_seen present incidents";
    let mut cards = cluster.table(&["cards"], keys);
    cards.sort();
    let view = cluster.table(&["sql", "SELECT * FROM cards ORDER BY serial"], keys);
    let as_numbers = |row: &String| row.replace("true", "1").replace("false", "0");
    assert_eq!(Vec::from_iter(cards.iter().map(as_numbers)), view);
    let absent: Vec<_> = cards.iter().filter(|card| card.contains("false")).collect();
    assert!(
        cards.len() == 13 && absent.len() == 1 && absent[0].ends_with(" 01 01 false 1"),
        "{cards:#?}"
    );

    cluster.output(&["reparse"]);
    assert_eq!(cluster.table(&["incidents"], INCIDENT), incidents);
}

#[test]
fn the_two_dies_of_an_mi250_are_one_board() {
    let cards =
        Workspace::new().pipe(corpus("mi250-node/rocminfo.txt"), &["cards", "-", "-f", "json"]);
    assert_eq!(cards.exits(0).json().as_array().unwrap().len(), 4);
}
