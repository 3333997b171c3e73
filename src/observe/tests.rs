use super::*;

fn observe(text: &str) -> Vec<Event> {
    let text = &Transcript::new(text);
    super::observe(text, &grammar::read(text, Default::default()).unwrap())
}

/// The events, less those that only say what sort of text it is.
fn telling(text: &str) -> Vec<Event> {
    use EventKind::*;
    let mut events = observe(text);
    events.retain(|it| !matches!(it.kind, KernelLog | NvidiaDriver | Ticket | AboutGpus | Python));
    events
}

fn seen(text: &str) -> Vec<String> {
    telling(text).iter().map(|event| format!("{}={}", event.kind, event.value)).collect()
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
    let mut wrong = Vec::new();
    for row in messages::MESSAGES.iter().map(|it| &it.row).filter(|it| it.kind != EventKind::Sign) {
        let (before, example) = row.example.split_once(" ⏎ ").unwrap_or(("", row.example));
        assert_eq!(row.after.is_some(), !before.is_empty(), "{example}");
        for damage in damages {
            let found =
                telling(&format!("### Problem Description\n{before}\n{}\n", damage(example)));
            let is_right = match row.kind {
                EventKind::Noise => found.iter().all(|it| it.kind.symptom().is_none()),
                EventKind::KernelLog
                | EventKind::NvidiaDriver
                | EventKind::Python
                | EventKind::Alarm => {
                    observe(&damage(example)).iter().any(|it| it.kind == row.kind)
                }
                kind => found.iter().any(|it| it.kind == kind && it.value == row.gives),
            };
            if !is_right {
                wrong.push(format!("{} gives {:?}", damage(example), seen(&damage(example))));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_pattern_compiles_and_has_words_to_search_for() {
    for message in messages::MESSAGES.iter().filter(|it| it.row.after.is_none()) {
        let phrases = message.pattern.phrases;
        let regex = message.pattern.regex();
        assert!(
            phrases.iter().all(|phrase| phrase.len() >= 2),
            "{regex} would be tried on most lines"
        );
    }
}

#[test]
fn a_sound_dump_is_not_read_a_second_time() {
    for dump in [
        include_str!("../../corpus/mi300x-node/rocminfo.txt"),
        include_str!("../../corpus/mi300x-node/clinfo.txt"),
        include_str!("../../corpus/cad-k4200/clinfo.txt"),
    ] {
        let dumps = grammar::read(&Transcript::new(dump), Default::default()).unwrap();
        assert!(DumpLines::of(&dumps).are_all_of(dump));
        let (head, tail) = dump.split_at(dump.find("  Max").unwrap());
        assert_eq!(seen(&format!("{head}OSError: no room\n{tail}")), ["unknown-error=an error"]);
    }
}

#[test]
fn a_failure_is_known_by_its_shape() {
    use EventKind::*;
    for (line, kind) in [
        ("jaxlib.xla_extension.XlaRuntimeError: INTERNAL: bad plan", UnknownError),
        ("thread 'main' panicked at src/main.rs:4:5:", UnknownCrash),
        ("CUDNN_STATUS_EXECUTION_FAILED", UnknownStatus),
        ("solver.hip(31): error C2065: 'x': undeclared identifier", UnknownBuildError),
        ("E: Sub-process /usr/bin/dpkg returned an error code (1)", UnknownInstallError),
        (
            "Mar 01 10:00:01 n1 kernel: amdgpu 0000:0c:00.0: amdgpu: widget 3 is corrupt",
            UnknownDriverError,
        ),
    ] {
        assert_eq!(Vec::from_iter(telling(line).iter().map(|it| it.kind)), [kind], "{line}");
    }
}

#[test]
fn an_event_has_its_values_its_time_and_its_count() {
    let line = |time| format!("[ {time}] amdgpu: probe of 0000:03:00.0 failed with error -12\n");
    let [event] = &telling(&format!("\n{}{}", line("5.1"), line("9.9")))[..] else { panic!() };
    assert_eq!((event.errno(), event.address), (Some(-12), "0000:03:00.0".parse().ok()));
    assert_eq!((event.line, event.last_line, event.count), (2, 3, 2));
    assert_eq!(event.time.as_deref(), Some("5.1"));
    assert_eq!(event.quote(), "amdgpu: probe of 0000:03:00.0 failed with error -12");
    assert_eq!(restated::read(&restate(event)).as_ref(), Some(event));
}

#[test]
fn another_daemons_error_counts_only_in_a_ticket() {
    let log = "Mar 01 10:00:01 n1 sshd[812]: error: kex_exchange_identification: closed\n";
    assert_eq!(seen(log), [""; 0]);
    assert_eq!(
        seen(&format!("I cannot log in to my GPU node.\n{log}")),
        ["unknown-error=an error"]
    );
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
        "if (status == hipErrorNoDevice) {",
        "check(buffer ? hipSuccess : hipErrorOutOfMemory);",
        "raise RuntimeError(\"No HIP GPUs are available\")",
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
        ("Our job keeps hitting `HIP error: invalid device function` at once.", "stated"),
        ("# HIP error: invalid device function\n\nIt is slow.", "stated"),
        ("Subject: Re: invalid device function", "stated"),
        ("* `RuntimeError: HIP error: invalid device function`", "printed"),
        ("ocBLAS error: Cannot read TensileLibrary.dat", "printed"),
        ("My job fails with hipErrorNoBinaryForGpu: Unable to find code object", "stated"),
        ("Error: the runner has terminated: CUDA error: invalid device function", "printed"),
        ("Run it, and you will get:\n```\nHIP error: invalid device function", "printed"),
        ("[rank0]:   what():  HIP error: invalid device function", "printed"),
        ("If you see this:\n```\nok\n```\nHIP error: invalid device function", "printed"),
    ] {
        let found: Vec<_> = telling(text).iter().map(|it| (it.kind, it.basis.as_str())).collect();
        assert_eq!(found, [(EventKind::NoCode, basis)], "{text}");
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
        ("6.4.1 with PyTorch 2.6.0 and Python 3.12", &["rocm-version=6.4.1"]),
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
    assert_eq!(seen(&format!("{head}\n{tail}\n")), ["gpu-reset=GPU reset begin"]);
}

#[test]
fn a_flood_is_counted_and_pushes_out_nothing_graver() {
    let flood = (0..2000).map(|card| format!("NVRM: Xid (PCI:{card:04}:9b:00): 13, pid=1\n"));
    let text = flood.collect::<String>().repeat(2) + "NVRM: Xid (PCI:0000:9b:00): 79, pid=1\n";
    let events = telling(&text);
    assert_eq!((events.len(), events[0].count, events[0].last_line), (258, 2, 2001));
    assert_eq!(events[256].kind, EventKind::Overflow);
    assert_eq!(events[257].value, "it fell off the bus (Xid 79)");
}
