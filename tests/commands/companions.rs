//! What lspci, amd-smi and nvidia-smi add to a machine.

use serde_json::{Value, json};

use crate::support::nodes::{get, set};
use crate::support::{Workspace, column, corpus};
use crate::*;

const BUSES: [&str; 8] = ["0c", "22", "38", "5c", "9f", "af", "bf", "df"];
const BOARD: &str = "00:00.0 Host bridge: Intel Corporation Device 09a2 (rev 04)\n\
    00:17.0 SATA controller: Intel Corporation Device 1ba2 (rev 11)\n\
    01:00.0 VGA compatible controller: ASPEED Technology, Inc. ASPEED Graphics Family (rev 52)\n";
const K4200: &str =
    "02:00.0 VGA compatible controller: NVIDIA Corporation GK104GL [Quadro K4200] (rev a1)\n";
const NO_DRIVER: &str = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA \
    driver. Make sure that the latest NVIDIA driver is installed and running.\n";

fn rocminfo() -> String {
    corpus("mi300x-node/rocminfo.txt")
}

fn amd_smi() -> String {
    corpus("mi300x-node/amd-smi.txt")
}

fn mi300x_line(address: &str) -> String {
    format!(
        "{address} Processing accelerators [1200]: Advanced Micro Devices, Inc. [AMD/ATI] Aqua \
         Vanjaram [Instinct MI300X] [1002:74a1]\n\tKernel driver in use: amdgpu\n"
    )
}

fn lspci() -> String {
    BOARD.to_owned() + &BUSES.map(|bus| mi300x_line(&format!("{bus}:00.0"))).concat()
}

/// The corpus's node with its own UUIDs, which its amd-smi has too.
fn node() -> Node {
    let text = rocminfo();
    let uuids = text.split_whitespace().filter(|word| word.starts_with("GPU-"));
    mi300x(0)
        .with(|node| node.gpus.iter_mut().zip(uuids).for_each(|(gpu, it)| set(gpu, "Uuid:", it)))
}

fn shown(text: &str) -> Value {
    Workspace::new().pipe(text, &["show", "-", "-f", "json"]).json()[0].take()
}

fn of_gpus(machine: &Value, field: &str) -> Vec<Value> {
    let gpus = machine["devices"].as_array().unwrap().iter().filter(|it| it["kind"] == "gpu");
    gpus.map(|gpu| gpu["fields"][field].clone()).collect()
}

/// Each as `error ecc-errors: MESSAGE`.
fn findings(text: &str) -> Vec<String> {
    let found = Workspace::new().pipe(text, &["check", "-", "-f", "json"]).json();
    let line = |it: &Value| format!("{} {}: {}", it["severity"], it["id"], it["message"]);
    found.as_array().unwrap().iter().map(|it| line(it).replace('"', "")).collect()
}

#[test]
fn a_card_that_four_tools_show_is_one_device() {
    let text = [rocminfo(), lspci(), corpus("mi300x-node/clinfo.txt"), amd_smi()].concat();
    let machine = shown(&text);
    let counts = pick(&machine["fields"], &["gpu_count", "physical_gpu_count", "gpu_count_exact"]);
    assert_eq!(counts, json!([8, 8, true]));
    assert_eq!(machine["fields"]["bmc_display"], "ASPEED Graphics Family");
    let keys = ["seen_by", "serial", "pci_address", "ecc.correctable", "kernel_driver"];
    let tools = ["rocminfo", "clinfo", "amd-smi", "lspci"];
    let sixth = &machine["devices"][7]["fields"];
    assert_eq!(pick(sixth, &keys), json!([tools, "692400000106", "0000:af:00.0", 2, "amdgpu"]));
    let drivers = pick(sixth, &["driver_version", "kernel_driver_version"]);
    assert_eq!(drivers, json!(["3649.0 (HSA1.1,LC)", "6.12.12"]));
    assert_eq!(findings(&text), [""; 0]);
}

#[test]
fn cards_are_paired_by_their_chips_serial_and_not_by_their_order() {
    let shuffled = node().with(|node| {
        node.gpus.reverse();
        node.set_all("BDFID:", "0");
    });
    let text = amd_smi().replace("BDF: 0000:", "BDF: 00").replace(":00.0", ":00:00.0");
    let serials = of_gpus(&shown(&(shuffled.to_string() + &text)), "serial");
    assert_eq!(serials, (1..=8).rev().map(|n| format!("69240000010{n}")).collect::<Vec<_>>());
}

