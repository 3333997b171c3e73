use crate::grammar::{ReadOptions, read};
use crate::record::{Dump, Status, Tool};

const ROCMINFO: &str = include_str!("../../../corpus/ryzen-5700g/rocminfo.txt");
const CLINFO: &str = include_str!("../../../corpus/cad-k4200/clinfo.txt");
const STATIC_AND_METRIC: &str = include_str!("../../../corpus/mi300x-node/amd-smi.txt");
const QUERY: &str = include_str!("../../../corpus/cad-k4200/nvidia-smi.txt");

const LSPCI: &str = "\
01:00.0 PCI bridge: Advanced Micro Devices, Inc. [AMD/ATI] Navi 10 XL Upstream Port (rev 10)
\tBus: primary=01, secondary=02, subordinate=03, sec-latency=0
\t\tLnkCap:\tPort #0, Speed 16GT/s, Width x16, ASPM L1
\t\tLnkSta:\tSpeed 16GT/s, Width x4 (downgraded)
02:00.0 PCI bridge: Advanced Micro Devices, Inc. [AMD/ATI] Navi 10 XL Downstream Port (rev 10)
\tBus: primary=02, secondary=03, subordinate=03, sec-latency=0
03:00.0 VGA compatible controller [0300]: Advanced Micro Devices, Inc. [AMD/ATI] Navi 31 [1002:744c] (rev c8)
\t\tLnkSta:\tSpeed 16GT/s, Width x16
\tKernel driver in use: amdgpu
03:00.1 Audio device: Advanced Micro Devices, Inc. [AMD/ATI] Navi 31 HDMI/DP Audio
\tKernel driver in use: snd_hda_intel
04:00.0 0302: 10de:2330 (rev a1)
\tKernel modules: nouveau
";
const AMD_LIST: &str = "\
GPU: 0
    BDF: 0000:23:00.0
    UUID: a1ff740f-0000-1000-80b2-c3d4e5f60718
    KFD_ID: 4242

AI_NIC: 0
    BDF: 0000:e2:00.0
";
const AMD_JSON: &str = r#"[
    {
        "gpu": 0,
        "asic": {
            "market_name": "AMD Instinct MI210",
            "asic_serial": "0xFFFFFFFFFFFFFFFF"
        },
        "board": {"product_serial": "0692200000001"},
        "vram": {"size": {"value": 65520, "unit": "MB"}}
    }
]
"#;
const AMD_TABLE: &str = "\
+------------------------------------------------------------------------------+
| AMD-SMI 26.2.0+1a2b3c4d      amdgpu version: 6.16.6   ROCm version: 7.1.1    |
| VBIOS version: 00123456                                                      |
| BDF                        GPU-Name | Mem-Uti   Temp   UEC       Power-Usage |
|=====================================+========================================|
| 0000:1b:00.0    AMD Instinct MI300X | 0 %      41 °C   2           140/750 W |
|   0       3       2        SPX/NPS1 | 0 %        N/A           283/196592 MB |
| 0000:3d:00.0 ...Radeon AI PRO R9700 | N/A        N/A   N/A           N/A/N/A |
|   1       1     N/A             N/A | N/A        N/A             57/32624 MB |
+-------------------------------------+----------------------------------------+
| Processes:                                                                   |
";
const NVIDIA_TABLE: &str = "\
+-----------------------------------------------------------------------------+
| NVIDIA-SMI 470.57.02    Driver Version: 470.57.02    CUDA Version: 11.4     |
|===============================+======================+======================|
|   0  Quadro K4200        Off  | 00000000:04:00.0  On |                  N/A |
| 30%   41C    P8    14W / 110W |    210MiB /  4035MiB |      0%      Default |
+-------------------------------+----------------------+----------------------+
| Processes:                                                                  |
";
const NVIDIA_LIST: &str = "\
GPU 0: NVIDIA A30 (UUID: GPU-0a1b2c3d-1111-2222-3333-444455556666)
  MIG 1g.6gb      Device  0: (UUID: MIG-0a1b2c3d-7777-8888-9999-000011112222)
