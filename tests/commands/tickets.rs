//! Whole posts: the cause comes first, however the post was pasted, and a sound machine is quiet.

use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Workspace, corpus, project};

/// See tests/tickets/README.md.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Label {
    note: String,
    #[serde(deserialize_with = "present")]
    first: Option<Option<String>>,
    suspect: Option<String>,
    fails: bool,
    must: Vec<String>,
    must_not: Vec<String>,
    advice_has: Vec<String>,
    advice_lacks: Vec<String>,
    output_has: Vec<String>,
    output_lacks: Vec<String>,
    machines: Option<usize>,
}

/// Tells a key that is null from one that is absent.
fn present<'de, D: serde::Deserializer<'de>>(key: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(key).map(Some)
}

impl Label {
    /// The rules that the ticket must give a finding of.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        let causes = self.first.iter().flatten().chain(&self.suspect).chain(&self.must);
        causes.map(String::as_str).chain(self.fails.then_some("unexplained-failure"))
    }
}

/// Each ticket's name and label.
pub fn labels() -> Vec<(String, Label)> {
    let paths = fs::read_dir(project("tests/tickets")).unwrap().map(|entry| entry.unwrap().path());
    let label = |path: std::path::PathBuf| {
        let name = path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
        Some((name, serde_json::from_slice(&fs::read(&path).unwrap()).unwrap()))
    };
    paths.filter_map(label).collect()
}

fn ticket(name: &str) -> String {
    fs::read_to_string(project(&format!("tests/tickets/{name}.md"))).unwrap()
}

fn faults(findings: &[&Value], label: &Label) -> Vec<String> {
    let id = |finding: &&Value| finding["id"].as_str().unwrap().to_owned();
    let causes = findings.iter().filter(|it| it["id"] != "unexplained-failure");
    let all: Vec<_> = causes.clone().map(id).collect();
    let loud: Vec<_> = causes.filter(|it| it["severity"] != "note").map(id).collect();
    let advice: String =
        findings.iter().map(|it| it["advice"].to_string().to_lowercase()).collect();
    let advises = |text: &&String| advice.contains(&text.to_lowercase());
    let unproven = findings.iter().filter(|finding| finding["evidence"][0].is_null());
    let is_right = label.first.as_ref().is_none_or(|first| loud.first() == first.as_ref())
        && label.suspect.as_ref().is_none_or(|suspect| all.iter().take(3).any(|id| id == suspect))
        && (!label.fails || findings.iter().any(|it| it["severity"] != "note"));
    let mut faults = Vec::from_iter((!is_right).then(|| format!("{all:?}, for {:?}", label.note)));
    faults.extend(label.must.iter().filter(|id| !all.contains(id)).map(|id| format!("no {id}")));
    faults
        .extend(label.must_not.iter().filter(|id| loud.contains(id)).map(|id| format!("has {id}")));
    faults
        .extend(label.advice_has.iter().filter(|it| !advises(it)).map(|it| format!("lacks {it}")));
    faults.extend(label.advice_lacks.iter().filter(advises).map(|it| format!("advises {it}")));
    faults.extend(unproven.map(|finding| format!("{} has no evidence", id(finding))));
    faults
}