#[test]
fn a_tie_names_no_card() {
    let guest = mi300x(1).with(|node| {
        node.gpus.truncate(2);
        node.set_all("BDFID:", "256");
    });
    let lines = ["0001", "0002", "0003"].map(|domain| mi300x_line(&format!("{domain}:01:00.0")));
    let text = guest.to_string() + &lines.concat();
    assert_eq!(of_gpus(&shown(&text), "pci_address"), ["01:00.0", "01:00.0"]);
    assert_eq!(
        findings(&text),
        [
            "error gpu-count-short: rocminfo does not list Instinct MI300X, which is in the output of lspci"
        ]
    );
}

#[test]
fn partitions_share_their_cards_serial_and_count_once() {
    let split = |gpu: &String| {
        let first: u32 = get(gpu, "BDFID:").parse().unwrap();
        [0, 1].map(|function| {
            let mut partition = gpu.clone();
            set(&mut partition, "BDFID:", &(first + function).to_string());
            set(&mut partition, "Compute Unit:", "152");
            partition
        })
    };
    let halves = node().with(|node| node.gpus = node.gpus.iter().flat_map(split).collect());
    let errors = amd_smi().replacen("UNCORRECTABLE_COUNT: 0", "UNCORRECTABLE_COUNT: 3", 1);
    let text = [halves.to_string(), lspci(), errors].concat();
    let machine = shown(&text);
    assert_eq!(pick(&machine["fields"], &["gpu_count", "physical_gpu_count"]), json!([16, 8]));
    let summary =
        |flags: &[&str]| Workspace::new().pipe(&text, &[&["summary", "-"], flags].concat());
    assert_eq!(column(&summary(&["--by", "product", "-f", "json"]).json(), "devices"), [8]);
    summary(&[]).prints("GiB), on 8 cards").prints("(probably ROCm 6.4), amdgpu 6.12.12\n");
    assert_eq!(of_gpus(&machine, "serial")[1..3], ["692400000101", "692400000102"]);
    assert_eq!(of_gpus(&machine, "pci_address")[1], "0000:0c:00.1");
    assert_eq!(
        findings(&text)[..2],
        [
            "error ecc-errors: AMD Instinct MI300X at 0000:0c:00.0 has 3 uncorrectable memory errors",
            "note partition-mode: AMD Instinct MI300X is split into 2 partitions of 152 compute units"
        ]
    );
}

#[test]
fn a_card_that_rocminfo_lacks_is_reported_and_not_counted() {
    let short = node().with(|node| drop(node.gpus.remove(2))).to_string();
    let text = [short.clone(), amd_smi(), lspci()].concat();
    let keys = ["gpu_count", "unlisted_gpus", "unlisted.1.serial"];
    assert_eq!(pick(&shown(&text)["fields"], &keys), json!([7, ["0000:38:00.0"], "692400000103"]));
    assert_eq!(
        findings(&text),
        ["error gpu-count-short: rocminfo does not list AMD Instinct MI300X at 0000:38:00.0, \
          which is in the output of amd-smi and lspci"]
    );
    let igpu =
        "e1:00.0 VGA compatible controller: Advanced Micro Devices, Inc. [AMD/ATI] Device 164e\n";
    assert_eq!(findings(&(rocminfo() + igpu)), [""; 0]);
    let for_guest = mi300x_line("38:00.0").replace("amdgpu", "vfio-pci");
    assert!(!findings(&(short + &for_guest)).concat().contains("gpu-count-short"));
}

#[test]
fn a_companion_never_removes_a_device() {
    let machine = shown(&(rocminfo() + BOARD + cut_before(&amd_smi(), "GPU: 2")));
    assert_eq!(pick(&machine, &["status", "gpu_count"]), json!(["complete", 8]));
    assert_eq!(of_gpus(&machine, "serial")[1..3], [json!("692400000102"), Value::Null]);
}

