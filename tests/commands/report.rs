use serde_json::{Value, json};

use crate::support::nodes::{FAULTS, set};
use crate::support::{Workspace, column, corpus};
use crate::*;

const GITHUB: usize = 65_536;
const JIRA: usize = 32_767;

#[test]
fn the_first_five_lines_give_the_machine_and_the_verdict() {
    for format in ["md", "jira", "text"] {
        let report = Workspace::new().output(&["report", &host("ryzen-5700g"), "-f", format]);
        let opening: String = report.lines().take(5).collect();
        assert!(opening.contains("5700G") && opening.contains("gfx90c"), "{opening}");
        assert!(opening.contains("1 warning (target-unsupported)"), "{opening}");
    }
}

#[test]
fn a_whole_report_reads_well() {
    let workspace = Workspace::new();
    let excerpt = corpus("ryzen-5700g/rocminfo.txt");
    let wanted = [
        "rocminfo - ",
        "HSA System",
        "Runtime",
        "Agent ",
        "Name:",
        "Device Type",
        "Compute Unit",
        "Chip ID",
        "*** Done",
    ];
    let excerpt = excerpt.lines().filter(|line| wanted.iter().any(|start| line.starts_with(start)));
    workspace.write("ticket.txt", excerpt.map(|line| format!("{line}\n")).collect::<String>());
    for format in ["md", "jira", "text"] {
        let report = workspace.output(&["report", "ticket.txt", "-f", format]);
        insta::assert_snapshot!(format, report.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}

#[test]
fn an_eight_gpu_node_with_all_its_dumps_fits() {
    let report = |flags: &[&str]| {
        Workspace::new().output(&[&["report", &host("mi300x-node")], flags].concat())
    };
    let markdown = report(&[]);
    assert!(markdown.len() <= GITHUB && markdown.contains("Left out to fit: the dumps' padding."));
    assert_eq!(markdown.matches("<details>").count(), 4);
    assert_eq!(markdown.matches("| 8 gpu |").count(), 1);
    let jira = report(&["-f", "jira"]);
    assert!(
        jira.len() <= JIRA && jira.contains("Left out to fit: 2 original dumps,"),
        "{}",
        jira.len()
    );
    let full = report(&["-f", "jira", "--full"]);
    assert!(full.len() > GITHUB && !full.contains("Left out"));
}

#[test]
fn a_group_carries_one_original_for_each_configuration() {
    let fleet = fleet_of([mi300x(1), mi300x(2), mi300x(3).with(FAULTS[0].1), mi300x(4)]);
    let report = fleet.json(&["report", "gfx942", "--no-redact"]);
    assert_eq!(column(&report["dumps"], "host"), ["n01", "n03"]);
    assert_eq!(column(&report["machines"], "gpu_count"), [8, 8, 7, 8]);
    assert_eq!(column(&report["findings"], "id"), ["gpu-count-short"]);
    assert_eq!(report["unchecked"], json!([]));
}

#[test]
fn the_least_severe_findings_become_a_count() {
    let workspace = Workspace::new();
    for serial in 0..170 {
        let node = mi300x(serial).with(|node| {
            node.gpus.truncate(1);
            set(&mut node.gpus[0], "Packet Processor uCode::", &serial.to_string());
        });
        workspace.write(format!("fleet/n{serial}.txt"), node.to_string());
    }
    workspace.write("fleet/z.txt", corpus("denied/rocminfo.txt"));
    for (format, limit) in [("md", GITHUB), ("jira", JIRA)] {
        let report = workspace.output(&["report", "fleet", "-f", format]);
        assert!(report.len() <= limit, "{format}");
        assert!(report.contains("this account is not allowed"), "{format}");
        assert!(
            report.contains("171 original dumps, ") && report.contains(" findings"),
            "{format}"
        );
    }
}

#[test]
fn against_adds_the_differences_from_a_working_machine() {
    let fleet = fleet_of([mi300x(1), mi300x(2).with(FAULTS[2].1)]);
    let report = fleet.run(&["report", "n02", "--against", "n01"]).exits(0);
    report.prints("| gpu | host-1 | host-2 (working) |").prints("| firmware.sdma | 3 | 24 |");
}

#[test]
fn the_output_file_gives_the_format_and_is_never_an_input() {
    let fleet = Workspace::with_corpus();
    assert_eq!(fleet.output(&["report", "h200", "-o", "h200.html"]), "");
    assert!(
        std::fs::read_to_string(fleet.path("h200.html")).unwrap().starts_with("<!DOCTYPE html>")
    );
    fleet.write("ticket.txt", corpus("denied/rocminfo.txt"));
    for file in ["ticket.txt", "gpudb.db"] {
        fleet.run(&["report", "ticket.txt", "-o", file]).exits(2).says("name another file");
    }
    fleet.run(&["report", "h200", "-o", "absent/h200.md"]).exits(2).says("absent/h200.md");
}

#[test]
fn a_markdown_report_is_an_input_with_the_same_devices_and_findings() {
    let workspace = Workspace::new();
    let essence = |machine: &str| {
        let mut devices = workspace.json(&["show", machine])[0]["devices"].clone();
        for device in devices.as_array_mut().unwrap() {
            device["host"] = Value::Null;
            device["fields"]
                .as_object_mut()
                .unwrap()
                .retain(|name, _| !name.to_lowercase().contains("uid") && name != "serial");
        }
        let findings = workspace.json(&["check", machine]);
        json!([devices, column(&findings, "id"), column(&findings, "message")])
    };
    let hosts = std::fs::read_dir(host("")).unwrap().map(|entry| entry.unwrap().path());
    let hosts: Vec<_> = hosts.filter(|path| !path.ends_with("README.md")).collect();
    assert!(hosts.len() > 10);
    for path in hosts {
        let path = path.to_str().unwrap();
        workspace.run(&["report", path, "-o", "ticket.md"]).exits(0);
        assert_eq!(essence("ticket.md"), essence(path), "{path}");
        let dumps = workspace.run(&["parse", "ticket.md"]).exits(0).json();
        for dump in dumps["dumps"].as_array().unwrap() {
            assert!(column(&dump["devices"], "uuid").iter().all(Value::is_null), "{path}");
        }
    }
}

#[test]
fn a_report_on_the_fleet_keeps_host_names_and_says_so() {
    let fleet = Workspace::with_corpus();
    for format in ["md", "jira", "text", "html", "json"] {
        fleet
            .run(&["report", "-f", format])
            .exits(0)
            .prints("rx9070-override")
            .prints("Not redacted");
        let redacted = fleet.output(&["report", "-f", format, "--redact"]);
        assert!(!redacted.contains("rx9070-override") && !redacted.contains("corpus"), "{format}");
    }
}

#[test]
fn no_other_name_of_an_input_or_the_database_is_overwritten() {
    let fleet = Workspace::with_corpus();
    let dump = corpus("denied/rocminfo.txt");
    let input = fleet.write("t/rocminfo.txt", &dump);
    std::fs::hard_link(&input, fleet.path("hard.md")).unwrap();
    std::os::unix::fs::symlink(&input, fleet.path("soft.md")).unwrap();
    std::fs::hard_link(fleet.path("gpudb.db"), fleet.path("db.md")).unwrap();
    for output in ["t/rocminfo.txt", "hard.md", "soft.md"] {
        for inputs in [&["t"][..], &["file:t/rocminfo.txt"], &["h200", "--against", "t"]] {
            let ran = fleet.run(&[&["report", "-o", output], inputs].concat());
            ran.exits(2).says("is what the report is made from");
        }
    }
    for stream in ["-", "/dev/stdin"] {
        let mut redirected = fleet.command(&["report", stream, "-o", "hard.md"]);
        let status = redirected.stdin(std::fs::File::open(&input).unwrap()).status().unwrap();
        assert_eq!(status.code(), Some(2), "{stream}");
    }
    fleet.run(&["report", "-o", "db.md"]).exits(2).says("db.md is the database");
    assert_eq!(std::fs::read_to_string(&input).unwrap(), dump);
    fleet.write("old.md", "an earlier report");
    fleet.run(&["report", "h200", "-o", "old.md"]).exits(0);
}

#[test]
fn the_fleet_as_mail_is_two_pages_and_says_what_it_left_out() {
    let unlike = |serial: usize| {
        mi300x(serial).with(|node| {
            node.gpus.truncate(2);
            set(&mut node.gpus[0], "Packet Processor uCode::", &serial.to_string());
        })
    };
    let fleet = fleet_of((0..60).map(unlike));
    ingest_text(&fleet, "z", "2026-03-01", corpus("denied/rocminfo.txt"));
    let mail = fleet.output(&["report", "-f", "text"]);
    assert!(mail.lines().count() <= 120 && !mail.contains("HSA Agents"), "{mail}");
    for words in ["error kfd-permission", "Left out to fit: 61 original dumps", "Written by"] {
        assert!(mail.contains(words), "{words}: {mail}");
    }
    fleet.run(&["report", "-f", "text", "--full"]).prints("HSA Agents");
}

#[test]
fn the_fleet_page_says_what_it_left_out_and_full_has_it() {
    let fleet = Workspace::new();
    for day in 1..=12 {
        sweep(&fleet, day, 1, |_, node| {
            node.gpus.truncate(1);
            node.set_all("Packet Processor uCode::", &(100 + day).to_string());
        });
    }
    let page = fleet.output(&["report", "-f", "html"]);
    assert!(page.contains("Left out: 2 older changes.") && !page.contains("101 -> 102"));
    let full = fleet.output(&["report", "-f", "html", "--full"]);
    assert!(!full.contains("Left out:") && full.contains("101 -> 102"));
}

#[test]
fn a_ticket_opens_with_its_software_and_error_and_quotes_only_matched_lines() {
    let workspace = Workspace::new();
    let ticket = format!(
        "### Operating System\n\nUbuntu 24.04\n\n### ROCm Version\n\nROCm 6.4.1\n\n```\n\
         Linux orion 6.8.0-51-generic #52-Ubuntu SMP PREEMPT_DYNAMIC x86_64 GNU/Linux\n\
         Loading the payroll model\n\
         RuntimeError: HIP error: invalid device function\n\
         Mar 01 10:00:01 orion kernel: usb 1-1: new device\n\
         Mar 01 10:00:02 orion kernel: amdgpu 0000:04:00.0: amdgpu: GPU reset begin!\n```\n{}",
        corpus("apu-lab/rocminfo.txt")
    );
    workspace.write("ticket.txt", ticket);
    let report = workspace.output(&["report", "ticket.txt"]);
    let opening: Vec<_> = report.lines().skip(5).take(5).collect();
    let expected = [
        "- **System:** Ubuntu 24.04 (stated)",
        "- **Kernel:** 6.8.0-51-generic",
        "- **ROCm:** 6.4.1 (stated)",
        "- **Error:** RuntimeError: HIP error: invalid device function",
    ];
    assert_eq!(opening[..4], expected);
    assert!(opening[4].starts_with("- **Likely cause:**") && opening[4].contains("gfx90c"));
    assert!(
        report.contains("\nMar 01 10:00:02 host-2 kernel: amdgpu 0000:04:00.0: amdgpu: GPU reset")
    );
    assert!(["orion", "payroll", "usb"].iter().all(|word| !report.contains(word)), "{report}");

    workspace.write("ticket.md", &report);
    for command in ["check", "show"] {
        let facts = |file| {
            let text = workspace.run(&[command, file]).stdout;
            let is_fact = |line: &&str| !line.contains("ticket") && !line.starts_with("Last seen");
            text.lines().filter(is_fact).map(str::to_owned).collect::<Vec<_>>()
        };
        assert_eq!(facts("ticket.md"), facts("ticket.txt"));
    }
}

#[test]
fn each_firmware_figure_names_its_gpus() {
    let node = mi300x(1).with(|node| {
        node.gpus.truncate(3);
        set(&mut node.gpus[0], "Packet Processor uCode::", "150");
    });
    let report = Workspace::new().pipe(node.to_string(), &["report", "-"]).exits(0).stdout;
    let lines: Vec<_> = report.lines().filter(|line| line.contains("Firmware of")).collect();
    assert_eq!(
        lines,
        [
            "- Firmware of AMD Instinct MI300X at 0c:00.0: packet_processor 150, sdma 24",
            "- Firmware of AMD Instinct MI300X at 22:00.0, 38:00.0: packet_processor 177, sdma 24",
        ]
    );
}

#[test]
fn a_failure_before_a_good_run_is_still_there_when_the_report_is_read() {
    let workspace = Workspace::new();
    let (denied, good) = (corpus("denied/rocminfo.txt"), corpus("w7900-desk/rocminfo.txt"));
    for text in
        [format!("{denied}\n{good}"), format!("$ rocminfo\n{denied}$ sudo rocminfo\n{good}")]
    {
        workspace.write("ticket.txt", text);
        let report = workspace.run(&["report", "ticket.txt"]).prints("**Error:** Unable to open");
        workspace.write("ticket.md", report.stdout);
        let [original, read_back] = ["ticket.txt", "ticket.md"].map(|file| {
            pick(&workspace.json(&["check", file])[0], &["id", "severity", "message", "advice"])
        });
        assert_eq!((&read_back, &original[0]), (&original, &json!("kfd-permission")));
    }
}

#[test]
fn a_whole_lspci_is_still_whole_without_its_other_devices() {
    let workspace = Workspace::new();
    let lspci = "00:00.0 Host bridge: Intel Corporation 440FX - 82441FX PMC [Natoma] (rev 02)\n\
        00:01.0 ISA bridge: Intel Corporation 82371SB PIIX3 ISA [Natoma/Triton II]\n\
        00:02.0 VGA compatible controller: Cirrus Logic GD 5446\n\
        00:03.0 Ethernet controller: Red Hat, Inc. Virtio network device\n\
        00:04.0 SCSI storage controller: Red Hat, Inc. Virtio block device\n";
    let report = workspace.pipe(lspci, &["report", "-"]).exits(0).stdout;
    assert!(!report.contains("SCSI"), "{report}");
    assert_eq!(
        workspace.pipe(report, &["parse", "-"]).json()["companions"][0]["status"],
        "complete"
    );
}

#[test]
fn a_thread_opens_with_the_machine_that_has_the_problem() {
    let (denied, good) = (corpus("denied/rocminfo.txt"), corpus("w7900-desk/rocminfo.txt"));
    let thread = format!("From: a@example.org\nROCm: 6.2\n{denied}\nFrom: b@example.org\n{good}");
    let report = Workspace::new().pipe(thread, &["report", "-"]).exits(0);
    report.prints("## host-1\n\n- **ROCm:** 6.2 (stated)\n- **Error:** Unable to open /dev/kfd");
}
