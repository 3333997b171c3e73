use super::*;
use crate::record::tsv;

fn observe(text: &str) -> Vec<Observation> {
    super::observe(&Transcript::new(text))
}

/// `kind=value` for each observation but the bare sign of a kernel log.
fn seen(text: &str) -> Vec<String> {
    let found = observe(text).into_iter().filter(|found| found.kind != ObservationKind::KernelLog);
    found.map(|found| format!("{}={}", found.kind, found.value)).collect()
}

#[test]
fn each_rows_example_gives_its_value_however_it_is_pasted() {
    let damages: [fn(&str) -> String; 6] = [
        |line| line.to_owned(),
        |line| format!("> > {line}\r"),
        |line| format!("`{line}`"),
        |line| format!("2026-03-01T10:00:00.123Z \x1b[31m{line}\x1b[0m"),
        |line| format!("    {}", line.replace('_', "\\_").replace('>', "&gt;")),
        |line| line.split_whitespace().collect::<Vec<_>>().join(" "),
    ];
    for [kind, place, phrase, _, _, example, gives] in tsv::cells(messages::TABLE) {
        for damage in damages {
            let command = if place == "answer" { phrase } else { "" };
            let text = format!("With ROCm:\n{command}\n{}\n", damage(example));
            let found = observe(&text);
            let has = |found: &Observation| found.kind.as_str() == kind && found.value == gives;
            assert!(found.iter().any(has), "{text:?} gives {found:?}");
        }
    }
}

#[test]
fn a_healthy_dump_is_not_read_line_by_line() {
    assert!(phrases().iter().all(|phrase| phrase.len() >= 3), "a shorter phrase slows the search");
    let head =
        "Sun Mar  1 02:00:00 UTC 2026\nn01\n 02:00:00 up 3 days, 1 user, load average: 0.1\n";
    for dump in [
        head,
        include_str!("../../corpus/mi300x-node/rocminfo.txt"),
        include_str!("../../corpus/mi300x-node/clinfo.txt"),
        include_str!("../../corpus/cad-k4200/clinfo.txt"),
    ] {
        assert_eq!(PHRASES.find(dump).map(|found| &dump[found.range()]), None);
    }
}

#[test]
fn a_message_that_is_only_named_is_not_evidence() {
    for text in [
        "I see no \"PCI rejects atomics\" line, and never an invalid device function.",
        "An invalid device function error that I had last year went away.",
        "`invalid device function` is what the wiki warns of.",
        "I do not get `RuntimeError: HIP error: invalid device function` any more.",
        "I used to get RuntimeError: HIP error: invalid device function on 6.1.",
        "If you get `HIP error: invalid device function`, tell us.",
        "Is this the same as HIP error: invalid device function?",
        "The docs mention `HIP error: invalid device function` too.",
        "See [HIP error: invalid device function](https://example.org/1)",
        "Does dmesg have `amdgpu: Fatal error during GPU init`",
        "$ dmesg | grep 'amdgpu: GPU reset begin'",
        "# HIP error: invalid device function\n\nIt is slow.",
        "[Issue]: RuntimeError: No HIP GPUs are available",
        "Subject: Re: Memory access fault by GPU node-1",
        "If you see this:\n\n```\n\n[ 2.9] amdgpu: GPU reset begin!\n```",
        "I never get the following:\n[ 2.9] amdgpu: GPU reset begin!",
        "[ 5.1] radeon 0000:01:00.0: Fatal error during GPU init, unlike amdgpu",
        "[ 5.1] amdgpu 0000:03:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block",
        "x = torch.tensor([1.0], device='cuda:0')",
        "rocm-core/noble 7.1.0.70100-20~24.04 amd64",
        "ROCk module is loaded\ndocker run --rm rocm/dev ls",
        "docker run $OPTIONS rocm/dev\nROCk module is loaded",
        "Description: the build breaks only under Ubuntu 24.04",
    ] {
        assert_eq!(seen(text), [""; 0], "{text}");
    }
}

#[test]
fn a_whole_message_counts_within_a_report_or_another_error() {
    for (text, basis) in [
        (
            "It does not work, and I get `RuntimeError: HIP error: invalid device function`.",
            "stated",
        ),
        ("My job fails with hipErrorNoBinaryForGpu: Unable to find code object", "stated"),
        ("Error: the runner has terminated: CUDA error: invalid device function", "printed"),
        ("Run it, and you will get:\n```\nHIP error: invalid device function", "printed"),
        ("[rank0]:   what():  HIP error: invalid device function", "printed"),
        ("If you see this:\n```\nok\n```\nHIP error: invalid device function", "printed"),
    ] {
        let found: Vec<_> = observe(text).iter().map(|it| (it.kind, it.basis.as_str())).collect();
        assert_eq!(found, [(ObservationKind::NoCode, basis)], "{text}");
    }
}

