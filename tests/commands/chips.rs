//! What the tables under data/ say of a chip, a product or a release.

use serde_json::json;

use crate::support::Workspace;
use crate::*;

fn described(text: String, keys: &[&str]) -> serde_json::Value {
    let workspace = Workspace::new();
    let kind = if text.contains("Device Type   CPU") { "cpu" } else { "gpu" };
    ingest_text(&workspace, "n1", "2026-03-01", text);
    pick(&workspace.json(&["query", "--kind", kind, "--columns", &keys.join(",")])[0], keys)
}

fn node_of(target: &str, chip: u32) -> Node {
    mi300x(1).with(|node| {
        node.cpus.clear();
        node.gpus.truncate(1);
        node.gpus[0] = node.gpus[0].replace("gfx942", target);
        node.set_all("Chip ID:", &format!("{chip}({chip:#x})"));
        node.set_all("Marketing Name:", "AMD Radeon Graphics");
        node.set_all("Compute Unit:", "48");
    })
}

#[test]
fn a_chip_has_one_spelling() {
    for name in
        ["Radeon RX 6700 XT (radeonsi, navi22, LLVM 17.0.6)", "AMD NAVY_FLOUNDER (DRM 3.40.0)"]
    {
        assert_eq!(described(one_device("rusticl", name, "GPU"), &["chip"]), json!(["Navi 22"]));
    }
}

#[test]
fn a_board_named_by_its_id_gets_its_chip() {
    let text = one_device("AMD APP", "gfx900", "GPU") + "  Device Board Name (AMD)   Device 687f\n";
    let expected = json!(["Vega 10", "AMD Radeon Graphics (Vega 10)"]);
    assert_eq!(described(text, &["chip", "model"]), expected);
}

#[test]
fn pocls_prefixes_are_not_part_of_a_model() {
    for (name, model) in [
        ("cpu-haswell-AMD Ryzen 5 3600 6-Core Processor", "AMD Ryzen 5 3600 6-Core Processor"),
        ("cpu-skylake-avx512-11th Gen Intel(R) Core(TM) i7", "11th Gen Intel(R) Core(TM) i7"),
        ("pthread-AMD E1-6010 APU", "AMD E1-6010 APU"),
        ("pthread-cortex-a55", "cortex-a55"),
    ] {
        assert_eq!(described(one_device("PoCL", name, "CPU"), &["model"]), json!([model]));
    }
}

#[test]
fn nothing_is_guessed_where_a_table_has_two_answers() {
    let rtx = one_device("NVIDIA CUDA", "NVIDIA GeForce RTX 3060", "GPU");
    assert_eq!(described(rtx, &["chip", "architecture"]), json!([null, "Ampere"]));
    let navi = node_of("gfx1201", 0x7551).to_string();
    assert_eq!(described(navi, &["model"]), json!(["AMD Radeon Graphics (Navi 48)"]));
    Workspace::new().run(&["support", "RX 6750 GRE"]).exits(2).says("gfx1031 and as gfx1032");
}

#[test]
fn support_takes_a_product_in_any_spelling() {
    let workspace = Workspace::new();
    for (name, target) in [
        ("RX 7800 XT", "gfx1101"),
        ("rx7800xt", "gfx1101"),
        ("AMD Radeon RX 7900 XTX 24GB", "gfx1100"),
        ("MI300X", "gfx942"),
        ("Radeon 780M", "gfx1103"),
        ("navi 21", "gfx1030"),
        ("GFX90A:xnack-", "gfx90a"),
    ] {
        assert_eq!(workspace.json(&["support", name])[0]["target"], target, "{name}");
    }
}

#[test]
fn a_status_says_when_it_was_not_read_in_its_source() {
    let workspace = Workspace::new();
    for (target, release, expected) in [
        ("gfx1101", "6.3", json!(["supported", null])),
        ("gfx1250", "10.0", json!(["builds", null])),
        ("gfx1151", "6.4", json!(["supported", "second-hand"])),
        ("gfx942", "10.2", json!(["supported", "inferred"])),
    ] {
        let rows = workspace.json(&["support", target, "--rocm", release]);
        assert_eq!(pick(&rows[0], &["status", "basis"]), expected);
    }
}