/// Checks every ticket with each of its lines changed.
fn assert_labels_hold(damage: fn(&str) -> String) {
    let (workspace, labels) = (Workspace::new(), labels());
    for (number, (name, _)) in labels.iter().enumerate() {
        let text: String = ticket(name).lines().map(|line| damage(line) + "\n").collect();
        workspace.write(format!("backlog/t{number}.md"), text);
    }
    let findings = workspace.json(&["check", "./backlog"]);
    let mut wrong = Vec::new();
    for (number, (name, label)) in labels.iter().enumerate() {
        let own = findings
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["host"] == format!("t{number}"));
        let faults = faults(&own.collect::<Vec<_>>(), label);
        wrong.extend(faults.into_iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_ticket_gives_its_cause_first() {
    assert_labels_hold(str::to_owned);
}

#[test]
fn the_command_and_the_library_say_the_same_of_each_ticket() {
    let workspace = Workspace::new();
    for (name, label) in labels() {
        let text = ticket(&name);
        let diagnosis = serde_json::to_value(gpudb::diagnose(&text).unwrap()).unwrap();
        let machines = diagnosis["machines"].as_array().unwrap();
        assert_eq!(machines.len(), label.machines.unwrap_or(machines.len()), "{name}");
        let said = |finding: &Value| {
            let lines = crate::support::column(&finding["evidence"], "text");
            (
                ["id", "severity", "confidence", "message", "advice"]
                    .map(|key| finding[key].clone()),
                lines,
            )
        };
        let by_library = machines.iter().flat_map(|it| it["findings"].as_array().unwrap());
        workspace.write("t.md", &text);
        let by_command = workspace.json(&["check", "t.md"]);
        let by_command = by_command.as_array().unwrap().iter().map(said);
        assert_eq!(Vec::from_iter(by_command), Vec::from_iter(by_library.map(said)), "{name}");

        let printed = workspace.run(&["check", "t.md"]).stdout.to_lowercase();
        let has = |part: &String| printed.contains(&part.to_lowercase());
        assert!(
            label.output_has.iter().all(has) && !label.output_lacks.iter().any(has),
            "{printed}"
        );
        assert!(!printed.contains("no problem found"), "{name} is a ticket");
    }
}

#[test]
fn so_it_does_when_quoted() {
    assert_labels_hold(|line| format!("> {line}"));
}

#[test]
fn so_it_does_without_fences_or_headings() {
    assert_labels_hold(|line| line.replace("```", "").replace("### ", ""));
}

#[test]
fn so_it_does_with_each_line_in_backticks() {
    assert_labels_hold(|line| match line.trim() {
        line if line.is_empty() || line.contains('`') || line.starts_with('#') => line.to_owned(),
        line => format!("`{line}`"),
    });
}

#[test]
fn so_it_does_behind_a_logs_prefix() {
    assert_labels_hold(|line| format!("2026-03-01T10:00:00.1234567Z {line}"));
}

#[test]
fn so_it_does_in_colour_and_with_windows_line_ends() {
    assert_labels_hold(|line| format!("\x1b[31m{line}\x1b[0m\r"));
}

/// The severity and id of each warning or error.
fn loud(text: &str) -> Vec<String> {
    let findings = Workspace::new().pipe(text, &["check", "-", "-f", "json"]).json();
    let loud = findings.as_array().unwrap().iter().filter(|it| it["severity"] != "note");
    loud.map(|it| format!("{} {}", it["severity"], it["id"]).replace('"', "")).collect()
}

const DENIED: &str =
    "ROCk module is loaded\nUnable to open /dev/kfd read-write: Permission denied\n";
const CALL_FAILED: &str = "ROCk module is loaded\nhsa api call failure at: rocminfo.cc:1250\n";

#[test]
fn a_good_run_clears_a_failure_only_if_it_was_run_in_the_same_way() {
    let good = corpus("mi250-node/rocminfo.txt");
    let runs = |first, failure, second| loud(&format!("$ {first}\n{failure}$ {second}\n{good}"));
    assert_eq!(runs("rocminfo", DENIED, "sudo rocminfo"), ["error kfd-permission"]);
    assert_eq!(runs("rocminfo", CALL_FAILED, "sudo rocminfo"), ["error kfd-permission"]);
    assert_eq!(
        runs("docker exec job rocminfo", CALL_FAILED, "rocminfo"),
        ["error hsa-init-failed"]
    );
    assert_eq!(runs("rocminfo", DENIED, "rocminfo"), [""; 0]);
    assert_eq!(loud(&format!("{DENIED}\nAs root it works:\n\n{good}")), ["error kfd-permission"]);
}

#[test]
fn a_dump_under_sudo_is_suspect_when_a_program_finds_no_gpu() {
    let good = corpus("mi250-node/rocminfo.txt");
    let post = |command| format!("RuntimeError: No HIP GPUs are available\n$ {command}\n{good}");
    assert_eq!(loud(&post("sudo rocminfo")), ["warning kfd-permission"]);
    Workspace::new()
        .pipe(post("rocminfo"), &["check", "-"])
        .prints("Verdict: no cause found for the failure; 1 warning (unexplained-failure)")
        .exits(1)
        .prints("VISIBLE_DEVICES");
}

#[test]
fn the_verdict_says_what_it_rests_on() {
    let (workspace, whole) = (Workspace::new(), corpus("mi250-node/rocminfo.txt"));
    let checked = workspace.pipe(&whole, &["check", "-"]).prints("no problem found in rocminfo\n");
    assert!(!checked.stdout.contains("Not checked"), "{}", checked.stdout);
    workspace
        .pipe(crate::cut_before(&whole, "Agent 7"), &["check", "-"])
        .prints("Verdict: nothing wrong in what was read (part of rocminfo)");
}

#[test]
fn advice_does_not_ask_for_a_log_that_is_there() {
    let log = "[ 3.0] [drm] amdgpu kernel modesetting enabled.\n";
    let asks = |text: &str| Workspace::new().pipe(text, &["check", "-"]).stdout.contains("dmesg");
    assert!(asks(CALL_FAILED) && !asks(&format!("{log}{CALL_FAILED}")));
}

#[test]
fn a_stated_release_narrows_the_dumps_and_does_not_overrule_it() {
    let vega = ticket("quiet-deprecated-card");
    let on_6_4 = vega.replace("Runtime Version:         1.1\n", "Runtime Version:         1.15\n");
    let told_in_prose = on_6_4.replace("error:", "note:");
    assert_eq!(loud(&told_in_prose), ["warning target-dropped"]);
    // An old card is not why a source file does not compile.
    assert_eq!(loud(&on_6_4), ["warning unexplained-failure"]);
    Workspace::new().pipe(on_6_4, &["check", "-"]).prints("note release-mismatch");
}

#[test]
fn one_hosts_events_are_not_those_of_its_twins() {
    let workspace = Workspace::new();
    let hang = "[ 5.1] amdgpu 0000:29:00.0: amdgpu: GPU reset begin!\n";
    for (host, log) in [("n1", ""), ("n2", hang), ("n3", "")] {
        workspace.write(format!("rack/{host}.txt"), corpus("mi250-node/rocminfo.txt") + log);
    }
    assert_eq!(workspace.run(&["check", "./rack", "-f", "hostlist"]).stdout, "n2\n");
}

#[test]
fn an_empty_platform_on_a_later_day_takes_no_gpu_away() {
    let (workspace, node) = (Workspace::new(), crate::mi300x(1));
    let clinfo = corpus("mi300x-node/clinfo.txt");
    let empty =
        crate::cut_before(&clinfo, "Number of devices").to_owned() + "Number of devices: 0\n";
    crate::ingest_text(&workspace, "n1", "2026-03-01", &node);
    crate::ingest_text(&workspace, "n1", "2026-03-09", empty);
    crate::ingest_text(&workspace, "n2", "2026-03-01", clinfo);
    crate::ingest_text(&workspace, "n2", "2026-03-09", node.with(|node| node.gpus.clear()));
    let ids = |host| crate::support::column(&workspace.json(&["check", host]), "id");
    assert_eq!(ids("n1"), ["opencl-misses-gpu"]);
    assert_eq!(ids("n2"), ["no-gpu-agent", "gpu-count-short"]);
}

#[test]
fn a_cause_is_still_named_when_the_post_shows_less() {
    let without = |name, word| -> String {
        ticket(name)
            .lines()
            .filter(|line| !line.contains(word))
            .map(|line| format!("{line}\n"))
            .collect()
    };
    assert_eq!(loud(&without("dkms-on-apu-no-start", "Display controller")), ["error dkms-on-apu"]);
    assert_eq!(loud(&without("kernel-too-new", "ROCm 6.4.1")), ["error dkms-broken"]);
    let whole = ticket("igpu-named-by-error");
    assert_eq!(loud(crate::cut_before(&whole, "Agent 3")), ["error igpu-plus-dgpu"]);
}

#[test]
fn an_error_that_names_no_target_is_judged_by_the_card() {
    let with_error =
        |name| loud(&format!("RuntimeError: HIP error: invalid device function\n{}", ticket(name)));
    assert_eq!(with_error("quiet-denied-in-prose"), ["error missing-kernels"]);
    assert_eq!(with_error("quiet-unlisted-but-runs"), ["error target-unsupported"]);
    assert_eq!(
        with_error("quiet-unlisted-but-shipped"),
        ["error missing-kernels", "warning target-unsupported"]
    );
}

#[test]
fn a_host_whose_run_failed_is_not_said_to_have_no_gpu() {
    let clinfo = corpus("mi300x-node/clinfo.txt");
    let text = format!(
        "{DENIED}{}Number of devices: 0\n",
        crate::cut_before(&clinfo, "Number of devices")
    );
    let checked = Workspace::new().pipe(text, &["check", "-"]).prints("kfd-permission");
    assert!(!checked.stdout.contains("no GPU"), "{}", checked.stdout);
}

#[test]
fn a_nightly_build_is_not_judged_by_a_releases_list() {
    let post = |release| {
        format!(
            "ROCm: {release}\nrocBLAS error: Cannot read ./TensileLibrary.dat: Illegal seek for GPU arch: gfx1103\n"
        )
    };
    assert_eq!(loud(&post("7.10.0")), ["error target-unsupported"]);
    assert_eq!(loud(&post("7.10.0a20251031")), ["error missing-kernels"]);
}

#[test]
fn a_question_about_an_old_card_blames_no_machine() {
    let question = "I have an R9 280X in a drawer. Would ROCm 6.2 be any use with it?\n";
    Workspace::new().pipe(question, &["check", "-"]).exits(0).prints("note target-unsupported");
    assert_eq!(loud(&format!("{question}{CALL_FAILED}")), ["error target-unsupported"]);
}

#[test]
fn one_fault_is_one_finding_however_many_lines_show_it() {
    let ldd = "libMIOpen.so.1 => not found\nlibrocblas.so.4 => not found\n";
    assert_eq!(loud(ldd), ["error missing-library"]);
    let post =
        "# clGetPlatformIDs(-1001) after an upgrade\n\n$ clinfo\nERROR: clGetPlatformIDs(-1001)\n";
    assert_eq!(loud(post), ["error no-opencl-platform"]);
}

#[test]
fn a_title_names_the_system_unless_the_output_shows_another() {
    let next = |post: &str| Workspace::new().pipe(post, &["check", "-"]).stdout;
    let post = "# The sort test fails on Windows\n\nHIP error: unspecified launch failure\n";
    assert!(next(post).contains("hipInfo") && !next(post).contains("dmesg"));
    let uname = "Linux desk 6.8.0-45-generic #45-Ubuntu SMP x86_64 GNU/Linux\n";
    assert!(next(&format!("{post}{uname}")).contains("dmesg"));
}
