//! Which host a text belongs to.

use std::os::unix::fs::symlink;

use crate::fixtures::{CLINFO, DATABASE, gzip, labelled, rocminfo, uuid};
use crate::support::{Workspace, corpus};

#[test]
fn the_path_below_the_named_folder_names_the_host() {
    let cases = [
        ("a1.rocminfo.txt", "a1"),
        ("a2/clinfo.log", "a2"),
        ("2026-03-01/rocminfo/a3", "a3"),
        ("a4_20260301-143000.md", "a4"),
        ("a5.2026-03-01T14:30:00+02:00.out", "a5"),
        ("a6.csv", "a6.csv"),
        ("siteA/a7.txt", "siteA/a7"),
        ("n1.example.org", "n1.example.org"),
        ("10.0.0.5.json", "10.0.0.5"),
        ("2026-03-01_10.10.10.5", "10.10.10.5"),
        ("gpu-12345678", "gpu-12345678"),
        ("nœud été.txt", "nœud été"),
        ("rocminfo.txt", "dumps"),
    ];
    let workspace = Workspace::new();
    for (serial, (path, _)) in cases.iter().enumerate() {
        workspace.write(format!("dumps/{path}"), rocminfo(serial));
    }
    workspace.ingest(&["dumps"]);
    assert_eq!(workspace.rows("SELECT host FROM gpus ORDER BY uuid"), cases.map(|case| case.1));
}

#[test]
fn a_named_file_goes_by_its_file_name_else_its_folder() {
    let workspace = Workspace::new();
    workspace.write("site/n1.txt.gz", gzip(rocminfo(1)));
    workspace.write("site/n2/2026-03-01/rocminfo.txt", rocminfo(2));
    workspace.ingest(&["site/n1.txt.gz", "site/n2/2026-03-01/rocminfo.txt"]);
    assert_eq!(workspace.hosts(), ["n1", "n2"]);
}

#[test]
fn the_flag_beats_a_label_which_beats_the_pattern_which_beats_the_path() {
    let host = |text: &str, args: &[&str]| {
        let workspace = Workspace::new();
        workspace.write("rack3/file.txt", text);
        workspace.ingest(&[&["rack3"], args].concat());
        workspace.hosts()
    };
    let (plain, swept) = (rocminfo(0), labelled("n7: ", &rocminfo(0)));
    let pattern = ["--host-pattern", r"(rack\d)/"];
    assert_eq!(host(&swept, &["--host", "given", pattern[0], pattern[1]]), ["given"]);
    assert_eq!(host(&swept, &pattern), ["n7"]);
    assert_eq!(host(&plain, &pattern), ["rack3"]);
    assert_eq!(host(&plain, &["--host-pattern", "(elsewhere)"]), ["file"]);
}

#[test]
fn the_flag_is_refused_for_a_text_that_labels_several_hosts() {
    let sweep = labelled("n1: ", &rocminfo(1)) + &labelled("n2: ", &rocminfo(2));
    Workspace::new().pipe(sweep, &["ingest", "-", "--host", "x"]).exits(2).says("several hosts");
}

#[test]
fn a_stream_needs_a_name() {
    let workspace = Workspace::new();
    for stream in ["-", "/dev/stdin", "/dev/fd/0"] {
        workspace.pipe(rocminfo(0), &["ingest", stream]).exits(2).says("--host NAME");
    }
    assert!(!workspace.path(DATABASE).exists());
    workspace.pipe(rocminfo(0), &["ingest", "-", "--host", "n1"]).exits(0);
    assert_eq!(workspace.rows("SELECT host, source FROM dumps"), ["n1 -"]);
}

#[test]
fn two_machines_are_never_merged_silently() {
    for label in ["", "n1: "] {
        let workspace = Workspace::new();
        workspace.write("siteA/n1.txt", labelled(label, &rocminfo(1)));
        workspace.write("siteB/n1.txt", labelled(label, &rocminfo(2)));
        for mode in ["--dry-run", "--strict"] {
            let ran = workspace.run(&["ingest", "siteA", "siteB", mode]).exits(2);
            ran.says("siteB/n1.txt: would be host `n1`, as is siteA/n1.txt");
        }
        assert_eq!(workspace.rows("SELECT source FROM dumps"), ["siteA/n1.txt"]);
    }
}

