//! For each rule a machine that has the problem, and for its false alarms one that has not.

use std::collections::BTreeSet;

use crate::support::nodes::{resize, set};
use crate::support::{Workspace, column, corpus};
use crate::*;

const LOADED: &str = "ROCk module is loaded\n";
const NOT_LOADED: &str = "ROCk module is NOT loaded, possibly no GPU devices\n";
const CALL_FAILED: &str = "hsa api call failure at: /src/rocminfo/rocminfo.cc:1250\n\
    Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate the necessary resources.\n";
const NO_PLATFORM: &str = "Number of platforms                               0\n";

/// An MI300X node with these GPUs instead, each a target and a chip id.
fn with_gpus(gpus: &[(&str, u32)]) -> String {
    let replace = |node: &mut Node| {
        node.gpus.truncate(gpus.len());
        for (gpu, (target, chip)) in node.gpus.iter_mut().zip(gpus) {
            *gpu = gpu.replace("gfx942", target);
            set(gpu, "Chip ID:", &format!("{chip}({chip:#x})"));
            set(gpu, "Compute Unit:", "2");
        }
    };
    mi300x(1).with(replace).to_string()
}

/// AMD's clinfo, with a platform that has no device.
fn empty_platform() -> String {
    let clinfo = corpus("mi300x-node/clinfo.txt");
    cut_before(&clinfo, "Number of devices").to_owned() + "Number of devices:\t\t\t\t 0\n"
}

