//! What the kernel's lines, and the vendors' tools, say of a card.

use crate::support::{Workspace, corpus};

const AMDGPU: &str = "[ 9.1] amdgpu 0000:0c:00.0: amdgpu:";

/// The severity, id and message of each warning and error, for a text after a sound node's dump.
fn problems(text: &str) -> Vec<String> {
    problems_alone(&format!("{}{text}\n", corpus("mi300x-node/rocminfo.txt")))
}

fn problems_alone(text: &str) -> Vec<String> {
    let diagnosis = gpudb::diagnose(text).unwrap();
    let findings = diagnosis.machines.iter().flat_map(|machine| &machine.findings);
    let problems = findings.filter(|finding| finding.severity > gpudb::Severity::Note);
    problems.map(|it| format!("{} {}: {}", it.severity, it.id, it.message)).collect()
}

#[track_caller]
fn assert_one(problems: Vec<String>, start: &str, words: &str) {
    assert!(
        matches!(&problems[..], [it] if it.starts_with(start) && it.contains(words)),
        "{problems:?}"
    );
}

#[test]
fn a_cards_lines_are_one_finding_that_names_the_gravest() {
    let log = format!(
        "{AMDGPU} 2 deferred hardware errors detected in umc block\n\
         {AMDGPU} Saved bad pages 129 reaches threshold value 128\n\
         {AMDGPU} 1 uncorrectable hardware errors detected in umc block"
    );
    assert_one(problems(&log), "error gpu-hardware-error", "more bad pages than its threshold");
}

#[test]
fn a_failed_reset_is_an_error_and_a_good_one_a_hang() {
    let failed = problems(&format!("{AMDGPU} GPU reset(2) failed with error -62"));
    assert_one(failed, "error gpu-hardware-error", "0000:0c:00.0: a reset of it failed");
    assert_one(problems(&format!("{AMDGPU} GPU reset(2) succeeded!")), "warning gpu-hang", "reset");
}

#[test]
fn a_port_counts_only_for_the_gpu_behind_it() {
    let line = |port| format!("[ 9.1] pcieport 0000:{port}: DPC: containment event, status:0x1f01");
    assert_one(
        problems(&line("0b:00.0")),
        "error gpu-hardware-error",
        ", above the GPU at 0c:00.0",
    );
    assert_one(problems(&line("09:01.1")), "warning gpu-hardware-error", "probably above");
    assert_eq!(problems(&line("00:1c.0")), [""; 0]);
    let lspci = "00:1c.0 PCI bridge: Intel Corporation Device 1bb8\n\
        \tBus: primary=00, secondary=0c, subordinate=0c, sec-latency=0\n\
        0c:00.0 Processing accelerators: Advanced Micro Devices, Inc. [AMD/ATI] Device 74a1\n";
    assert_one(
        problems(&format!("{lspci}{}", line("00:1c.0"))),
        "error",
        "above the GPU at 0c:00.0",
    );
    assert_eq!(problems(&format!("{lspci}{}", line("09:01.1"))), [""; 0]);
}

#[test]
fn an_xid_is_judged_by_nvidias_catalogue() {
    let xid = |rest| problems(&format!("[ 9.1] NVRM: Xid (PCI:0000:9b:00): {rest}"));
    assert_one(xid("120, GSP task exception"), "error gpu-hardware-error", "(Xid 120)");
    assert_one(xid("149, NETIR Fatal XC0"), "error gpu-hardware-error", "NVLink");
    assert_one(xid("92, High single-bit ECC error rate"), "warning gpu-hardware-error", "Xid 92");
    assert_one(xid("999, something new"), "warning unexplained-failure", "999");
    for harmless in ["13, Graphics Exception", "63, Row Remapper", "149, NETIR Nonfatal XC0"] {
        assert_eq!(xid(harmless), [""; 0], "{harmless}");
    }
}

#[test]
fn a_warning_about_a_card_drains_nothing() {
    let workspace = Workspace::new();
    let line = "[ 9.1] NVRM: Xid (PCI:0000:9b:00): 92, High single-bit ECC error rate\n";
    workspace.write("d/n1.txt", corpus("h200/clinfo.txt") + line);
    workspace.run(&["ingest", "d"]).exits(0);
    let commands = workspace.run(&["check", "--format", "slurm"]).exits(1).stdout;
    assert!(!commands.contains("DRAIN"), "{commands}");
}