#[test]
fn folders_that_differ_by_date_or_tool_hold_one_machine() {
    let workspace = Workspace::new();
    workspace.write("2026-03-01/rocminfo/n1", rocminfo(1));
    workspace.write("2026-03-02/rocminfo/n1", rocminfo(2));
    workspace.write("other/2026-03-02/n1", CLINFO);
    workspace.ingest(&["2026-03-01", "2026-03-02", "other"]);
    let expected = format!(r#"n1 {} ["rocminfo","clinfo"]"#, uuid(2));
    assert_eq!(workspace.rows("SELECT host, uuid, seen_by FROM gpus"), [expected]);
}

#[test]
fn equal_text_from_two_hosts_is_two_hosts() {
    let workspace = Workspace::new();
    workspace.write("dumps/n1", rocminfo(0));
    symlink("n1", workspace.path("dumps/n2")).unwrap();
    assert!(workspace.ingest(&["dumps"]).contains("2 new"));
    assert!(workspace.ingest(&["dumps/n1", "--host", "n3"]).contains("1 new"));
    assert_eq!(workspace.rows("SELECT host FROM gpus ORDER BY 1"), ["n1", "n2", "n3"]);
}

#[test]
fn a_title_is_no_name() {
    let workspace = Workspace::new();
    workspace.write("page.txt", corpus("quadro-k4200/rocminfo.txt"));
    workspace.ingest(&["page.txt"]);
    assert_eq!(workspace.rows("SELECT host, title LIKE '%K4200%' FROM hosts"), ["page 1"]);
}

#[test]
fn a_dry_run_tells_host_time_and_rules_and_stores_nothing() {
    let workspace = Workspace::new();
    workspace.write_at("d/n1.txt", rocminfo(1), "2026-01-05T06:07:08Z");
    workspace.write("d/2026-03-01/sweep", labelled("n[2-3]: ", &rocminfo(2)));
    workspace.write("d/2026-03-01/x-n4.txt", rocminfo(4));
    let rows = |args: &[&str]| {
        let table = workspace.ingest(&[&["--dry-run"], args].concat());
        let row = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        table.lines().skip(1).map(row).collect::<Vec<_>>()
    };
    assert_eq!(
        rows(&["d", "--host-pattern", r"x-(\w+)"]),
        [
            "d/n1.txt n1 path 2026-01-05T06:07:08Z modification time",
            "d/2026-03-01/sweep n[2-3] label 2026-03-01T00:00:00Z date in path",
            "d/2026-03-01/x-n4.txt n4 --host-pattern 2026-03-01T00:00:00Z date in path",
        ]
    );
    assert_eq!(
        rows(&["d/n1.txt", "--host", "h", "--at", "2026-04-01"]),
        ["d/n1.txt h --host 2026-04-01T00:00:00Z --at"]
    );
    assert!(!workspace.path(DATABASE).exists());
}

#[test]
fn tags_stay_until_they_are_set_again() {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..3);
    workspace.ingest(&["fleet", "--tag", "site=lab1", "--tag", "owner=a=b"]);
    workspace.ingest(&["fleet/n2.txt", "--tag", "site=lab2"]);
    let tagged = |tag| workspace.output(&["query", "--tag", tag, "--format", "hostlist"]);
    assert_eq!(
        ["site=lab1", "site=lab2", "owner=a=b"].map(tagged),
        ["n[0-1]\n", "n2\n", "n[0-2]\n"]
    );
    workspace.run(&["ingest", "fleet", "--tag", "site"]).exits(2).says("KEY=VALUE");
}

const LOST: &str = "[ 5.1] amdgpu 0000:43:00.0: amdgpu: device lost from bus!\n";

