//! The site file: classes, and findings that are accepted.

use serde_json::json;

use crate::support::Workspace;
use crate::verdict::lose_card;
use crate::*;

fn with_site(site: &str) -> Workspace {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 2, |_, _| {});
    sweep(&workspace, 2, 2, |number, node| {
        if number == 1 {
            lose_card(node);
        }
    });
    workspace.write("gpudb.toml", site);
    workspace
}

fn accepting(until: &str) -> String {
    format!("[[accept]]\nhosts = 'n01'\nfinding = 'gpu-count-short'\nreason = 'RMA 77'\n{until}")
}

#[test]
fn a_class_holds_its_hosts_to_its_conditions_and_misses_the_absent() {
    let site = "[[class]]\nname = 'mi300x'\nhosts = 'n[01-03]'\n\
        expect = ['gpu_count=8', 'isa=gfx942', 'memory_bytes>=192GiB']";
    let workspace = with_site(site);
    let expected =
        ["n01 error gpu-count-short", "n01 error expectation", "n03 warning host-silent"];
    assert_eq!(findings(&workspace, &[]), expected);
    workspace.run(&["check"]).exits(1).prints("gpu_count is 7, where class mi300x expects");
    assert_eq!(workspace.output(&["query", "--finding", "host-silent", "-f", "hostlist"]), "n03\n");
}

#[test]
fn an_accepted_finding_is_a_note_with_its_reason_until_its_day_is_over() {
    for until in ["", "until = 2999-01-15"] {
        let workspace = with_site(&accepting(until));
        let table = workspace.run(&["check"]).exits(0).prints("(accepted: RMA 77)").stdout;
        assert!(!table.contains("no problem found"), "{table}");
        let finding = &workspace.json(&["check"])[0];
        assert_eq!(pick(finding, &["severity", "accepted"]), json!(["note", "RMA 77"]));
        assert_eq!(workspace.output(&["check", "-f", "slurm"]), "");
    }
    let ended = with_site(&accepting("until = 2026-03-10"));
    ended.set_clock("2026-03-11");
    let finding = &ended.run(&["check", "-f", "json"]).exits(1).json()[0];
    assert_eq!(pick(finding, &["since", "accepted"]), json!(["2026-03-11T00:00:00Z", null]));
}

#[test]
fn the_flag_comes_before_the_variable_and_that_before_the_file_beside_the_database() {
    let workspace = with_site(&accepting(""));
    workspace.write("empty.toml", "");
    workspace.run(&["check", "--site", "empty.toml"]).exits(1);
    workspace.run(&["check", "--site", "absent.toml"]).exits(2).says("absent.toml");
    let status = |args: &[&str]| {
        let mut command = workspace.command(args);
        command.env("GPUDB_SITE", "empty.toml").output().unwrap().status.code()
    };
    assert_eq!(status(&["check"]), Some(1));
    assert_eq!(status(&["check", "--site", "gpudb.toml"]), Some(0));
}

#[test]
fn a_mistake_is_an_error_that_gives_its_line() {
    let workspace = with_site("");
    let class = "[[class]]\nname = 'a'\n";
    for (site, error) in [
        ("\nsilent_afer = '3d'".to_owned(), "line 2: unknown field `silent_afer`"),
        ("silent_after = 'soon'".to_owned(), "line 1: `soon` is no length of time"),
        (format!("{class}hosts = 'n[9-1]'"), "line 3: cannot read the host range `n[9-1]`"),
        (format!("{class}hosts = 'n1'\nexpect = ['gpu_cont=8']"), "line 4: "),
        (accepting("").replace("-short", "-shrt"), "line 3: no rule is named `gpu-count-shrt`"),
        (accepting("until = 'May'"), "line 5: `until` is a date"),
    ] {
        workspace.write("gpudb.toml", site);
        workspace.run(&["check"]).exits(2).says(&format!("gpudb.toml: {error}"));
    }
}

#[test]
fn a_file_saved_on_windows_is_read_like_any_other() {
    let site = format!("\u{feff}{}", accepting("").replace('\n', "\r\n"));
    with_site(&site).run(&["check"]).exits(0).prints("RMA 77");
}

#[test]
fn silence_takes_as_long_as_the_site_says() {
    let workspace = Workspace::new();
    sweep(&workspace, 1, 3, |_, _| {});
    sweep(&workspace, 2, 3, |_, _| {});
    sweep(&workspace, 3, 2, |_, _| {});
    workspace.write("gpudb.toml", "silent_after = '4d'");
    workspace.run(&["check"]).exits(0);
    sweep(&workspace, 6, 2, |_, _| {});
    assert_eq!(findings(&workspace, &[]), ["n03 warning host-silent"]);
}

#[test]
fn an_expected_host_that_was_never_seen_can_be_named_alone() {
    let workspace = with_site("[[class]]\nname = 'mi300x'\nhosts = 'n[01-04]'\nexpect = []");
    let silent = ["n03 warning host-silent", "n04 warning host-silent"];
    assert_eq!(findings(&workspace, &["n[03-04]"]), silent);
    for format in ["md", "text", "html", "json"] {
        let report = workspace.output(&["report", "n03", "--no-redact", "-f", format]);
        assert!(report.contains("host-silent") && !report.contains("1970-"), "{report}");
    }
    workspace.run(&["check", "n05"]).exits(2).says("is no file, host, ISA or model");
}