#[test]
fn lspci_tells_no_card_from_a_refused_one_and_finds_another_vendors() {
    let no_gpu = corpus("cad-k4200/rocminfo.txt") + BOARD;
    assert_eq!(shown(&no_gpu)["gpu_count"], 0);
    Workspace::new()
        .pipe(&no_gpu, &["check", "-"])
        .exits(1)
        .prints("lspci lists no AMD GPU either");

    let workstation = no_gpu + K4200;
    let machine = shown(&workstation);
    assert_eq!(of_gpus(&machine, "product"), ["NVIDIA Quadro K4200"]);
    assert_eq!(of_gpus(&machine, "architecture"), ["Kepler"]);
    assert!(findings(&workstation).iter().all(|finding| finding.starts_with("note ")));

    let refused = workstation + &mi300x_line("0c:00.0");
    let found = Workspace::new().pipe(refused, &["check", "-"]).exits(1);
    found.prints("error no-gpu-agent").prints("0c:00.0 Processing accelerators");
}

#[test]
fn a_companions_failure_counts_only_where_it_has_worked() {
    let sweep = rocminfo() + NO_DRIVER + "bash: line 1: lspci: command not found\n";
    assert_eq!(shown(&sweep)["status"], "complete");
    assert_eq!(findings(&sweep), [""; 0]);
    assert_eq!(shown(NO_DRIVER)["status"], "failed");
    let warning = "warning run-failed: nvidia-smi cannot reach the driver of Quadro K4200";
    assert_eq!(findings(&format!("{K4200}{NO_DRIVER}"))[0], warning);

    let (workspace, clinfo) = (Workspace::new(), corpus("cad-k4200/clinfo.txt"));
    let status_after = |day, smi: &str| {
        ingest_text(&workspace, "cad", day, clinfo.clone() + smi);
        workspace.json(&["hosts"])[0]["status"].clone()
    };
    assert_eq!(status_after("2026-03-01", &corpus("cad-k4200/nvidia-smi.txt")), "complete");
    assert_eq!(status_after("2026-03-02", NO_DRIVER), "failed");
    assert_eq!(status_after("2026-03-09", ""), "failed");
}

#[test]
fn memory_faults_are_judged_by_what_is_still_to_be_done() {
    let with = |section: &str| {
        let text = corpus("cad-k4200/nvidia-smi.txt");
        let text = format!("{}{section}", cut_before(&text, "ECC Errors"));
        let found = findings(&text).into_iter().find(|it| it.contains("ecc-errors"));
        found.unwrap_or_default().replace(" ecc-errors: Quadro K4200 at 0000:02:00.0", "")
    };
    let errors = |period, kind| format!("    {period}\n        DRAM {kind} : 2\n");
    assert_eq!(with(&errors("Volatile", "Correctable")), "");
    assert_eq!(
        with(&errors("Volatile", "Uncorrectable")),
        "error has 2 uncorrectable memory errors"
    );
    assert!(with(&errors("Aggregate", "Uncorrectable")).starts_with("note had 2"));
    assert!(with("    Remapped Rows\n        Pending : Yes\n").starts_with("warning has faulty"));
    let failed = "    Remapped Rows\n        Remapping Failure Occurred : Yes\n";
    assert!(with(failed).starts_with("error has more faulty"));
}

#[test]
fn a_deferred_error_is_a_warning() {
    let smi = amd_smi().replacen("DEFERRED_COUNT: 0", "DEFERRED_COUNT: 57", 1);
    assert_eq!(
        findings(&(rocminfo() + &smi)),
        ["warning ecc-errors: AMD Instinct MI300X at 0000:0c:00.0 has 57 deferred memory errors"]
    );
}

#[test]
fn old_error_counts_are_no_ground_for_an_all_clear() {
    for left in ["", cut_before(&amd_smi(), "GPU: 2")] {
        let workspace = Workspace::new();
        ingest_text(&workspace, "n1", "2026-03-01", rocminfo() + &amd_smi());
        assert!(workspace.output(&["check"]).contains("no problem found in rocminfo, amd-smi\n"));
        ingest_text(&workspace, "n1", "2026-03-03", rocminfo() + left);
        let printed = workspace.run(&["check"]).exits(1).prints("amd-smi").stdout;
        assert_eq!(printed.matches("memory errors, since the newest").count(), 1, "{printed}");
        assert_ne!(workspace.json(&["hosts"])[0]["outcome"], "healthy");
        assert_eq!(workspace.json(&["history", "--since", "2026-03-02"]), json!([]));
    }
}

