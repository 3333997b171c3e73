use crate::support::nodes::get;
use crate::support::{Workspace, column, corpus};
use crate::*;

const FORMATS: [&str; 5] = ["md", "jira", "text", "html", "json"];

fn assert_hidden(workspace: &Workspace, machine: &str, secrets: &[&str]) {
    for format in FORMATS {
        let report = workspace.output(&["report", machine, "-f", format]).replace('\\', "");
        for secret in secrets {
            assert!(!report.contains(secret), "{secret} in {format}:\n{report}");
        }
    }
}

#[test]
fn names_paths_and_addresses_become_stand_ins() {
    let workspace = Workspace::new();
    workspace.write(
        "acme/case-4821.txt",
        "Dear support, call 555-0100.\n\
         builder@rack7:~$ rocminfo\n\
         ROCk module is loaded\n\
         Unable to open /dev/kfd read-write: Permission denied\n\
         builder is not member of \"render\" group, the default DRM access group.\n\
         hsa api call failure at: /home/builder@example.org/secret project/rocminfo/rocminfo.cc:1250\n\
         Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed.\n\
         Regards, the night shift\n",
    );
    let secrets =
        ["acme", "4821", "555", "builder", "rack7", "example.org", "secret", "night shift"];
    assert_hidden(&workspace, "acme/case-4821.txt", &secrets);
    let report = workspace
        .run(&["report", "acme/case-4821.txt"])
        .prints("user-1 is not member of \"render\"");
    report.prints("/path-1/rocminfo.cc:1250").prints("/dev/kfd").prints("Redacted: 4 items");

    workspace.write("sweep.log", "rack7: ssh: connect to host rack7.example.org port 22: No route to host\nrack8: ssh: connect to host 10.1.2.3 port 22: Connection timed out\n");
    assert_hidden(&workspace, "sweep.log", &["rack", "example.org", "10.1.2.3", "sweep.log"]);
}

#[test]
fn a_card_has_one_stand_in_in_both_of_its_spellings() {
    let workspace = Workspace::new();
    let clinfo = corpus("w7900-desk/clinfo.txt");
    let coded = get(&clinfo, "Device UUID");
    assert_hidden(&workspace, &host("w7900-desk"), &["bde273538966a57f", coded]);
    let report = workspace.output(&["report", &host("w7900-desk")]);
    assert_eq!(get(&report, "Device UUID"), "uuid-1");
    assert!(report.contains("GPU-uuid-1"));
    for kept in ["AMD Radeon PRO W7900", "0x7448", "43:00.0", "CPU-XX"] {
        assert!(report.contains(kept), "{kept}");
    }
    let h200 = corpus("h200/clinfo.txt");
    for mode in ["txt", "log", "json"] {
        assert_hidden(
            &workspace,
            &host(&format!("h200/clinfo.{mode}")),
            &[get(&h200, "Device UUID")],
        );
    }
}

#[test]
fn a_host_named_like_its_hardware_does_not_damage_its_dump() {
    let workspace = Workspace::new();
    let report_of = |name: &str| {
        workspace.write(name, corpus("apu-lab/rocminfo.txt"));
        workspace.output(&["report", name])
    };
    let plain = report_of("n1.txt");
    for name in ["gfx90c.txt", "AMD.txt", "loaded.txt", "8.txt"] {
        assert_eq!(report_of(name), plain, "{name}");
    }
}

#[test]
fn of_the_text_around_a_dump_only_the_titles_gpu_is_kept() {
    let workspace = Workspace::new();
    let dump = corpus("quadro-k4200/rocminfo.txt");
    let dump = dump.replacen("8-Core", "8-Core - desk of the night shift", 1);
    let dump = dump.replacen("Agent 1", "Agent 1\nmy password is hunter2, by the way", 1);
    workspace.write("page.txt", format!("Posted by someone\n{dump}\nReturn to results\n"));
    workspace.write(
        "pr.txt",
        format!("Posted by someone\n{}\nReturn to results\n", corpus("mi300x-bench.log")),
    );
    for file in ["page.txt", "pr.txt"] {
        for flags in [&[][..], &["--no-redact"]] {
            for format in FORMATS {
                let report = workspace.output(&[&["report", file, "-f", format], flags].concat());
                let leaked = ["Posted", "night shift", "hunter2", "Return to"]
                    .map(|text| report.contains(text));
                assert_eq!(leaked, [false; 4], "{file} {format} {flags:?}");
            }
        }
    }
    workspace.run(&["report", "page.txt"]).prints("rocminfo - NVIDIA Quadro K4200\n");
}

#[test]
fn a_vendor_gets_the_identifiers() {
    let report = Workspace::new().run(&["report", &host("w7900-desk"), "--no-redact"]);
    report.prints("GPU report: w7900-desk").prints("GPU-bde273538966a57f").prints("Not redacted");
}