#[test]
fn a_bundle_gives_its_host_its_time_and_its_kernel_log() {
    let workspace = Workspace::new();
    let scraper = "b/scraper_logs_gpu_07_2026_03_03-02_30_05_PM";
    let sosreport = "b/sosreport-n2-01234567-2026-03-02-abcdefg/sos_commands";
    workspace.write("b/n1.26-03-01-14-30-05.rocm_techsupport.log", rocminfo(1) + LOST);
    workspace.write(format!("{sosreport}/rocm/rocminfo"), rocminfo(2));
    workspace.write(format!("{sosreport}/kernel/dmesg"), LOST);
    workspace.write(format!("{scraper}/rocm_plugin/rocminfo.log"), rocminfo(3));
    workspace.write(format!("{scraper}/dmesg_plugin/dmesg.log"), LOST);
    workspace.ingest(&["b"]);
    assert_eq!(
        workspace.rows("SELECT host, last_seen FROM hosts ORDER BY 1"),
        ["gpu-07 2026-03-03T14:30:05Z", "n1 2026-03-01T14:30:05Z", "n2 2026-03-02T00:00:00Z"]
    );
    let failing = workspace.output(&["query", "--finding", "gpu-hardware-error", "-f", "hostlist"]);
    assert_eq!(failing, "gpu-07,n[1-2]\n");
}

#[test]
fn a_log_joins_its_host_under_any_usual_name_and_an_empty_newer_copy_counts() {
    for name in ["n1.kern.log", "n1.journal.txt", "n1.messages", "syslog-n1", "n1.kern.log.1"] {
        let workspace = Workspace::new();
        for (hour, log, status) in [(1, LOST, 1), (3, "", 0)] {
            let time = format!("2026-03-01T0{hour}:00:00Z");
            workspace.write_at("d/n1.txt", rocminfo(1), &time);
            workspace.write_at(&format!("d/{name}"), log, &time);
            workspace.ingest(&["d", "--strict"]);
            workspace.run(&["check", "--now", &time]).exits(status);
        }
    }
}

#[test]
fn a_fault_is_found_in_the_oldest_of_many_logs() {
    let workspace = Workspace::new();
    workspace.write_at("n1/rocminfo.txt", rocminfo(1), "2026-03-01T02:00:00Z");
    for number in 0..100 {
        let log = if number == 0 { LOST } else { "[ 0.0] Linux version 6.8.0-51-generic (b@c)\n" };
        let text = format!("{log}{number}\n");
        workspace.write_at(
            &format!("n1/dmesg.{number}"),
            text,
            &format!("2026-03-01T02:00:00.{number:03}Z"),
        );
    }
    workspace.ingest(&["n1", "--host", "n1"]);
    workspace.run(&["check"]).exits(1).prints("gpu-hardware-error");
}

#[test]
fn a_ticket_with_no_dump_is_a_host() {
    let workspace = Workspace::new();
    let form =
        "### Problem Description\n\nPyTorch finds no GPU.\n\n### GPU\n\nAMD Radeon RX 7900 XTX\n";
    workspace.write("d/t7.md", form);
    workspace.ingest(&["d", "--strict"]);
    assert_eq!(workspace.json(&["hosts"])[0]["outcome"], "unexplained");
    assert_eq!(workspace.rows("SELECT count(*) FROM gpus"), ["0"]);
}

#[test]
fn a_mail_is_one_ticket_with_a_machine_for_each_kind_of_hardware_that_it_attaches() {
    let mut mail = format!(
        "From: a@example.org\nSubject: x\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n\
         --b\nContent-Type: text/plain\nContent-Transfer-Encoding: quoted-printable\n\n{LOST}"
    );
    let files = ["w7900-desk/rocminfo.txt", "w7900-desk/clinfo.txt", "apu-lab/rocminfo.txt"];
    for (number, file) in files.into_iter().enumerate() {
        mail += &format!(
            "--b\nContent-Disposition: attachment; filename=\"{number}.txt\"\n\n{}\n",
            corpus(file)
        );
    }
    let workspace = Workspace::new();
    workspace.write("d/t7", mail + "--b--\n");
    workspace.ingest(&["d", "--strict"]);
    assert_eq!(
        workspace.rows("SELECT host, count(*) FROM dumps GROUP BY 1"),
        ["t7 2", "t7/machine-2 1"]
    );
    workspace.run(&["check", "t7"]).exits(1).prints("gpu-hardware-error");
    workspace.run(&["forget", "t7", "--yes"]).exits(0).prints("2 hosts");
}