#[test]
fn errors_on_a_card_that_cannot_be_placed_are_still_reported() {
    let text = rocminfo() + "GPU: 3\n    ECC:\n        TOTAL_UNCORRECTABLE_COUNT: 5\n";
    assert_eq!(of_gpus(&shown(&text), "ecc.uncorrectable"), [const { Value::Null }; 8]);
    assert_eq!(
        findings(&text),
        ["error ecc-errors: uncorrectable memory errors are counted for GPU 3"]
    );
}

#[test]
fn an_old_serial_is_not_given_to_the_card_that_took_its_slot() {
    let workspace = Workspace::new();
    ingest_text(&workspace, "n1", "2026-03-01", rocminfo() + &amd_smi());
    let swapped = node().with(|node| set(&mut node.gpus[0], "Uuid:", "GPU-1111222233334444"));
    ingest_text(&workspace, "n1", "2026-03-05", swapped);
    let serials = column(&workspace.json(&["query", "--columns", "serial"]), "serial");
    assert_eq!((serials.len(), &serials[..2]), (8, &[Value::Null, json!("692400000102")][..]));
}

#[test]
fn a_new_serial_is_a_swap() {
    let (workspace, query) = (Workspace::new(), corpus("cad-k4200/nvidia-smi.txt"));
    ingest_text(&workspace, "cad", "2026-03-01", &query);
    ingest_text(&workspace, "cad", "2026-03-02", query.replace("0420000000017", "0420000000018"));
    let history = workspace.run(&["history"]).exits(0);
    history.prints("card replaced at 0000:02:00.0: serial 0420000000017 -> 0420000000018");
}

#[test]
fn counters_are_no_change_and_a_vbios_is_one() {
    let workspace = Workspace::new();
    let busy = amd_smi().replace(" SPEED: 32", " SPEED: 2.5").replace("COUNT: 2", "COUNT: 9");
    for (day, smi) in
        [("01", amd_smi()), ("02", busy.clone()), ("03", busy.replacen("043.", "044.", 1))]
    {
        ingest_text(&workspace, "n1", &format!("2026-03-{day}"), rocminfo() + &smi);
    }
    let events = workspace.json(&["history", "--since", "2026-03-02"]);
    assert_eq!(column(&events, "at"), ["2026-03-03T00:00:00Z"]);
    assert_eq!(column(&events[0]["changes"], "field"), ["vbios_version"]);
}

#[test]
fn another_vbios_makes_an_outlier_and_lacking_the_tool_does_not() {
    let workspace = Workspace::new();
    for number in 1..=6 {
        let smi = match number {
            5 => amd_smi().replacen("043.", "041.", 1),
            6 => String::new(),
            _ => amd_smi().replace("6924", &format!("692{number}")),
        };
        let mut text = rocminfo() + &smi;
        for uuid in node().gpus.iter().map(|gpu| get(gpu, "Uuid:")[4..].to_owned()) {
            let own = format!("{number}{}", &uuid[1..]);
            text = text.replace(&uuid, &own).replace(&uuid.to_uppercase(), &own.to_uppercase());
        }
        workspace.write(format!("sweep/n{number}.txt"), text);
    }
    workspace.run(&["ingest", "sweep"]).exits(0);
    let outliers = workspace.json(&["outliers"]);
    assert_eq!(column(&outliers, "host"), ["n5"]);
    assert_eq!(column(&outliers, "field"), ["vbios_version"]);
}

#[test]
fn a_product_has_one_spelling() {
    let product = |name: &str, chip: &str| {
        let card = mi300x(1).with(|node| {
            node.gpus.truncate(1);
            node.set_all("Marketing Name:", name);
            node.set_all("Chip ID:", chip);
        });
        let machine = shown(&card.to_string());
        assert_eq!(of_gpus(&machine, "model"), [name]);
        of_gpus(&machine, "product").remove(0)
    };
    for name in ["Radeon RX 7900 XTX", "AMD Radeon(TM) RX 7900 XTX", "Navi 31 [Radeon RX 7900 XTX]"]
    {
        assert_eq!(product(name, "29772(0x744c)"), "AMD Radeon RX 7900 XTX");
    }
    assert_eq!(product("AMD Radeon PRO W7900", "29768(0x7448)"), "AMD Radeon Pro W7900");
    assert_eq!(product("AMD Radeon VII", "26287(0x66af)"), "AMD Radeon VII");
}
