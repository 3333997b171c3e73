//! The output of parallel shells, from the text to stored hosts.

use crate::fixtures::{CLINFO, labelled, rocminfo, uuid};
use crate::support::{Workspace, project};

#[test]
fn each_captured_layout_gives_the_same_fleet_with_its_failures() {
    for (capture, reason) in [
        ("pdsh.txt", "No route to host"),
        ("dshbak-c.txt", "No route to host"),
        ("clush.txt", "No route to host"),
        ("clush-b.txt", "command timeout"),
        ("clush-bL.txt", "No route to host"),
        ("ansible.txt", "No route to host"),
        ("ansible-oneline.txt", "No route to host"),
        ("ansible-tree", "No route to host"),
    ] {
        let workspace = Workspace::new();
        workspace.ingest(&["--strict", &project(&format!("tests/sweeps/{capture}"))]);
        let expected = (1..=4).map(|host| format!("n0{host} complete 1"));
        let failed = ["n05 failed null", "n06 failed null"].map(str::to_owned);
        assert_eq!(
            workspace.rows("SELECT host, status, gpu_count FROM hosts ORDER BY 1"),
            expected.chain(failed).collect::<Vec<_>>(),
            "{capture}"
        );
        assert_eq!(
            workspace.rows("SELECT DISTINCT isa, pci_address, seen_by FROM gpus"),
            [r#"gfx90a 43:00.0 ["rocminfo","clinfo"]"#],
            "{capture}"
        );
        workspace.run(&["check", "n05"]).exits(1).prints("command not found");
        workspace.run(&["check", "n06"]).exits(1).prints(reason);
    }
}

#[test]
fn an_outdir_gives_the_hosts_that_printed_something() {
    let workspace = Workspace::new();
    let ran = workspace.run(&["ingest", &project("tests/sweeps/clush-outdir")]);
    ran.exits(0).says("n05: empty").says("n06: empty");
    assert_eq!(workspace.hosts(), ["n01", "n02", "n03", "n04"]);
}

/// Each host's lines in their order, but mixed unevenly with the others'.
fn interleave(outputs: &[String]) -> String {
    let mut lines = Vec::new();
    for (host, output) in outputs.iter().enumerate() {
        let pace = 1 + host * 7 % 5;
        let timed = output.split_inclusive('\n').enumerate();
        lines.extend(timed.map(|(number, line)| (number * pace + host % 11, line)));
    }
    lines.sort_by_key(|(time, _)| *time);
    lines.into_iter().map(|(_, line)| line).collect()
}

#[test]
fn an_interleaved_stream_of_both_tools_gives_64_hosts() {
    let output = |serial| labelled(&format!("n{serial:02}: "), &(rocminfo(serial) + CLINFO));
    let stream = interleave(&(1..=64).map(output).collect::<Vec<_>>());
    for timestamp in ["", "2026-07-01T19:33:24.1348805Z "] {
        let workspace = Workspace::new();
        let ran = workspace.pipe(labelled(timestamp, &stream), &["ingest", "-"]).exits(0);
        ran.prints("128 dumps of 64 hosts: 128 new").prints("0 partial, 0 failed");
        let expected = |serial| format!(r#"n{serial:02} {} ["rocminfo","clinfo"]"#, uuid(serial));
        assert_eq!(
            workspace.rows("SELECT host, uuid, seen_by FROM gpus ORDER BY 1"),
            (1..=64).map(expected).collect::<Vec<_>>()
        );
    }
}

#[test]
fn another_interleaving_is_the_same_texts() {
    let outputs = [1, 2, 3].map(|serial| labelled(&format!("n{serial}: "), &rocminfo(serial)));
    let workspace = Workspace::new();
    workspace.pipe(outputs.concat(), &["ingest", "-"]).exits(0).prints("3 new");
    workspace.pipe(interleave(&outputs), &["ingest", "-"]).exits(0).prints("0 new, 3 unchanged");
}

#[test]
fn tasks_and_pods_are_appended_to_the_name_that_the_other_rules_give() {
    for (labels, parts) in [
        ([" 9: ", "10: "], ["task-9", "task-10"]),
        (["[pod/gpu-a/main] ", "[pod/gpu-b/main] "], ["gpu-a", "gpu-b"]),
    ] {
        let text = interleave(&[0, 1].map(|serial| labelled(labels[serial], &rocminfo(serial))));
        let workspace = Workspace::new();
        workspace.pipe(&text, &["ingest", "-"]).exits(2).says("--host");
        workspace.pipe(&text, &["ingest", "-", "--host", "given"]).exits(0);
        workspace.write("job7.out", &text);
        workspace.ingest(&["job7.out"]);
        let names = parts.map(|part| [format!("given/{part}"), format!("job7/{part}")]);
        assert_eq!(workspace.rows("SELECT host FROM gpus ORDER BY uuid, host"), names.concat());
    }
}

#[test]
fn a_host_that_stops_answering_keeps_its_devices_until_it_is_back() {
    let workspace = Workspace::new();
    let up = labelled("n1: ", &rocminfo(1));
    let down = "pdsh@admin: n1: ssh exited with exit code 255\n".to_owned();
    for (text, at, expected) in [
        (&up, "2026-03-01", "complete gfx90a"),
        (&down, "2026-03-02", "failed gfx90a"),
        (&up, "2026-03-03", "complete gfx90a"),
    ] {
        let sweep = labelled("n2: ", &rocminfo(2)) + text;
        workspace.pipe(sweep, &["ingest", "-", "--at", at]).exits(0);
        let query = "SELECT status, isa FROM hosts JOIN gpus USING (host) WHERE host = 'n1'";
        assert_eq!(workspace.rows(query), [expected]);
    }
}

#[test]
fn evidence_points_at_the_line_of_the_sweep() {
    let (workspace, path) = (Workspace::new(), project("tests/sweeps/pdsh.txt"));
    workspace.ingest(&[&path]);
    let evidence = &workspace.json(&["check", "n05"])[0]["evidence"][0];
    let line = evidence["line"].as_u64().unwrap() as usize;
    assert_eq!(evidence["source"], path);
    assert_eq!(
        std::fs::read_to_string(path).unwrap().lines().nth(line - 1),
        Some("n05: bash: line 1: rocminfo: command not found")
    );
}

#[test]
fn a_timeout_counts_at_the_end_of_an_answer_and_reparse_agrees() {
    let (dump, log) = (rocminfo(1), "the job was queued again\n".repeat(30));
    let workspace = Workspace::new();
    workspace.write("ticket.txt", format!("command timeout, says pdsh\n{log}{dump}"));
    workspace.write("hung.txt", format!("{log}{dump}command timeout\n"));
    workspace.ingest(&["ticket.txt", "hung.txt"]);
    let statuses = || workspace.rows("SELECT host, status FROM hosts ORDER BY 1");
    assert_eq!(statuses(), ["hung failed", "ticket complete"]);
    workspace.run(&["reparse"]).exits(0);
    assert_eq!(statuses(), ["hung failed", "ticket complete"]);
}

#[test]
fn a_text_that_is_read_in_pieces_keeps_its_hosts_and_its_line_numbers() {
    let padding = format!("{}\n", " ".repeat(1 << 20)).repeat(65);
    let denied = crate::support::corpus("denied/rocminfo.txt");
    let workspace = Workspace::new();
    workspace.write("d/pdsh.txt", [&*padding, &labelled("n1: ", &denied)].concat());
    workspace.write("d/n2.txt", [padding, denied].concat());
    workspace.ingest(&["d", "--strict"]);
    let findings = workspace.run(&["check", "-f", "json"]).exits(1).json();
    for (finding, host) in findings.as_array().unwrap().iter().zip(["n1", "n2"]) {
        assert_eq!((&finding["host"], &finding["id"]), (&host.into(), &"kfd-permission".into()));
        assert_eq!(finding["evidence"][0]["line"], 67);
    }
    assert_eq!(findings.as_array().unwrap().len(), 2);
}
