//! What a default report keeps of a line, and what it takes out.

use crate::support::{Workspace, corpus};

/// The report of a ticket that has these lines and a sound dump, in every format.
fn reports(lines: &str) -> [String; 5] {
    let workspace = Workspace::new();
    let dump = corpus("w7900-desk/rocminfo.txt");
    workspace.write("t.md", format!("### Problem Description\n\n```\n{lines}\n{dump}```\n"));
    ["text", "md", "jira", "html", "json"]
        .map(|format| workspace.output(&["report", "t.md", "-f", format]))
}

/// The lines as the library's report quotes them.
fn quoted(lines: &str) -> String {
    let report = gpudb::diagnose(format!("### Problem Description\n\n```\n{lines}\n```\n"));
    report.unwrap().report.unwrap()
}

#[test]
fn no_format_has_a_name_or_a_secret() {
    let lines = "\
zelda@falcon:~$ uname -r
6.8.0-falcon
zelda@falcon:~$ docker run -e DB_PASSWORD=482913 -v /srv/payroll:/data --device /dev/kfd rocm/pytorch rocminfo
Unable to open /dev/kfd read-write: Permission denied
zelda is not member of \"zelda\" group, the default DRM access group.
ImportError: /home/zelda/proj/libacmetrading.so: libamdhip64.so.6: cannot open shared object file: No such file or directory
Mar 01 10:00:01 orion kernel: amdgpu 0000:43:00.0: amdgpu: GPU reset begin!
RuntimeError: HIP error: out of memory MUMAX";
    for report in reports(lines) {
        for secret in ["zelda", "falcon", "482913", "payroll", "acmetrading", "orion", "mumax"] {
            assert!(!report.to_lowercase().contains(secret), "{secret} in:\n{report}");
        }
        assert!(report.contains("libamdhip64.so.6") && report.contains("6.8.0-host-"), "{report}");
    }
}

#[test]
fn a_known_name_goes_wherever_it_stands_though_it_is_an_ordinary_word() {
    let error = "RuntimeError: the Winter worker on beacon failed in winter_model";
    assert!(quoted(error).contains(error));
    let report = quoted(&format!("winter@beacon:~$ ./run\n{error}"));
    assert!(report.contains("the user-1 worker on host-2 failed in user-1_model"), "{report}");
}

#[test]
fn the_evidence_stays_whole() {
    for line in [
        "[ 88.1] amdgpu 0000:03:00.0: amdgpu: failed to remove hardware queue from MES, doorbell=0x1002",
        "[Tue Jul 23 13:49:25 2024] amdgpu 0000:c3:00.0: amdgpu: sq_intr: error, se 3, wave_id 1, err_type 2",
        "RuntimeError: AMD Radeon RX 7900 XTX at 0000:03:00.0 returned an unexpected status while loading weights",
        r"OSError: [WinError 126] Error loading C:\Program Files\AMD\ROCm\6.2\bin\amdhip64_6.dll or a dependency",
        "ERROR: Could not find a version that satisfies the requirement torch (from versions: 2.4.1+rocm6.1, 2.10.0a0+rocm7.10.0a20251015)",
        "ld: /opt/rocm/lib/libamd_comgr.so.2: undefined reference to `init_color@NCURSES6_TINFO_5.0.19991023'",
        "E: Failed to fetch https://repo.radeon.com/rocm/apt/6.4/dists/noble/InRelease",
        "main.cpp:1:10: fatal error: 'hip/hip_runtime.h' file not found",
        "terminate called after throwing an instance of 'std::bad_alloc'",
    ] {
        let report = quoted(line);
        assert!(report.contains(line), "{line}\n{report}");
    }
}

#[test]
fn an_unknown_error_loses_only_its_paths_names_addresses_and_secrets() {
    for (line, expected) in [
        (
            r"OSError: cannot load C:\Users\Ann Lee\venv\Lib\site-packages\torch\lib\c10_hip.dll twice",
            r"cannot load /path-1\site-packages\torch\lib\c10_hip.dll twice",
        ),
        ("OSError: no such file '/data/big plans/q3.csv' here", "no such file '/path-1' here"),
        (
            "RuntimeError: peer 10.1.2.3:29500 on node17 went away",
            "peer address-1:29500 on [withheld] went away",
        ),
        ("RuntimeError: cannot reach db.example.com, retrying", "cannot reach host-2, retrying"),
        (
            "ERROR: cannot fetch https://bob:pw@git.example.com/a.git again",
            "cannot fetch address-1 again",
        ),
        ("RuntimeError: login failed with password=linux today", "with password=[withheld] today"),
        (
            "ValueError: wrong PIN 4711 for 4111 1111 1111 1111",
            "wrong PIN [withheld] for [withheld]",
        ),
        ("OSError: cannot read 'data/customers/list.csv'", "cannot read '/path-1"),
        (
            "[ 0.0] Command line: root=/dev/mapper/plan-root ro amdgpu.dc=0 iommu=pt\nRuntimeError: hang",
            "Command line: [withheld] amdgpu.dc=0 iommu=pt",
        ),
        ("RuntimeError: bad header hf_xK9mQ2vL7pR4tZ8w was sent", "bad header [withheld] was sent"),
        ("ModuleNotFoundError: No module named 'quuxcorp_risk'", "No module named '[withheld]'"),
        (
            "[ 5.1] amdgpu 0000:03:00.0: amdgpu: [gfxhub] page fault (src_id:0 ring:24, for process top_plan pid 7 thread python3 pid 7)",
            "for process [withheld] pid 7 thread python3 pid 7)",
        ),
    ] {
        let report = quoted(line);
        assert!(report.contains(expected), "{expected}\n{report}");
    }
}

#[test]
fn a_command_keeps_only_what_bears_on_the_gpu() {
    let failure =
        "ROCk module is loaded\nUnable to open /dev/kfd read-write: No such file or directory";
    for (command, expected) in [
        (
            "$ docker run --rm -e PW=python -p 8080:80 --device /dev/dri --group-add video rocm/pytorch rocminfo",
            "docker run [withheld] --device /dev/dri --group-add video rocm/pytorch rocminfo",
        ),
        (
            "$ HSA_OVERRIDE_GFX_VERSION=10.3.0 CODE=1234 python train.py --password docker",
            "HSA_OVERRIDE_GFX_VERSION=10.3.0 [withheld] python [withheld]\n",
        ),
    ] {
        let report = quoted(&format!("{command}\n{failure}"));
        assert!(report.contains(expected), "{expected}\n{report}");
    }
}