fn cases() -> Vec<(&'static str, String, &'static [&'static str])> {
    let node = |edit: support::nodes::Edit| mi300x(1).with(edit).to_string();
    let healthy = mi300x(1).to_string();
    let both =
        |host| corpus(&format!("{host}/rocminfo.txt")) + &corpus(&format!("{host}/clinfo.txt"));
    let clinfo = mi300x(1).with(|node| node.gpus.truncate(1)).clinfo();
    let (platform, devices) = clinfo.split_at(clinfo.find("\n\n").unwrap());
    let (count, platform) = platform.split_once('\n').unwrap();
    let twice = format!("{}\n{platform}\n{platform}{devices}{devices}", count.replace('1', "2"));
    let (igpu, dgpu) = (("gfx1036", 0x164e), ("gfx1100", 0x744c));
    let kfd = |reason| {
        format!(
            "{LOADED}Unable to open /dev/kfd read-write: {reason}\nbuilder is member of render group\n"
        )
    };
    vec![
        ("MI300X", both("mi300x-node"), &[]),
        ("MI250", corpus("mi250-node/rocminfo.txt"), &[]),
        ("MI100", corpus("mi100-node/rocminfo.txt"), &[]),
        ("a Radeon with rusticl beside ROCm", both("w7900-desk"), &[]),
        ("a Radeon under WSL", corpus("wsl-desk/rocminfo.txt"), &[]),
        ("H200", corpus("h200/clinfo.txt"), &[]),
        ("a banner", corpus("mi300x-bench.log"), &[]),
        (
            "a working GPU after the module's complaint",
            healthy.replacen(
                "version 6.12.12 is loaded",
                "is NOT loaded, possibly no GPU devices",
                1,
            ),
            &[],
        ),
        ("5700G", corpus("ryzen-5700g/rocminfo.txt"), &["warning target-unsupported"]),
        (
            "K4200 by title",
            corpus("quadro-k4200/rocminfo.txt"),
            &["note non-amd-host", "note nvidia-legacy"],
        ),
        (
            "K4200 by clinfo",
            NOT_LOADED.to_owned() + &corpus("cad-k4200/clinfo.txt"),
            &["note non-amd-host", "note nvidia-legacy"],
        ),
        ("HD 6770", corpus("radeon-hd6770/clinfo.txt"), &["note no-fp64"]),
        (
            "RX 9070 XT as gfx1100",
            corpus("rx9070-override/rocminfo.txt"),
            &["warning override-active"],
        ),
        (
            "an override within a family",
            with_gpus(&[("gfx1030", 0x73df)]),
            &["note override-active"],
        ),
        (
            "a small carve-out",
            both("apu-lab"),
            &["warning target-unsupported", "note apu-small-memory"],
        ),
        ("Clover", corpus("polaris-clover/clinfo.txt"), &["warning clover-no-images"]),
        (
            "PoCL",
            corpus("pocl-vm/clinfo.txt"),
            &["warning opencl-cpu-only", "note rusticl-not-enabled"],
        ),
        ("no module", NOT_LOADED.to_owned() + NO_PLATFORM, &["error module-not-loaded"]),
        (
            "no permission",
            corpus("denied/rocminfo.txt") + CALL_FAILED + &empty_platform(),
            &["error kfd-permission"],
        ),
        ("no device node", kfd("No such file or directory") + CALL_FAILED, &["error kfd-unusable"]),
        ("a failed start", LOADED.to_owned() + CALL_FAILED, &["error hsa-init-failed"]),
        (
            "WSL",
            "WSL environment detected.\nROCR: unsupported GPU\n".to_owned() + CALL_FAILED,
            &["error wsl"],
        ),
        (
            "an old driver",
            format!(
                "{LOADED}HSA Error:  Incompatible kernel and userspace, Vega 20 disabled. Upgrade amdgpu.\n{}",
                node(|node| node.gpus.clear()).split_once('\n').unwrap().1
            ),
            &["error stack-mismatch"],
        ),
        ("only CPUs", node(|node| node.gpus.clear()), &["error no-gpu-agent"]),
        ("no platform", NO_PLATFORM.to_owned(), &["error no-opencl-platform"]),
        ("no platform beside HIP", healthy.clone() + NO_PLATFORM, &["warning no-opencl-platform"]),
        ("an empty platform", healthy.clone() + &empty_platform(), &["error opencl-misses-gpu"]),
        ("an empty platform alone", empty_platform(), &["warning opencl-misses-gpu"]),
        ("a platform twice", twice, &["warning duplicate-platform"]),
        (
            "a failed build",
            clinfo.replace("  Error correction", "ERROR: clBuildProgram(-11)\n  Error correction"),
            &["warning opencl-build-broken"],
        ),
        ("integrated first", with_gpus(&[igpu, dgpu]), &["warning igpu-plus-dgpu"]),
        ("integrated last", with_gpus(&[dgpu, igpu]), &["note igpu-plus-dgpu"]),
        ("Vega 10 on 6.4", with_gpus(&[("gfx900", 0x687f)]), &["warning target-dropped"]),
        (
            "two generations",
            with_gpus(&[dgpu, ("gfx1031", 0x73df)]),
            &["warning target-unsupported", "note mixed-targets"],
        ),
        (
            "XNACK on an APU",
            corpus("ryzen-5700g/rocminfo.txt").replace("xnack-", "xnack+"),
            &["warning target-unsupported", "warning xnack-mode"],
        ),
        ("XNACK on an Instinct", healthy.replace("xnack-", "xnack+"), &[]),
        (
            "one card's firmware",
            node(|node| set(&mut node.gpus[3], "SDMA engine uCode::", "21")),
            &["warning firmware-drift"],
        ),
        (
            "old firmware",
            node(|node| node.set_all("Packet Processor uCode::", "166")),
            &["note firmware-drift"],
        ),
        ("partitions", node(|node| node.set_all("Compute Unit:", "38")), &["note partition-mode"]),
        (
            "too many units",
            corpus("ryzen-5700g/rocminfo.txt").replace("Compute Unit: 8", "Compute Unit: 27"),
            &["warning target-unsupported", "note compute-unit-mismatch"],
        ),
        (
            "no product name",
            node(|node| node.set_all("Marketing Name:", "AMD Radeon Graphics")),
            &["note generic-name"],
        ),
        (
            "a lost DIMM",
            node(|node| resize(&mut node.cpus[0], |kib| kib / 12 * 11)),
            &["note numa-memory-uneven"],
        ),
        (
            "ssh",
            "ssh: connect to host n40 port 22: No route to host\n".to_owned(),
            &["error host-unreachable"],
        ),
        (
            "a card off the bus",
            healthy.clone()
                + "[ 902.1] NVRM: Xid (PCI:0000:9b:00): 79, pid=4321, GPU has fallen off the bus.\n",
            &["error gpu-hardware-error"],
        ),
        (
            "a card that overheated",
            healthy.clone()
                + "[ 61.2] amdgpu 0000:03:00.0: ERROR: GPU over temperature range(SW CTF) detected!\n",
            &["error gpu-hardware-error"],
        ),
        (
            "a fatal PCIe error of another device",
            healthy.clone()
                + "[ 61.2] nvme 0000:04:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Inaccessible\n",
            &[],
        ),
        (
            "a program's Xid",
            corpus("h200/clinfo.txt") + "[ 9.1] NVRM: Xid (PCI:0000:9b:00): 31, pid=4321\n",
            &["note gpu-page-fault"],
        ),
        (
            "a K4200 under a new driver",
            NO_PLATFORM.to_owned()
                + "[ 6.3] NVRM:  supported through the NVIDIA 470.xx Legacy drivers. Please\n",
            &["error nvidia-driver-too-new"],
        ),
        (
            "libraries of two releases",
            healthy.clone()
                + "ImportError: /opt/rocm/lib/libamdhip64.so.6: undefined symbol: hsa_amd_vmem_map\n",
            &["error release-mismatch"],
        ),
        (
            "uncorrectable errors",
            corpus("mi300x-node/amd-smi.txt").replacen(
                "UNCORRECTABLE_COUNT: 0",
                "UNCORRECTABLE_COUNT: 3",
                1,
            ),
            &["error ecc-errors"],
        ),
        ("no tool", "bash: rocminfo: command not found\n".to_owned(), &["error run-failed"]),
    ]
}

#[test]
fn each_machine_gets_its_root_causes_and_nothing_else() {
    let workspace = Workspace::new();
    let mut wrong = Vec::new();
    for (name, text, expected) in cases() {
        let findings = workspace.pipe(&text, &["check", "-", "-f", "json"]).json();
        let mut found = Vec::new();
        for finding in findings.as_array().unwrap() {
            let line = finding["evidence"][0]["line"].as_u64().expect(name);
            let first_word = finding["evidence"][0]["text"].as_str().unwrap().split(' ').next();
            assert!(
                text.lines().nth(line as usize - 1).unwrap().contains(first_word.unwrap()),
                "{name}"
            );
            found.push(format!("{} {}", finding["severity"], finding["id"]).replace('"', ""));
        }
        if found != expected {
            wrong.push(format!("{name}: {found:?}, expected {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_host_that_stops_answering_gains_that_finding_alone() {
    let workspace = Workspace::new();
    for (number, (_, text, _)) in cases().iter().enumerate() {
        workspace.write(format!("2026-03-01/n{number}.txt"), text);
        let silence = format!("ssh: connect to host n{number} port 22: No route to host\n");
        workspace.write(format!("2026-03-02/n{number}.txt"), silence);
    }
    let findings_after = |day| {
        workspace.run(&["ingest", day]).exits(0);
        // With every host down, none has peers.
        let ignored = "host-unreachable,unlike-peers,capacity-short";
        workspace.set_clock(day);
        let findings = workspace.json(&["check", "--ignore", ignored]);
        ["host", "severity", "id", "message"].map(|key| column(&findings, key))
    };
    assert_eq!(findings_after("2026-03-01"), findings_after("2026-03-02"));
    let silent = workspace.output(&["query", "--finding", "host-unreachable", "-f", "hostlist"]);
    assert!(silent.starts_with("n[0"), "{silent}");
}

#[test]
fn every_rule_has_a_case() {
    let cases = cases();
    let expected = cases.iter().flat_map(|(_, _, findings)| *findings);
    let mut tested: BTreeSet<_> =
        expected.map(|finding| finding.split_once(' ').unwrap().1).collect();
    let tickets = crate::tickets::labels();
    tested.extend(tickets.iter().flat_map(|(_, label)| label.rules()));
    tested.extend(crate::verdict::RULES_OF_A_FLEET);
    let rules = column(&Workspace::new().json(&["check", "--explain", "all"]), "id");
    assert_eq!(tested, rules.iter().map(|id| id.as_str().unwrap()).collect());
}

#[test]
fn the_mask_that_hides_an_integrated_gpu_is_worked_out() {
    let text = with_gpus(&[("gfx1100", 0x744c), ("gfx1036", 0x164e), ("gfx1100", 0x744c)]);
    Workspace::new().pipe(text, &["check", "-"]).prints("HIP_VISIBLE_DEVICES=0,2");
}
