use serde_json::{Value, json};

use crate::support::nodes::set;
use crate::support::{Workspace, corpus};
use crate::*;

const OPENING: [&str; 6] = ["cpu_model", "ram_bytes", "gpu_count", "gpus", "seen_by", "status"];

/// The rows after the opening, as `device field`.
fn differences(rows: &Value) -> Vec<String> {
    let name = |row: &Value| {
        format!("{} {}", row["device"].as_str().unwrap(), row["field"].as_str().unwrap())
    };
    rows.as_array().unwrap()[OPENING.len()..].iter().map(name).collect()
}

/// Each side's first value.
fn values(rows: &Value, device: &str, field: &str) -> Value {
    let mut rows = rows.as_array().unwrap().iter();
    let row = rows.find(|row| row["device"] == device && row["field"] == field).unwrap();
    row["sides"].as_array().unwrap().iter().map(|side| side["values"][0]["value"].clone()).collect()
}

#[test]
fn it_opens_with_who_the_sides_are_and_says_what_is_missing() {
    let args = ["compare", &host("ryzen-5700g"), &host("quadro-k4200")];
    let rows = Workspace::new().json(&args);
    assert_eq!(support::column(&rows, "field")[..OPENING.len()], OPENING);
    assert_eq!(values(&rows, "host", "seen_by"), json!([["rocminfo"], ["rocminfo", "title"]]));
    assert_eq!(values(&rows, "cpu", "max_clock_mhz"), json!([4673, 3800]));
    assert_eq!(values(&rows, "gpu", "architecture"), json!(["GCN 5", "Kepler"]));
    // Nothing gives the K4200's figures, so they are no differences.
    assert_eq!(
        differences(&rows).iter().filter(|row| row.starts_with("gpu ")).collect::<Vec<_>>(),
        ["gpu vendor", "gpu model", "gpu chip", "gpu architecture"]
    );
    Workspace::new().run(&args).exits(0).prints("the output of clinfo would give its figures");
}

#[test]
fn uuids_pointers_card_order_and_a_little_ram_are_no_differences() {
    let workspace = Workspace::new();
    let other = mi300x(2).with(|node| node.gpus.reverse());
    workspace.write("a.txt", mi300x(1).to_string() + &mi300x(1).clinfo());
    workspace.write("b.txt", other.to_string() + &other.clinfo().replace("0x7f91e", "0x7f00a"));
    assert_eq!(differences(&workspace.json(&["compare", "a.txt", "b.txt"])), [""; 0]);
    let all = workspace.json(&["compare", "a.txt", "b.txt", "--all"]);
    assert_eq!(values(&all, "gpu", "compute_units"), json!([304, 304]));
}

#[test]
fn what_only_one_tool_prints_or_words_otherwise_is_no_difference() {
    let workspace = Workspace::new();
    let compare = |one, other| differences(&workspace.json(&["compare", &host(one), &host(other)]));
    assert_eq!(compare("mi300x-node/rocminfo.txt", "mi300x-node/clinfo.txt"), ["cpu model"]);
    assert_eq!(compare("mi300x-node", "mi300x-bench.log"), ["cpu model"]);
    assert_eq!(compare("h200/clinfo.txt", "h200/clinfo.json"), [""; 0]);
    assert!(!compare("apu-lab", "w7900-desk").iter().any(|row| row.ends_with("SINGLE_FP_CONFIG")));
}

#[test]
fn a_group_is_its_values_with_their_hosts() {
    let odd = mi300x(3).with(|node| set(&mut node.system, "Runtime Version:", "1.14"));
    let fleet = fleet_of([mi300x(1), mi300x(2), odd, mi300x(4), Node::new(Node::MI100, 5)]);
    let rows = fleet.json(&["compare", "n[01-03]", "n04"]);
    assert_eq!(differences(&rows), ["host runtime_version"]);
    assert_eq!(
        rows[OPENING.len()]["sides"][0],
        json!({"machine": "n[01-03]", "values": [
            {"value": "1.15", "hosts": ["n01", "n02"]}, {"value": "1.14", "hosts": ["n03"]}]})
    );
    fleet
        .run(&["compare", "n[01-03]", "n04"])
        .exits(0)
        .prints("1.15 (2 hosts)")
        .prints("1.14 (n03)");
    let three = fleet.json(&["compare", "n01", "n04", "gfx908"]);
    assert_eq!(values(&three, "gpu", "isa"), json!(["gfx942", "gfx942", "gfx908"]));
}

#[test]
fn extensions_are_what_one_side_has_and_the_other_lacks() {
    let workspace = Workspace::new();
    let clinfo = corpus("apu-lab/clinfo.txt");
    workspace.write("a.txt", &clinfo);
    workspace.write("b.txt", clinfo.replace("cl_khr_fp16", "cl_khr_spir"));
    let rows = workspace.json(&["compare", "a.txt", "b.txt"]);
    assert_eq!(differences(&rows), ["gpu extensions"]);
    assert_eq!(values(&rows, "gpu", "extensions"), json!([["cl_khr_fp16"], ["cl_khr_spir"]]));
}