GPU 1: NVIDIA A30 (UUID: GPU-0a1b2c3d-1111-2222-3333-444455557777)
";
const LAYOUTS: [&str; 8] =
    [LSPCI, AMD_LIST, AMD_JSON, AMD_TABLE, STATIC_AND_METRIC, NVIDIA_TABLE, NVIDIA_LIST, QUERY];

fn runs(text: &str) -> Vec<Dump> {
    read(&crate::transcript::Transcript::new(text), ReadOptions::default()).unwrap()
}

/// The values of some fields for each device, with `-` for an unknown one.
fn values(text: &str, names: &[&str]) -> Vec<String> {
    let devices = runs(text).into_iter().flat_map(|run| run.devices);
    let row = |device: crate::record::Device| {
        let value = |name: &&str| device.fields.get(name).map_or("-".into(), ToString::to_string);
        names.iter().map(value).collect::<Vec<_>>().join(" ")
    };
    devices.map(row).collect()
}

/// All that the runs say, without line numbers.
fn facts(text: &str) -> Vec<String> {
    let describe = |run: &Dump| {
        let fields = run.all_fields().flatten().map(|field| (&field.name, &field.value));
        format!("{:?} {:?} {} {:?}", run.tool, run.dialect, run.status, Vec::from_iter(fields))
    };
    runs(text).iter().map(describe).collect()
}

#[test]
fn lspci_gives_the_slots_link_and_only_the_driver_in_use() {
    let names = ["pci_address", "vendor", "pci_device_id", "link.width", "kernel_driver"];
    assert_eq!(values(LSPCI, &names), ["03:00.0 amd 29772 4 amdgpu", "04:00.0 nvidia 9008 - none"]);
    assert_eq!(values(LSPCI, &["link.ports"]), ["02:00.0, 01:00.0", "-"]);
    let card_alone = &LSPCI[LSPCI.find("03:00.0").unwrap()..];
    assert_eq!(values(card_alone, &["link.width"])[0], "-");
    assert_eq!(runs(LSPCI)[0].status, Status::Partial);
}

#[test]
fn lspci_reads_the_same_when_wrapped_or_behind_a_prefix() {
    let whole = format!(
        "00:00.0 Host bridge: Intel Corporation Device 09a2\n00:17.0 SATA controller: Intel \
         Corporation Device 1ba2\n{}\n",
        LSPCI.lines().nth(6).unwrap()
    );
    let (start, rest) = whole.split_at(whole.find("03:00.0").unwrap() + 80);
    let prefixed: String = whole.lines().map(|line| format!("[job-7] {line}\n")).collect();
    assert_eq!(runs(&whole)[0].status, Status::Complete);
    assert_eq!(facts(&format!("{start}\n{rest}")), facts(&whole));
    assert_eq!(facts(&prefixed), facts(&whole));
}

#[test]
fn amd_smi_gives_the_uuid_in_rocminfos_spelling() {
    assert_eq!(values(AMD_LIST, &["pci_address", "uuid"]), ["0000:23:00.0 GPU-a1b2c3d4e5f60718"]);
    let names = ["uuid", "serial", "memory_bytes"];
    assert_eq!(values(AMD_JSON, &names), ["- 0692200000001 68702699520"]);
    assert_eq!(values(&AMD_JSON.replace('\n', ""), &names), values(AMD_JSON, &names));
}

#[test]
fn a_tables_vbios_is_only_its_first_gpus_and_a_cut_name_is_none() {
    let names =
        ["name", "vbios_version", "driver_version", "ecc.uncorrectable", "memory_partition"];
    assert_eq!(
        values(AMD_TABLE, &names),
        ["AMD Instinct MI300X 00123456 6.16.6 2 NPS1", "- - 6.16.6 - -"]
    );
}

#[test]
fn nvidia_smi_lists_cards_and_not_their_slices() {
    let names = ["name", "pci_address", "serial", "memory_bytes", "link.speed"];
    assert_eq!(
        values(QUERY, &names),
        ["Quadro K4200 0000:02:00.0 0420000000017 4232052736 2.5 GT/s"]
    );
    assert_eq!(values(NVIDIA_TABLE, &names), ["Quadro K4200 0000:04:00.0 - 4231004160 -"]);
    assert_eq!(values(NVIDIA_LIST, &["name"]), ["NVIDIA A30", "NVIDIA A30"]);
}

