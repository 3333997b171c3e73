//! What people read stays short on 600 hosts whose names fold badly.

use crate::support::nodes::set;
use crate::support::{Workspace, corpus};
use crate::*;

fn numbers(is_wanted: impl Fn(usize) -> bool) -> String {
    let numbers = (1..=600).filter(|number| is_wanted(*number));
    format!("n[{}]", Vec::from_iter(numbers.map(|number| format!("{number:03}"))).join(","))
}

/// Odd hosts have MI300X cards, and n007 another runtime. Every tenth fails; the rest have MI100s.
fn fleet() -> Workspace {
    // Hosts that show the same UUIDs would be taken for one another.
    let node = |model| Node::new(model, 0).with(|node| node.set_all("Uuid:", "GPU-XX"));
    let odd = node(Node::MI300X).with(|node| set(&mut node.system, "Runtime Version:", "1.14"));
    let texts = [
        (numbers(|it| it % 2 == 1 && it != 7), node(Node::MI300X).to_string()),
        (numbers(|it| it == 7), odd.to_string()),
        (numbers(|it| it % 10 == 0), corpus("denied/rocminfo.txt")),
        (numbers(|it| it % 2 == 0 && it % 10 != 0), node(Node::MI100).to_string()),
    ];
    let rule = "-".repeat(15);
    let sweep = texts.map(|(hosts, text)| format!("{rule}\n{hosts}\n{rule}\n{text}\n")).concat();
    let workspace = Workspace::new();
    workspace.pipe(sweep, &["ingest", "-", "--at", "2026-03-01"]).exits(0);
    workspace
}

#[test]
fn host_lists_are_short_and_counted_unless_the_whole_is_asked_for() {
    let (fleet, failed) = (fleet(), numbers(|it| it % 10 == 0));
    let cases: [(&[&str], &str); 9] = [
        (&["hosts"], "n[010,020,030,040,050,...] (60)"),
        (&["query", "--isa", "gfx942"], "n[001,003,005,007,009,...] (300)"),
        (&["summary"], "299 hosts: n[001,003,005,009,011,...]"),
        (&["summary", "--by", "isa"], "2400     n[001,003,005,007,009,...]"),
        (&["history"], "n[002,004,006,008,012,...] (240)"),
        (&["check"], "120,130,...] (60)"),
        (&["check", "--format", "md"], "(60)"),
        (&["compare", &failed, "n001"], "machine  n[010,020,030,040,050,...]  "),
        (&["compare", "gfx942", "gfx908"], "1.14 (n007)"),
    ];
    for (args, words) in cases {
        let ran = fleet.run(args).prints(words);
        let all = ran.stdout.clone() + &ran.stderr;
        assert!(all.lines().all(|line| line.len() < 300), "{args:?}: {all}");
        let explains = ran.stdout.contains("Host lists are shortened.");
        assert_eq!(explains, !words.contains("n007"), "{args:?}: {all}");
    }
    fleet.run(&["check", "--expect", "gpu_count=8"]).exits(1).prints(",130,...] (60 hosts): ");
    let whole = fleet.output(&["query", "--finding", "kfd-permission", "--format", "hostlist"]);
    assert_eq!(whole.trim_end(), failed);
    let full = fleet.run(&["report", "-f", "text", "--full"]).prints(&failed).stdout;
    assert!(!full.contains("...]") && !full.contains("Left out"));
}

#[test]
fn the_mail_opens_with_what_needs_attention_and_fits_its_width() {
    let mail = fleet().output(&["report", "-f", "text"]);
    assert!(mail.lines().count() <= 120 && mail.lines().all(|line| line.len() <= 78), "{mail}");
    let attention = "Needs attention: 60 of 600 hosts\nerror: kfd-permission on";
    for words in [attention, "n007: runtime_version is 1.14", "the ends of long host lists"] {
        assert!(mail.contains(words), "{words}: {mail}");
    }
}

#[test]
fn compare_counts_a_group_once_and_names_the_host_that_differs() {
    let table = fleet().output(&["compare", "n[001-015/2]", "n[021-035/2]"]);
    let rows: Vec<_> =
        table.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect();
    assert_eq!(rows[1], "hosts 8 8");
    assert_eq!(rows[rows.len() - 2..], ["runtime_version 1.15 (7 hosts) 1.15", "1.14 (n007)"]);
    assert!(!table.contains("(8 hosts)"), "{table}");
}
