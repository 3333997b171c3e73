//! What fuzzing found, and input that is made to be costly.

use gpudb::{DiagnosticCode, Status};

use crate::fixtures::{codes, only_dump, parse};

const FAILED_RUN: &str = "ROCk module is NOT loaded, possibly no GPU devices\n";

#[test]
fn carriage_returns_in_a_hosts_only_line_add_no_line_numbers() {
    let dumps = parse(format!("n1: {FAILED_RUN}n2 | FAILED | rc=1 >> \r\r{}", FAILED_RUN.trim()));
    assert!(dumps.iter().all(|dump| dump.last_line <= 2), "{dumps:?}");
    let dumps = parse(format!("{0}\nn2\n{0}\nwait\rwait\r{1}", "-".repeat(16), FAILED_RUN.trim()));
    assert_eq!((dumps[0].host.as_deref(), dumps[0].first_line), (Some("n2"), 4));
}

/// Each of these once had its line scanned again for every repeat.
#[test]
fn long_runs_of_one_mark_leave_the_next_dump_whole() {
    for mark in [">", "# ", "[1] ", "\x1b[0m", "'", "10:00:00 "] {
        let dump = only_dump(format!("{}\nn1: {FAILED_RUN}", mark.repeat(20_000)));
        assert_eq!((dump.first_line, codes(&dump)), (2, vec![DiagnosticCode::ModuleNotLoaded]));
    }
}

#[test]
fn json_that_only_opens_is_partial() {
    for opener in ["[", "{", "< "] {
        let dump = only_dump(format!("{{ \"platforms\" : [ {}", opener.repeat(5_000)));
        assert_eq!((dump.status, dump.devices.len()), (Status::Partial, 0), "{opener}");
    }
}

#[test]
fn a_range_of_impossibly_long_names_is_not_expanded() {
    let text = format!("{}[1-100000]: {FAILED_RUN}", "n".repeat(100_000));
    assert!(parse(text).iter().all(|dump| dump.host.is_none()));
}

#[test]
fn a_number_too_large_for_json_costs_only_its_field() {
    let dump = only_dump(
        "Agent 1\nName: gfx942\nCompute Unit: 18446744073709551616\nBDFID: 1024\n\
         Segment: GLOBAL\nSize: 18446744073709551615 KB\n",
    );
    let gpu = &dump.devices[0];
    assert_eq!((gpu.compute_units, gpu.memory_bytes), (None, None));
    assert_eq!(gpu.pci_address.as_deref(), Some("04:00.0"));
}

#[test]
fn an_absurd_size_in_a_banner_costs_only_its_field() {
    let dump = only_dump(
        "Query device success: there are 1 devices\nDevice ID 0 : MI210 gfx90a\n\
         with 99999999999999.9 GB memory, max. SCLK 1700 MHz\n",
    );
    assert_eq!((dump.devices[0].memory_bytes, dump.devices[0].max_clock_mhz), (None, Some(1700)));
    assert_eq!(codes(&dump), [DiagnosticCode::MalformedValue]);
}
