use serde_json::json;

use crate::support::{Workspace, column};
use crate::*;

#[test]
fn the_example_machines_are_described_rightly() {
    let fleet = Workspace::with_corpus();
    let keys = ["model", "isa", "compute_units", "memory_bytes", "pci_address", "apu", "seen_by"];
    let only_gpu = |host| {
        let devices = fleet.json(&["query", "--host", host]);
        assert_eq!(devices.as_array().unwrap().len(), 1, "{host}");
        pick(&devices[0], &keys)
    };
    assert_eq!(
        only_gpu("ryzen-5700g"),
        json!([
            "AMD Radeon Graphics (Cezanne)",
            "gfx90c",
            8,
            4u64 << 30,
            "04:00.0",
            true,
            ["rocminfo"]
        ])
    );
    assert_eq!(
        only_gpu("quadro-k4200"),
        json!(["NVIDIA Quadro K4200", null, null, null, null, null, ["title"]])
    );
    assert_eq!(
        only_gpu("radeon-hd6770"),
        json!(["AMD Radeon HD 6700 Series", null, 10, 512 << 20, "01:00.0", false, ["clinfo"]])
    );
    assert_eq!(
        only_gpu("mi300x-bench"),
        json!([
            "AMD Instinct MI300X",
            "gfx942",
            null,
            206_100_000_000u64,
            null,
            null,
            ["hip-banner"]
        ])
    );
    let hosts = fleet.json(&["hosts", "mi300x-bench", "quadro-k4200", "denied", "pocl-vm"]);
    assert_eq!(column(&hosts, "gpu_count"), [json!(8), json!(1), json!(null), json!(0)]);
}

#[test]
fn each_filter_picks_its_hosts() {
    let fleet = Workspace::with_corpus();
    let cases: [(&[&str], &str); 14] = [
        (&["--isa", "GFX90C"], "apu-lab,ryzen-5700g"),
        (&["--isa", "gfx90"], ""),
        (&["--isa", "gfx1201"], "rx9070-override"),
        (&["--isa", "gfx11*"], "rx9070-override,strix-laptop,w7900-desk,wsl-desk"),
        (&["--name", "k4200"], "cad-k4200,quadro-k4200"),
        (&["--name", "juniper"], "radeon-hd6770"),
        (&["--vendor", "nvidia"], "cad-k4200,h200,quadro-k4200"),
        (&["--kind", "accelerator"], "strix-laptop"),
        (&["--kind", "cpu", "--vendor", "intel"], "cad-k4200"),
        (&["--apu"], "apu-lab,ryzen-5700g,strix-laptop"),
        (&["--min-memory", "100GiB"], "h200,mi300x-bench,mi300x-node"),
        (&["--extension", "cl_nv_pragma_unroll"], "cad-k4200,h200"),
        (&["--where", "compute_units>=120", "--where", "runtime_version<1.15"], "mi100-node"),
        (&["--finding", "override-active"], "rx9070-override"),
    ];
    for (filter, hosts) in cases {
        let found = fleet.output(&[&["query", "--format", "hostlist"], filter].concat());
        assert_eq!(found.trim(), hosts, "{filter:?}");
    }
}

#[test]
fn null_satisfies_no_comparison() {
    let fleet = Workspace::with_corpus();
    for condition in ["compute_units!=7", "compute_units<99", "isa!~gfx"] {
        let found = fleet.json(&["query", "--host", "quadro-k4200", "--where", condition]);
        assert_eq!(found, json!([]), "{condition}");
    }
}

#[test]
fn columns_and_order_can_be_chosen() {
    let fleet = Workspace::with_corpus();
    let args = ["--columns", "host,memory_bytes,cache.l2_bytes", "--sort", "-memory_bytes"];
    assert_eq!(
        fleet.output(&[&["query", "--isa", "gfx90c", "-f", "csv"], &args[..]].concat()),
        "host,memory_bytes,cache.l2_bytes\nryzen-5700g,4294967296,1048576\napu-lab,536870912,1048576\n"
    );
}

#[test]
fn a_misspelt_field_gets_a_suggestion() {
    let fleet = Workspace::with_corpus();
    for args in [["query", "--where", "compute_unit>1"], ["summary", "--by", "compute_unit"]] {
        fleet.run(&args).exits(2).says("did you mean `compute_units`").says("gpudb fields");
    }
    assert_eq!(
        column(&fleet.json(&["fields", "ucode"]), "field"),
        ["firmware.packet_processor", "firmware.sdma"]
    );
}

#[test]
fn an_empty_result_is_no_trouble() {
    let fleet = Workspace::with_corpus();
    assert_eq!(fleet.run(&["query", "--isa", "gfx999"]).exits(0).says("no device").stdout, "");
}

#[test]
fn a_finding_lists_its_hosts_that_have_no_gpu() {
    let fleet = Workspace::with_corpus();
    fleet.run(&["query", "--finding", "kfd-permission"]).exits(0).prints("denied");
    assert_eq!(
        fleet.output(&["query", "--finding", "kfd-permission", "-f", "hostlist"]),
        "denied\n"
    );
}

#[test]
fn hosts_sort_naturally_and_only_tables_fold() {
    let fleet = Workspace::new();
    for serial in [10, 2, 1] {
        ingest_text(&fleet, &format!("n{serial}"), "2026-03-01", mi300x(serial));
    }
    assert_eq!(column(&fleet.json(&["hosts"]), "host"), ["n1", "n2", "n10"]);
    assert_eq!(fleet.json(&["query"]).as_array().unwrap().len(), 24);
    assert_eq!(fleet.output(&["query", "-f", "csv"]).lines().count(), 1 + 24);
    let table = fleet.output(&["query"]);
    assert!(table.lines().last().unwrap().starts_with("n[1-2,10] (3)  8  "), "{table}");
    assert_eq!(table.lines().count(), 2);
}

#[test]
fn a_label_that_gpudb_lacks_is_a_field_all_the_same() {
    let label = |node: &mut Node| {
        node.gpus[0] = node.gpus[0].replace("  BDFID:", "  Warp Core Count:         12\n  BDFID:")
    };
    let fleet = fleet_of([mi300x(1), mi300x(2).with(label)]);
    let found = fleet.json(&["query", "--where", "raw.warp_core_count=12"]);
    assert_eq!(column(&found, "host"), ["n02"]);
    fleet.run(&["show", "n02"]).prints("raw.warp_core_count");
}