#[test]
fn a_healthy_boot_raises_nothing() {
    assert_eq!(problems(include_str!("healthy-boots.log")), [""; 0]);
}

#[test]
fn a_card_that_stops_answering_is_reported() {
    let smi = corpus("mi300x-node/amd-smi.txt");
    let blank = smi.replacen("    WIDTH: 16", "    WIDTH: N/A", 1).replacen(
        "TOTAL_UNCORRECTABLE_COUNT: 0",
        "TOTAL_UNCORRECTABLE_COUNT: N/A",
        1,
    );
    assert_one(problems(&blank), "warning gpu-hardware-error", "0c:00.0 gives amd-smi no figures");
    let gpus = |first, end| &smi[smi.find(first).unwrap()..smi.find(end).unwrap()];
    assert_one(problems(gpus("GPU: 1", "GPU: 7")), "warning", "0c:00.0 is missing from amd-smi");
    assert_eq!(problems(gpus("GPU: 0", "GPU: 7")), [""; 0], "the run may have been cut");
    let lspci =
        "0c:00.0 Display controller: Advanced Micro Devices, Inc. [AMD/ATI] Device 74a1 (rev ff)";
    assert_one(problems(lspci), "error gpu-hardware-error", "0c:00.0 does not answer");
    assert_eq!(problems(&smi), [""; 0]);
}

#[test]
fn nvidia_smis_verdict_is_about_the_card_that_it_names() {
    let text = "NVSMI LOG\nAttached GPUs : 1\nGPU 00000000:4E:00.0\n    Product Name : NVIDIA A100\n    \
        GPU Recovery Action : Reset\n\n$ nvidia-smi -L\n\
        GPU 0: NVIDIA H200 (UUID: GPU-11111111-2222-3333-4444-555555555555)\n";
    assert_one(problems_alone(text), "error gpu-hardware-error", "A100 at 0000:4e:00.0 needs");
}

#[test]
fn partitions_without_addresses_are_still_one_card() {
    let gpu =
        |index| format!("GPU: {index}\n    PARTITION:\n        PARTITION_ID: {}\n", index % 4);
    let workspace = Workspace::new();
    workspace.write("n1.txt", (0..8).map(gpu).collect::<String>());
    workspace.run(&["ingest", "n1.txt"]).exits(0);
    let counts = ["query", "--columns", "gpu_count,physical_gpu_count", "--format", "csv"];
    workspace.run(&counts).prints("8,2");
}

#[test]
fn a_message_of_three_lines_names_its_card() {
    let lines = "[ 9.1] NVRM: The NVIDIA GPU 0000:ca:00.0\n       NVRM: (PCI ID: 10de:2236) installed \
        in this system has\n       NVRM: fallen off the bus and is not responding to commands.";
    assert_one(problems(lines), "error gpu-hardware-error", "0000:ca:00.0: fallen off the bus");
}

#[test]
fn a_storm_hides_no_line_of_another_card_or_count() {
    let line = |(card, count)| {
        format!(
            "Mar 01 10:00:01 n1 kernel: amdgpu 0000:{card}:00.0: {count} uncorrectable hardware errors detected\n"
        )
    };
    let log = line(("0c", 0)).repeat(500) + &line(("22", 0)) + &line(("22", 1));
    assert_one(problems(&log), "error gpu-hardware-error", "0000:22:00.0");
}

#[test]
fn a_line_without_its_prefix_counts_only_in_a_ticket() {
    let line = "qcm fence wait loop timeout expired\n";
    let ticket = format!("### Problem Description\nMy GPU freezes.\n```\n{line}```\n");
    assert_one(problems_alone(&ticket), "warning gpu-hang", "qcm fence");
    assert_eq!(problems(line), [""; 0]);
}

#[test]
fn lines_that_differ_only_in_a_long_number_keep_it_where_it_matters() {
    let lines = ["6613", "6614"]
        .map(|id| format!("[ 2.2] kfd kfd: DID {id} is missing in supported_devices\n"));
    let parsed = crate::support::Workspace::new().pipe(lines.concat(), &["parse", "-"]).stdout;
    assert!(parsed.contains("1002:6613") && parsed.contains("1002:6614"), "{parsed}");
}
