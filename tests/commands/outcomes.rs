//! A machine is healthy only on proof, and a failure that gpudb does not know is still a failure.

use crate::support::{Workspace, column, corpus};

fn sound() -> String {
    corpus("mi250-node/rocminfo.txt")
}

/// The outcome, the exit status of `check`, and the ids of the findings.
fn judged(text: &str, flags: &[&str]) -> (String, i32, Vec<serde_json::Value>) {
    let workspace = Workspace::new();
    workspace.write("n1.txt", text);
    let outcome = workspace.json(&["hosts", "n1.txt"])[0]["outcome"].as_str().unwrap().to_owned();
    let output = workspace.command(&[&["check", "n1.txt", "-f", "json"], flags].concat()).output();
    let output = output.unwrap();
    let findings = serde_json::from_slice(&output.stdout).unwrap();
    (outcome, output.status.code().unwrap(), column(&findings, "id"))
}

#[test]
fn each_outcome_has_its_words_and_its_exit_status() {
    let dump = sound();
    let cases = [
        (dump.clone(), "healthy", 0, "no problem found"),
        (crate::cut_before(&dump, "Agent 4").to_owned(), "unverified", 0, "nothing wrong in what"),
        (format!("### Problem Description\n\nIt is slow.\n\n{dump}"), "unexplained", 0, "no cause"),
        (format!("{dump}Aborted (core dumped)\n"), "unexplained", 1, "no cause found for the"),
        (corpus("denied/rocminfo.txt"), "faulty", 1, "kfd-permission"),
    ];
    for (text, outcome, status, words) in cases {
        let (got, got_status, _) = judged(&text, &[]);
        assert_eq!((got.as_str(), got_status), (outcome, status));
        let printed = Workspace::new().pipe(&text, &["check", "-"]).prints(words).stdout;
        assert_eq!(printed.contains("no problem found"), outcome == "healthy", "{printed}");
    }
}

#[test]
fn a_failure_is_known_by_its_shape_and_quoted() {
    for line in [
        "frobnicate.WidgetError: the widget is bent",
        "Bus error (core dumped)",
        "widget.cpp:12:3: error: use of undeclared identifier 'bent'",
        "E: Sub-process /usr/bin/dpkg returned an error code (1)",
        "widget_gemm returned rocblas_status_invalid_size",
        "clEnqueueNDRangeKernel failed: CL_INVALID_WORK_GROUP_SIZE",
        "CRITICAL:root:the widget is bent",
        "Command exited with non-zero status 134",
        "=== 2 failed, 40 passed in 12.01s ===",
        "[  812.100000] Kernel panic - not syncing: Fatal exception",
        "[  812.100000] amdgpu 0000:c1:00.0: amdgpu: failed to frobnicate the widget (-5)",
    ] {
        let text = format!("{}{line}\n", sound());
        let expected = ("unexplained".to_owned(), 1, vec!["unexplained-failure".into()]);
        assert_eq!(judged(&text, &[]), expected, "{line}");
        let last_word = line.rsplit(' ').next().unwrap();
        Workspace::new().pipe(text, &["check", "-"]).prints(last_word);
    }
}

#[test]
fn the_same_words_in_source_code_or_denied_are_no_failure() {
    for line in [
        "if (status == hipErrorInvalidValue) return;",
        "    raise RuntimeError(\"HIP error: invalid argument\")",
        "[       OK ] Errors.hipErrorOutOfMemory (1 ms)",
        "Ran 12 tests, 0 errors",
        "There is no segmentation fault any more.",
    ] {
        let (_, status, ids) = judged(&format!("{}{line}\n", sound()), &[]);
        assert_eq!((status, ids), (0, vec![]), "{line}");
    }
}

#[test]
fn to_ignore_a_cause_does_not_clear_the_run_that_failed() {
    let (_, status, ids) = judged(&corpus("denied/rocminfo.txt"), &["--ignore", "kfd-permission"]);
    assert_eq!((status, ids), (1, vec!["run-failed".into()]));
}

#[test]
fn a_word_of_alarm_in_an_unknown_line_is_no_warning_and_no_all_clear() {
    let text = format!("{}widget 3: UNHEALTHY\n", sound());
    let expected = ("unverified".to_owned(), 0, vec!["unexplained-failure".into()]);
    assert_eq!(judged(&text, &[]), expected);

    let workspace = Workspace::new();
    workspace.pipe(&text, &["check", "-"]).prints("widget 3: UNHEALTHY");
    workspace.write(
        "gpudb.toml",
        "[[message]]\npattern = 'widget'\nseverity = 'harmless'\nreason = 'a fan'",
    );
    workspace.pipe(&text, &["check", "-"]).prints("no problem found");
}

#[test]
fn the_error_is_quoted_before_the_lines_that_only_sum_it_up() {
    let log = "FAILED: widget.o\nwidget.cpp:3:1: error: expected ';'\nninja: build stopped: subcommand failed.\n";
    Workspace::new().pipe(log, &["check", "-"]).prints("no cause was found for: widget.cpp:3:1");
}