#[test]
fn companions_and_dumps_in_one_text_leave_each_other_alone() {
    for layout in LAYOUTS {
        let parts = [CLINFO, layout, ROCMINFO, "\n", layout, CLINFO];
        assert_eq!(facts(&parts.concat()), parts.map(facts).concat(), "{layout}");
    }
    assert_eq!(facts(&LAYOUTS.concat()), LAYOUTS.map(facts).concat());
}

#[test]
fn a_pasted_companion_reads_as_a_clean_one() {
    let each_line: [fn(&str) -> String; 8] = [
        |line| format!("{}\n", line.replace(' ', "\u{a0}").replace('"', "&quot;")),
        |line| format!("> > {line}\n"),
        |line| format!("{line}\r\n"),
        |line| format!("{}\n", line.trim_start()),
        |line| format!("{line}\n\n"),
        |line| format!("`{line}`\n"),
        |line| format!("2026-03-01T10:00:00Z {line}\n"),
        |line| format!("[job-7] INFO {line}\n"),
    ];
    for layout in LAYOUTS {
        let ticket = format!("It fails:\n```\n{layout}```\nNOTE: any ideas?\nGPU: 0\nThanks\n");
        assert_eq!(facts(&ticket), facts(layout), "{ticket}");
        for damage in each_line {
            let damaged: String = layout.lines().map(damage).collect();
            assert_eq!(facts(&damaged), facts(layout), "{damaged}");
        }
    }
}

#[test]
fn a_cut_never_gives_another_value() {
    let first_gpu = &STATIC_AND_METRIC[..STATIC_AND_METRIC.find("GPU: 1").unwrap()];
    for layout in LAYOUTS.map(|layout| if layout == STATIC_AND_METRIC { first_gpu } else { layout })
    {
        let whole = runs(layout).remove(0);
        for end in (0..layout.len()).filter(|end| layout.is_char_boundary(*end)) {
            let devices = runs(&layout[..end])
                .into_iter()
                .filter(Dump::is_companion)
                .flat_map(|run| run.devices);
            for (cut, whole) in devices.zip(&whole.devices) {
                for field in
                    cut.fields.iter().filter(|field| !matches!(&*field.name, "name" | "link.speed"))
                {
                    assert_eq!(
                        Some(&field.value),
                        whole.fields.get(&field.name),
                        "{}",
                        &layout[..end]
                    );
                }
            }
        }
    }
}

#[test]
fn a_command_that_filters_makes_the_run_partial() {
    let status = |command: &str| runs(&format!("$ {command}\n{NVIDIA_LIST}"))[0].status;
    assert_eq!(status("nvidia-smi -L | tee gpus.txt"), Status::Complete);
    assert_eq!(status("nvidia-smi -L | grep A30"), Status::Partial);
}

#[test]
fn a_failure_is_a_failed_run_and_prose_is_none() {
    let failed = runs("Failed to initialize NVML: Driver/library version mismatch\n");
    assert_eq!((failed[0].tool, failed[0].status), (Some(Tool::NvidiaSmi), Status::Failed));
    let lookalikes = "GPU: 0\nSTEP: 12\nMy VGA compatible controller is not found\n\
        [ 1.2] pci 0000:03:00.0: [1002:744c] type 00 class 0x030000\n{\"gpu\": 0, \"loss\": 1.5}\n\
        05:00.0 Ethernet controller: Intel Corporation I210\nI get NVIDIA-SMI has failed\n";
    assert_eq!(facts(lookalikes), [""; 0]);
}