#[test]
fn a_form_gives_the_release_as_people_write_it() {
    for (written, read) in [
        ("ROCm 6.2.3", &["rocm-version=6.2.3"][..]),
        ("rocm6.1", &["rocm-version=6.1"]),
        ("7.2.0.70200-43~24.04", &["rocm-version=7.2.0"]),
        ("6.2.41133-dd7f95766", &["rocm-version=6.2"]),
        ("2.10.0a0+rocm7.10.0a20251031", &["rocm-version=7.10.0a20251031", "torch-build=rocm7.10"]),
        ("6.4.1 on Ubuntu 24.04, PyTorch 2.6.0, kernel 6.8", &["rocm-version=6.4.1"]),
        ("ROCm 6.2.0, ROCm 6.2.4", &["rocm-version=6.2"]),
        ("ROCm 7.0.2, ROCm 6.4.4", &["rocm-hint=7.0.2", "rocm-hint=6.4.4"]),
        ("6.3-7.2", &["rocm-hint=6.3", "rocm-hint=7.2"]),
        ("_No response_\n\n### Steps\n\n1.2 GB", &[]),
    ] {
        assert_eq!(seen(&format!("### ROCm Version\n\n{written}\n")), read, "{written}");
        assert_eq!(seen(&format!("- **ROCm version**: {written}\n")), read, "{written}");
    }
}

#[test]
fn a_form_gives_the_system_and_nothing_else_that_was_typed() {
    for (written, read) in [
        ("Ubuntu 24.04.3 LTS (Noble Numbat) on ann-desk", &["os=Ubuntu 24.04.3"][..]),
        ("22.04.3 LTS (Jammy Jellyfish)", &["os=Ubuntu 22.04.3"]),
        ("NAME=\"Rocky Linux\" VERSION=\"9.4 (Blue Onyx)\"", &["os=Rocky Linux 9.4"]),
        ("Red Hat Enterprise Linux 9.4", &["os=RHEL 9.4"]),
        ("Windows 11 Pro", &["os=Windows 11"]),
        ("Windows 11, WSL2 with ubuntu22.04", &["os=Ubuntu 22.04", "wsl=WSL"]),
        ("Debian GNU/Linux 12, not WSL", &["os=Debian 12"]),
        ("Arch Linux 6.9.7-arch1-1", &["os=Arch Linux", "kernel-version=6.9.7-arch1-1"]),
        ("Pop!_OS 22.04 (kernel 6.12)", &["os=Pop!_OS 22.04", "kernel-version=6.12"]),
    ] {
        assert_eq!(seen(&format!("### Operating System\n\n{written}\n")), read, "{written}");
    }
    let os_release = "NAME=\"Ubuntu\"\nVERSION=\"22.04.4 LTS (Jammy Jellyfish)\"";
    assert_eq!(seen(os_release), ["os=Ubuntu", "os=Ubuntu 22.04.4"]);
}

#[test]
fn a_containers_command_keeps_only_its_devices() {
    let text = "$ podman run -e TOKEN=abc \\\n  --device /dev/kfd \\\n  --device=/dev/dri/renderD129 \
        private/image\nROCk module is loaded";
    assert_eq!(seen(text), ["container-run=podman run /dev/kfd /dev/dri/renderD129"]);
}

#[test]
fn a_line_that_a_terminal_wrapped_is_joined() {
    let line =
        "Mar 03 21:14:40 a-long-host-name kernel: amdgpu 0000:03:00.0: amdgpu: GPU reset begin!";
    let (head, tail) = line.split_at(TERMINAL_WIDTH);
    assert_eq!(seen(&format!("{head}\n{tail}\n")), ["gpu-reset=GPU reset begin at 0000:03:00.0"]);
}

#[test]
fn a_flood_is_capped_and_keeps_its_ends() {
    let lines = |text: &str| -> Vec<_> {
        let found = observe(text).into_iter();
        found.filter(|it| it.kind == ObservationKind::Xid).map(|it| it.line).collect()
    };
    assert_eq!(lines(&"NVRM: Xid (PCI:0000:9b:00): 13, pid=1\n".repeat(500)), [1, 2, 500]);
    let unlike = (0..500).map(|number| format!("NVRM: Xid (PCI:0000:9b:00): {number}\n"));
    assert_eq!(lines(&unlike.collect::<String>()).len(), 64);
}
