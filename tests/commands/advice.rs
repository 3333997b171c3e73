//! Advice fits the machine that it is given to.

use crate::support::{Workspace, corpus};
use crate::*;

/// The message and advice of one rule's finding.
fn said(text: &str, id: &str, options: &[&str]) -> String {
    let args = [&["check", "-", "-f", "json"], options].concat();
    let findings = Workspace::new().pipe(text, &args).json();
    let found = findings.as_array().unwrap().iter().find(|finding| finding["id"] == id);
    pick(found.unwrap_or_else(|| panic!("no {id}: {findings}")), &["message", "advice"]).to_string()
}

#[test]
fn the_group_to_join_is_the_one_printed() {
    let denied = "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n";
    for (line, advice) in [
        ("user7 is not member of \"gpuusers\" group, the default", "usermod -aG gpuusers "),
        ("Failed to get user name to check for video group membership", "usermod -aG video "),
        ("user7 is not member of \"x;reboot\" group, the default", "`ls -l /dev/kfd`"),
        ("", "`ls -l /dev/kfd`"),
    ] {
        let said = said(&format!("{denied}{line}\n"), "kfd-permission", &[]);
        assert!(said.contains(advice), "{said}");
    }
}

#[test]
fn a_missing_library_is_named() {
    let text = "rocminfo: error while loading shared libraries: libhsakmt.so.1: cannot open \
        shared object file: No such file or directory\n";
    let findings = Workspace::new().pipe(text, &["check", "-", "-f", "json"]).json();
    assert!(findings[0]["message"].as_str().unwrap().contains("libhsakmt.so.1"), "{findings}");
    assert!(findings[0]["advice"].as_str().unwrap().contains("ldconfig"), "{findings}");
}

#[test]
fn a_failed_start_under_wsl_is_sent_to_librocdxg() {
    let text = "WSL environment detected.\nhsa api call failure at: rocminfo.cc:1282\n";
    let said = said(text, "wsl", &[]);
    assert!(said.contains("librocdxg") && said.contains("HSA_ENABLE_DXG_DETECTION=1"), "{said}");
}

#[test]
fn a_jetson_has_no_card_to_replace() {
    let text =
        one_device("NVIDIA CUDA", "NVIDIA Tegra X1", "GPU") + "  Compute Capability (NV)   5.3\n";
    let said = said(&text, "nvidia-legacy", &[]);
    assert!(said.contains("JetPack") && !said.contains("card") && !said.contains("R580"), "{said}");
}

#[test]
fn a_toolkit_can_be_too_old_for_a_card() {
    let h200 = corpus("h200/clinfo.txt");
    assert!(said(&h200, "nvidia-legacy", &["--cuda", "11.0"]).contains("Use CUDA 11.8 or newer"));
    Workspace::new().pipe(&h200, &["check", "-", "--cuda", "11.0"]).prints("warning nvidia-legacy");
    Workspace::new().pipe(&h200, &["check", "-", "--cuda", "11.8"]).exits(0);
}

#[test]
fn intels_variables_are_advised_only_for_intels_runtime() {
    let is_advised = |platform| {
        let text = one_device(platform, "Intel(R) UHD Graphics 630", "GPU");
        said(&text, "no-fp64", &[]).contains("IGC_EnableDPEmulation")
    };
    assert_eq!(
        ["Intel(R) OpenCL Graphics", "Apple", "rusticl"].map(is_advised),
        [true, false, false]
    );
}

#[test]
fn rocms_opencl_is_advised_only_for_a_chip_that_it_has() {
    let polaris = corpus("polaris-clover/clinfo.txt");
    let advice = said(&polaris, "clover-no-images", &[]);
    assert!(advice.contains("RUSTICL_ENABLE=radeonsi") && !advice.contains("ROCm"), "{advice}");
    let vega = polaris.replace("polaris10", "vega10").replace("POLARIS10", "VEGA10");
    assert!(said(&vega, "clover-no-images", &[]).contains("ROCm's OpenCL"));
}

#[test]
fn a_stopgap_override_is_offered_on_a_release_that_needs_it() {
    let text = corpus("rx9070-override/rocminfo.txt").replace("30032(0x7550)", "5510(0x1586)");
    let said = said(&text, "target-unsupported", &["--rocm", "6.1"]);
    assert!(said.contains("try `HSA_OVERRIDE_GFX_VERSION=11.0.0`"), "{said}");
}

#[test]
fn a_mac_is_not_sent_to_rocminfo() {
    let is_sent = |platform| {
        let text = one_device(platform, "AMD Radeon Pro 555X Compute Engine", "GPU");
        Workspace::new().pipe(text, &["check", "-"]).stdout.contains("rocminfo")
    };
    assert_eq!(["Apple", "rusticl"].map(is_sent), [false, true]);
}
