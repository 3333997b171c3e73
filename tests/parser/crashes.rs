//! Runs that crashed, hung or were killed, and hosts that printed no dump.

use gpudb::DiagnosticCode::{self, Crashed, HsaCallFailed, NoDump, NoPlatform, Unreachable};
use gpudb::{Status, Tool};

use crate::fixtures::{codes, only_dump, parse, prefixed, read};

/// Lines that name no program.
const BARE: [&str; 14] = [
    "Segmentation fault (core dumped)",
    "Segmentation fault: 11",
    "Abort (core dumped)",
    "Aborted",
    "Killed",
    "Terminated",
    "Bus error",
    "Memory fault(coredump)",
    "Speicherzugriffsfehler (Speicherabzug geschrieben)",
    "timeout: the monitored command dumped core",
    "srun: error: n01: task 0: Segmentation fault",
    "slurmstepd: error: *** STEP 7.0 ON n01 CANCELLED AT 2026-01-05T10:00:00 DUE TO TIME LIMIT ***",
    "terminate called after throwing an instance of 'std::bad_alloc'",
    "#0  0x00007ffff7a42428 in raise () from /lib64/libc.so.6",
];

const NAMED: [&str; 10] = [
    "./probe.sh: line 3:  8121 Segmentation fault      (core dumped) /usr/bin/PROGRAM > out",
    "bash: line 1: 77 Killed                  timeout -s KILL 10 PROGRAM",
    "[1]+  Aborted                 (core dumped) PROGRAM",
    "Segmentation fault         (core dumped) PROGRAM",
    "zsh: segmentation fault (core dumped)  PROGRAM",
    "[1]    4021 IOT instruction (core dumped)  sudo PROGRAM",
    "fish: Job 1, 'PROGRAM' terminated by signal SIGSEGV (Address boundary error)",
    "timeout: sending signal TERM to command ‘PROGRAM’",
    "Thread 1 \"PROGRAM\" received signal SIGSEGV, Segmentation fault.",
    "PROGRAM: queue.cpp:80: void grow(): Assertion `size' failed.",
];

const UNFINISHED: &str =
    "ROCk module is loaded\nHSA System Attributes\nAgent 1\n  Name:   gfx90a\n";

/// The tool and status of each dump that carries a crash.
fn crashed(text: &str) -> Vec<(Option<Tool>, Status)> {
    let dumps = parse(text).into_iter().filter(|dump| codes(dump).contains(&Crashed));
    dumps.map(|dump| (dump.tool, dump.status)).collect()
}

fn reasons(text: &str) -> Vec<(String, DiagnosticCode, String)> {
    let failed = parse(text).into_iter().filter(|dump| dump.status == Status::Failed);
    failed
        .map(|mut dump| (dump.host.unwrap_or_default(), dump.diagnostics.remove(0)))
        .map(|(host, reason)| (host, reason.code, reason.message))
        .collect()
}

#[test]
fn a_crash_after_a_tools_command_is_a_failed_run() {
    for prompt in ["me@box:~$ ", "bash-5.1$ sudo ", "# ", "➜  ~ ", "box% A=1 timeout 9 /opt/bin/"]
    {
        for tool in [Tool::Rocminfo, Tool::Clinfo] {
            for line in BARE {
                let text = format!("{prompt}{tool}\nmesa: option registered twice\n{line}\n");
                assert_eq!(crashed(&text), [(Some(tool), Status::Failed)], "{text}");
            }
        }
    }
}

#[test]
fn a_line_that_names_the_program_needs_no_command() {
    for line in NAMED {
        let own = line.replace("PROGRAM", "clinfo");
        assert_eq!(crashed(&own), [(Some(Tool::Clinfo), Status::Failed)], "{line}");
        let other = line.replace("PROGRAM", "blender");
        assert_eq!(crashed(&format!("$ clinfo\n{other}\n")), [], "{line}");
        assert_eq!(crashed(&format!("{UNFINISHED}{other}\n")), [], "{line}");
    }
}

#[test]
fn another_commands_crash_is_not_the_tools() {
    let whole = read("corpus/apu-lab/rocminfo.txt");
    for before in [
        "$ ./train\n".to_owned(),
        "$ sudo apt install clinfo\n".to_owned(),
        "$ clinfo > out\n$ ./train\n".to_owned(),
        "bash-5.1$ clinfo > out\nbash-5.1$ ./train\n".to_owned(),
        "# clinfo > out\n# python train.py\n".to_owned(),
        format!("{UNFINISHED}Then I start my program and get\n"),
        whole,
    ] {
        for line in BARE {
            assert_eq!(crashed(&format!("{before}{line}\n")), [], "{before}{line}");
        }
    }
}