#[test]
fn json_is_read_whatever_its_order_and_spelling() {
    let sorted = r#"{"gpu_data": [{"asic": {"market_name": "AMD Instinct\u0020MI210", "rev_id": null},
        "gpu": 0, "pcie": {"speed": {"unit": "GT/s", "value": 16.0}, "width": 16.0}}]}"#;
    let names = ["name", "pci_revision", "link.speed", "link.width"];
    assert_eq!(values(sorted, &names), ["AMD Instinct MI210 - 16 GT/s 16"]);
    assert_eq!(runs(sorted)[0].devices[0].fields.field("link.width").unwrap().line, 2);
    let cut = &AMD_JSON[..AMD_JSON.find("65520").unwrap() + 3];
    assert_eq!(runs(cut)[0].status, Status::Partial);
    assert_eq!(values(cut, &["serial", "memory_bytes"]), ["0692200000001 -"]);
}

#[test]
fn amd_smi_counts_are_read_in_every_layout() {
    let counts = |body: &str| {
        values(&format!("GPU: 0\n{body}\n"), &["ecc.uncorrectable", "link.width", "link.replays"])
    };
    let blocks = "ECC_BLOCKS:\nUMC:\nUNCORRECTABLE_COUNT: 4\nGFX:\nUNCORRECTABLE_COUNT: 1";
    assert_eq!(counts(blocks), ["5 - -"]);
    assert_eq!(counts(&format!("ECC:\nTOTAL_UNCORRECTABLE_COUNT: 5\n{blocks}")), ["5 - -"]);
    let rocm_6_0 = "ECC:\nTOTAL_UNCORRECTABLE: 7\nPCIE:\nCURRENT_LANES: 4\nREPLAY_COUNT: 9";
    assert_eq!(counts(rocm_6_0), ["7 4 9"]);
    let noise = "some warning of Python's\n".repeat(30);
    assert_eq!(counts(&format!("  ECC:\n{noise}    TOTAL_UNCORRECTABLE_COUNT: 2")), ["2 - -"]);
}

#[test]
fn nvidia_smis_own_verdicts_are_read() {
    let names = ["recovery_action", "ecc.repair_failed", "unresponsive"];
    for (line, expected) in [
        ("GPU Recovery Action : None", "- false -"),
        ("GPU Recovery Action : Reboot", "Reboot false -"),
        ("Reset Required : Yes", "Reset false -"),
        ("DRAM Uncorrectable : GPU requires reset", "Reset false -"),
        ("SRAM Threshold Exceeded : Yes", "- true -"),
        ("Fan Speed : Unknown Error", "- false -"),
        ("Fan Speed : GPU is lost", "- false true"),
    ] {
        let text =
            format!("NVSMI LOG\nGPU 00000000:9B:00.0\n  Unrepairable Memory : No\n  {line}\n");
        assert_eq!(values(&text, &names), [expected], "{line}");
    }
    let names = ["name", "unreadable_figures", "unresponsive", "inforom_corrupt"];
    let fan = NVIDIA_TABLE.replace(" 30%", "ERR!");
    assert_eq!(values(&fan, &names), ["Quadro K4200 1 - -"]);
    let dead = fan.replace("Quadro K4200", "ERR!").replace("14W / 110W", "ERR! / ERR!");
    assert_eq!(values(&dead, &names), ["- 4 true -"]);
    let warned =
        format!("{NVIDIA_TABLE}+---+\nWARNING: infoROM is corrupted at gpu 0000:04:00.0\n");
    assert_eq!(values(&warned, &names), ["Quadro K4200 - - true"]);
}

#[test]
fn a_tool_that_gives_up_has_failed() {
    let traceback = "Traceback (most recent call last):\n  File \"/opt/rocm/bin/amd-smi\", line 4\n    \
        import yaml\nModuleNotFoundError: No module named 'yaml'\n";
    for (text, tool) in [
        (traceback, Tool::AmdSmi),
        ("ERROR: Drivers not loaded (amdgpu and amd_hsmp drivers not found)\n", Tool::AmdSmi),
        ("No devices were found\n", Tool::NvidiaSmi),
    ] {
        let found: Vec<_> = runs(text).iter().map(|run| (run.tool, run.status)).collect();
        assert_eq!(found, [(Some(tool), Status::Failed)], "{text}");
    }
    assert_eq!(facts(&traceback.replace("amd-smi", "train.py")), [""; 0]);
}
