//! `check --expect`, the node health gate.

use crate::support::nodes::set;
use crate::support::{Ran, Workspace, corpus};
use crate::*;

fn gate(text: impl ToString, expectations: &str) -> Ran {
    Workspace::new().pipe(text.to_string(), &["check", "-", "--expect", expectations])
}

#[test]
fn a_node_that_meets_the_expectations_passes_in_silence() {
    let ran = gate(mi300x(1), "gpu_count=8,isa=gfx942,memory_bytes>=190GiB,xnack=off").exits(0);
    assert_eq!(ran.stdout + &ran.stderr, "");
    // Its findings do not count.
    gate(corpus("apu-lab/rocminfo.txt"), "gpu_count=1").exits(0);
    gate(corpus("apu-lab/clinfo.txt"), "CL_DEVICE_IMAGE_SUPPORT=true,extensions=cl_khr_fp64")
        .exits(0);
}

#[test]
fn a_node_that_does_not_gets_one_line() {
    let line = |node: Node, expectations| gate(node, expectations).exits(1).stdout;
    let short = mi300x(1).with(|node| node.gpus.truncate(7));
    assert_eq!(
        line(short, "gpu_count=8,isa=gfx90a"),
        "gpu_count is 7, expected 8; isa is gfx942, expected gfx90a\n"
    );
    let weak = mi300x(1).with(|node| set(&mut node.gpus[1], "Compute Unit:", "300"));
    assert_eq!(line(weak, "compute_units=304"), "compute_units is 300 on 22:00.0, expected 304\n");
    assert_eq!(
        line(mi300x(1).with(|node| node.gpus.clear()), "isa=gfx942"),
        "no GPU for isa, expected gfx942\n"
    );
    assert_eq!(
        gate(corpus("denied/rocminfo.txt"), "gpu_count=8").exits(1).stdout,
        "rocminfo failed: Unable to open /dev/kfd read-write: Permission denied\n"
    );
}

#[test]
fn text_that_cannot_settle_it_is_trouble() {
    let dump = mi300x(1).to_string();
    let cut = cut_before(&dump, "Agent 6");
    gate(cut, "gpu_count=8").exits(2).says("shows 3 GPUs but is not whole");
    gate(cut, "isa=gfx942").exits(2);
    gate(&dump, "driver_version=3649").exits(2).says("does not give driver_version");
    gate("", "gpu_count=8").exits(2);
    // What is there can settle it all the same.
    gate(cut, "gpu_count>=2").exits(0);
    gate(cut, "gpu_count=2").exits(1);
    gate(cut, "isa=gfx90a").exits(1);
}

#[test]
fn over_a_fleet_each_line_names_its_hosts() {
    let short = |serial| mi300x(serial).with(|node| node.gpus.truncate(7));
    let fleet = fleet_of([short(1), short(2), mi300x(3)]);
    let ran = fleet.run(&["check", "--expect", "gpu_count=8"]).exits(1);
    assert_eq!(ran.stdout, "n[01-02]: gpu_count is 7, expected 8\n");
}

#[test]
fn a_size_is_met_within_the_tolerance_and_no_further() {
    // The card shows 191.98 GiB.
    gate(mi300x(1), "memory_bytes>=192GiB,memory_bytes=192GiB").exits(0);
    for unmet in ["memory_bytes>=192.5GiB", "memory_bytes<192GiB"] {
        gate(mi300x(1), unmet).exits(1);
    }
}

#[test]
fn a_unit_must_be_of_the_fields_kind() {
    gate(mi300x(1), "timestamp_frequency_hz=1000MHz,max_clock_mhz=2.1GHz").exits(0);
    gate(mi300x(1), "compute_units=304MHz").exits(2).says("`304MHz` is not");
}