#[test]
fn a_dump_that_breaks_off_carries_its_crash() {
    let clinfo = read("corpus/apu-lab/clinfo.txt");
    for line in BARE {
        let text = format!("{UNFINISHED}ERROR: bad queue\n{line}\n{clinfo}");
        assert_eq!(crashed(&text), [(Some(Tool::Rocminfo), Status::Partial)], "{line}");
        let text = format!("ROCk module is loaded\n{line}\n");
        assert_eq!(crashed(&text), [(Some(Tool::Rocminfo), Status::Failed)], "{line}");
    }
}

#[test]
fn a_crash_after_a_whole_dump_is_that_of_the_commands_next_tool() {
    let whole = read("corpus/apu-lab/rocminfo.txt");
    let after = |command| crashed(&format!("$ {command}\n{whole}Aborted\n"));
    assert_eq!(after("rocminfo; clinfo"), [(Some(Tool::Clinfo), Status::Failed)]);
    assert_eq!(after("rocminfo"), [(Some(Tool::Rocminfo), Status::Complete)]);
}

#[test]
fn sruns_errors_go_to_the_tasks_that_they_name() {
    let text = prefixed("0: ", UNFINISHED) + "srun: error: n01: tasks 0-1: Killed\n";
    let found: Vec<_> = parse(text).iter().map(|dump| (dump.host.clone(), dump.status)).collect();
    let expected = [("task-0", Status::Partial), ("task-1", Status::Failed)];
    assert_eq!(found, expected.map(|(task, status)| (Some(task.to_owned()), status)));
}

#[test]
fn the_runtimes_failure_to_start_is_a_failed_run() {
    for first in ["", "WSL environment detected.\n", "ROCk module is loaded\n"] {
        let dump =
            only_dump(format!("{first}hsa_init Failed, possibly no supported GPU devices\n"));
        assert_eq!((dump.status, codes(&dump)), (Status::Failed, vec![HsaCallFailed]));
    }
}

#[test]
fn reformatted_json_without_platforms_is_a_failed_run() {
    let dump =
        only_dump("{\n \"platforms\": [],\n \"icd_loader\": {\n  \"CL_ICDL_NAME\": \"x\"\n }\n}\n");
    assert_eq!((dump.status, codes(&dump)), (Status::Failed, vec![NoPlatform]));
}

#[test]
fn each_host_that_refuses_the_login_fails_with_that_reason() {
    let denial = |host| format!("me@{host}: Permission denied (publickey).");
    let lines = |host| {
        format!("{host}: {}\npdsh@admin: {host}: ssh exited with exit code 255\n", denial(host))
    };
    let expected = ["a1", "b2"].map(|host| (host.to_owned(), Unreachable, denial(host)));
    assert_eq!(reasons(&(lines("a1") + &lines("b2"))), expected);
}

#[test]
fn an_unrelated_line_is_never_the_reason_for_no_dump() {
    let chatter = "Mon Jan  5 10:00:00 UTC 2026\n 10:00:00 up 3 days\ncat: motd: No such file\n";
    for (last, code, reason) in [
        ("", NoDump, "no dump in its output"),
        ("sudo: a password is required\n", NoDump, "sudo: a password is required"),
        ("Killed\n", Crashed, "Killed"),
    ] {
        let text =
            prefixed("n1: ", &UNFINISHED.repeat(5)) + &prefixed("n2: ", &[chatter, last].concat());
        assert_eq!(reasons(&text), [("n2".to_owned(), code, reason.to_owned())]);
    }
}

#[test]
fn an_interrupt_is_a_hang_and_no_crash() {
    for text in ["$ rocminfo\n^C\n".to_owned(), format!("{UNFINISHED}^C\n")] {
        let codes = codes(&parse(&text)[0]);
        assert!(
            codes.contains(&DiagnosticCode::Interrupted) && !codes.contains(&Crashed),
            "{text}"
        );
    }
}

#[test]
fn a_known_message_outlasts_the_noise_before_a_crash() {
    let noise = "mesa: warning\n".repeat(20);
    let text = format!("$ clinfo\ndlerror: libx.so: no such file\n{noise}Aborted\n");
    assert!(codes(&parse(text)[0]).contains(&DiagnosticCode::LibraryMissing));
}

#[test]
fn pdshs_own_transport_can_find_a_host_unreachable() {
    let reason = "connect: Connection refused";
    let found = reasons(&format!("pdsh@admin: n1: {reason}\n"));
    assert_eq!(found, [("n1".to_owned(), DiagnosticCode::Unreachable, reason.to_owned())]);
}