#[test]
fn a_message_keeps_only_the_words_that_tools_print() {
    let workspace = Workspace::new();
    let not_loaded = "ROCk module is NOT loaded, possibly no GPU devices";
    for (text, kept, secrets) in [
        (
            "gpu02 | UNREACHABLE! => {\n    \"msg\": \"Failed to connect to the host via ssh: Warning: \
             Permanently added '10.1.2.3' (ED25519) to the list of known hosts.\\r\\nuser7@10.1.2.3: \
             Permission denied (publickey).\",\n    \"unreachable\": true\n}\n"
                .to_owned(),
            "Permanently added 'address-1' (ED25519)",
            &["gpu02", "10.1.2.3", "user7"][..],
        ),
        (
            "atlas: user7@atlas: Permission denied (publickey).\n\
             pdsh@head: atlas: ssh exited with exit code 255\n"
                .to_owned(),
            "user-1@host-1: Permission denied",
            &["atlas", "user7"],
        ),
        (
            format!("Mar 01 10:00:01 gpu02.corp rocminfo[12]: {not_loaded}\n"),
            not_loaded,
            &["gpu02", "corp", "address-"],
        ),
        (format!("[orion/job 7] {not_loaded}\n"), "[withheld]/job 7", &["orion"]),
        (
            format!("{not_loaded} (zelda, phone 555 0100, fd00::17, 3c:ec:ef:01:02:03, 692200000001)\n"),
            not_loaded,
            &["zelda", "0100", "fd00", "3c:ec", "692200000001"],
        ),
        (
            "ROCk module is loaded\nUnable to open /dev/kfd read-write: ask Zelda on gpu-02\n".to_owned(),
            "/dev/kfd cannot be opened (",
            &["Zelda", "gpu-02"],
        ),
        (
            "rocminfo: error while loading shared libraries: /opt/rocm/zelda/libhsakmt.so.1: cannot \
             open shared object file: No such file or directory\n"
                .to_owned(),
            "libhsakmt.so.1: cannot open shared object file: No such file or directory",
            &["zelda"],
        ),
    ] {
        workspace.write("ticket.txt", &text);
        assert_hidden(&workspace, "ticket.txt", secrets);
        workspace.run(&["report", "ticket.txt", "-o", "ticket.md"]).exits(0);
        workspace.run(&["report", "ticket.txt"]).prints(kept);
        let ids = |file| column(&workspace.json(&["check", file]), "id");
        assert_eq!(ids("ticket.md"), ids("ticket.txt"), "{text}");
    }
}

#[test]
fn what_gpudb_did_not_read_of_a_dump_is_withheld() {
    let workspace = Workspace::new();
    let clinfo = corpus("w7900-desk/clinfo.txt").replacen(
        "  Max compute units",
        "  Desk of Zelda                                   orion\n  \
         Asset tag                                       692200000001\n  \
         Max compute units",
        1,
    );
    let rocminfo = corpus("w7900-desk/rocminfo.txt")
        .replacen("  Node:", "  Owner Zelda:             orion\n  Node:", 1)
        .replacen("(0x7448)", "(0x7448) <- the one in orion", 1);
    let json = corpus("h200/clinfo.json").replacen(
        "\"CL_DEVICE_NAME\"",
        "\"Zelda\" : \"orion\", \"serial\" : 692200000001, \"CL_DEVICE_NAME\"",
        1,
    );
    for text in [clinfo, rocminfo, json] {
        workspace.write("ticket.txt", &text);
        assert_hidden(&workspace, "ticket.txt", &["Zelda", "zelda", "orion", "692200000001"]);
        let compared = ["report", &host("mi100-node"), "--against", "ticket.txt"];
        assert!(!workspace.output(&compared).contains("orion"));
        workspace.run(&["report", "ticket.txt"]).prints("withheld");
        workspace.run(&["report", "ticket.txt", "--no-redact"]).prints("orion");
    }
}

#[test]
fn nothing_is_withheld_of_a_clean_dump_or_its_findings() {
    let fleet = Workspace::with_corpus();
    let report = fleet.json(&["report", "--redact"]);
    assert_eq!(report["withheld"], 0, "{report}");
    for key in ["message", "advice"] {
        assert_eq!(column(&report["findings"], key), column(&fleet.json(&["check"]), key));
    }
}

#[test]
fn a_serial_goes_and_so_does_every_spelling_of_the_chips() {
    let workspace = Workspace::new();
    let amd_smi = "$ amd-smi static\nGPU: 0\n    ASIC:\n        MARKET_NAME: AMD Radeon PRO W7900\n        \
        DEVICE_ID: 0x7448\n        ASIC_SERIAL: 0xBDE273538966A57F\n    BUS:\n        BDF: 0000:43:00.0\n    \
        BOARD:\n        PRODUCT_SERIAL: 692200000001\n\
        $ amd-smi list\nGPU: 0\n    BDF: 0000:43:00.0\n    UUID: bdff7448-0000-1000-80e2-73538966a57f\n    \
        KFD_ID: 4242\n";
    workspace.write("ticket.txt", corpus("w7900-desk/rocminfo.txt") + amd_smi);
    assert_hidden(&workspace, "ticket.txt", &["692200000001", "8966a57f", "8966A57F"]);
    let report = workspace.run(&["report", "ticket.txt"]);
    report.prints("ASIC_SERIAL: uuid-1").prints("GPU-uuid-1").prints("PRODUCT_SERIAL: serial-1");
    workspace.run(&["report", "ticket.txt", "--no-redact"]).prints("692200000001");
}
