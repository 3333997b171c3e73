//! `report --brief`.

use std::fs;

use crate::support::{Workspace, corpus, project};

fn ticket(name: &str) -> String {
    project(&format!("tests/tickets/{name}.md"))
}

#[test]
fn a_reply_gives_the_machine_the_error_the_cause_the_fix_and_what_to_send() {
    let reply = Workspace::new().output(&["report", &ticket("igpu-named-by-error"), "--brief"]);
    let mut rest = reply.as_str();
    for part in [
        "**Machine:** Radeon RX 7900 XTX (gfx1100",
        "**The error:**\n\n```text\nrocBLAS error: Cannot read",
        "cause:** a program picked the integrated gfx1036",
        "Name: gfx1036",
        "**What to do:** Hide it with `HIP_VISIBLE_DEVICES=0`",
        "**If that does not help,** please send the output of `",
    ] {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in its place:\n{reply}")).1;
    }
}

#[test]
fn without_a_cause_it_claims_none_and_asks_for_more() {
    let reply = |text: String| gpudb::diagnose(text).unwrap().brief.unwrap();
    let dump = corpus("w7900-desk/rocminfo.txt");
    let failing = reply(format!("{dump}zelda@lab7:~$ ./run\nRuntimeError: zelda's job stalled\n"));
    assert!(failing.contains("RuntimeError: user-1's job stalled"), "{failing}");
    assert!(
        failing.contains("Nothing here shows the cause") && failing.contains("AMD_LOG_LEVEL"),
        "{failing}"
    );
    assert!(!failing.contains("cause:") && !failing.contains("zelda"), "{failing}");
    assert!(reply(dump).contains("no problem found in rocminfo"));
}

#[test]
fn no_reply_is_longer_than_30_lines() {
    let files = fs::read_dir(project("tests/tickets")).unwrap().map(|file| file.unwrap().path());
    let tickets = files
        .filter(|path| path.with_extension("json").exists() && path.extension().unwrap() == "md");
    let lengths =
        tickets.filter_map(|path| gpudb::diagnose(fs::read(path).unwrap()).unwrap().brief);
    let lengths: Vec<_> = lengths.map(|reply| reply.lines().count()).collect();
    assert!(lengths.len() > 50 && lengths.iter().all(|lines| *lines <= 30), "{lengths:?}");
    for format in ["jira", "text"] {
        let reply = Workspace::new().output(&[
            "report",
            &ticket("kernel-too-new"),
            "--brief",
            "-f",
            format,
        ]);
        assert!(reply.lines().count() <= 30 && reply.contains("Boot kernel 6.11"), "{reply}");
    }
}

#[test]
fn it_needs_a_machine_and_a_format_for_people() {
    let workspace = Workspace::new();
    workspace.run(&["report", "--brief"]).exits(2).says("name its file or its host");
    workspace
        .run(&["report", &ticket("kernel-too-new"), "--brief", "-f", "json"])
        .exits(2)
        .says("no JSON");
}

#[test]
fn a_request_is_not_asked_for_logs_and_a_page_fault_gets_its_advice() {
    let reply = |post: &str| Workspace::new().pipe(post, &["report", "--brief", "-"]).exits(0);
    let request = reply("[Feature]: ship the headers too\n\nGPU: RX 7900 XTX\n");
    assert!(!request.prints("This is a request").stdout.contains("dmesg"));
    let fault =
        "My training stops at once.\nMemory access fault by GPU node-1 on address 0x7f00.\n";
    reply(fault).prints("AMD_SERIALIZE_KERNEL=3");
}
