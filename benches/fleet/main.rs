//! Times gpudb beside `tar`, `gzip`, `rg` and `cat` on made fleets, and prints the table of
//! docs/performance.md. It also needs GNU `time`.
//!
//! `cargo bench` runs every part; `cargo bench -- ingest flood` runs only those named. With
//! `--small` it takes a hundredth of the hosts, which shows that it works and measures little.

mod made;
mod measure;
#[path = "../../tests/support/nodes.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod nodes;

use std::fs;

use made::{Fleet, NIGHT_OF_FAULTS};
use measure::{Figure, GPUDB, MB, Scratch, race, row};

const GZIP: &str = "tar cf - fleet | gzip > /dev/null";
const QUESTIONS: [&str; 3] = ["check", "check --new", "incidents"];

/// How large the inputs are, and how often each kind of work is run. The median run counts.
#[derive(Clone, Copy)]
struct Plan {
    hosts: usize,
    /// The fleet that has a flooded log, or a year of sweeps.
    few_hosts: usize,
    nights: usize,
    flood_lines: usize,
    ingest_runs: usize,
    answer_runs: usize,
}

const FULL: Plan = Plan {
    hosts: 10_000,
    few_hosts: 200,
    nights: 365,
    flood_lines: 830_000,
    ingest_runs: 5,
    answer_runs: 15,
};

const SMALL: Plan = Plan {
    hosts: 100,
    few_hosts: 100,
    nights: 30,
    flood_lines: 8_300,
    ingest_runs: 1,
    answer_runs: 1,
};

type Part = fn(Plan);

const PARTS: [(&str, Part); 6] = [
    ("ingest", ingest),
    ("stream", stream),
    ("answers", answers),
    ("year", year),
    ("flood", flood),
    ("tickets", tickets),
];

fn main() {
    let (flags, named): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|arg| arg.starts_with('-'));
    let plan = if flags.iter().any(|flag| flag == "--small") { SMALL } else { FULL };
    println!("| Work | Measured | Baseline | Ratio | Target | |\n|---|--:|--:|--:|--:|---|");
    for (name, part) in PARTS {
        if named.is_empty() || named.iter().any(|wanted| wanted == name) {
            part(plan);
        }
    }
}

fn rocminfo_alone(hosts: usize) -> Fleet {
    Fleet { is_swept_in_full: false, ..Fleet::new(hosts, NIGHT_OF_FAULTS) }
}

/// A folder that holds the fleet's files in `fleet/`, and their size.
fn written(fleet: Fleet) -> (Scratch, Figure) {
    let scratch = Scratch::new(fleet.date());
    let bytes = fleet.write_folder(&scratch.path("fleet"));
    scratch.sync();
    (scratch, Figure::Bytes(bytes as f64))
}

/// Ingests each night up to the fleet's own, whose files stay in `fleet/`.
fn swept(fleet: Fleet) -> Scratch {
    let scratch = Scratch::new(fleet.date());
    for night in 0..=fleet.night {
        let sweep = Fleet { night, ..fleet };
        sweep.write_folder(&scratch.path("fleet"));
        scratch.time(GPUDB, &format!("ingest fleet --at {}", sweep.date()));
    }
    scratch.sync();
    scratch
}

/// A quick answer is worth nothing unless it is right.
fn assert_finds_planted_faults(scratch: &Scratch, fleet: Fleet) {
    let output = scratch.output(GPUDB, "outliers --format json");
    let outliers: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let mut found = Vec::from_iter(outliers.iter().map(|line| line["host"].as_str().unwrap()));
    found.dedup();
    assert_eq!(found, Vec::from_iter(fleet.faulty().map(Fleet::name)));
}

fn ingest(plan: Plan) {
    let fleets = [
        ("`ingest` of rocminfo", rocminfo_alone(plan.hosts), Some(0.6)),
        ("`ingest` of a full sweep", Fleet::new(plan.hosts, NIGHT_OF_FAULTS), None),
    ];
    for (work, fleet, target) in fleets {
        let (scratch, text) = written(fleet);
        let ingest = || scratch.time("sh", &scratch.ingest_anew("fleet"));
        let [gzip, ingest] = race(plan.ingest_runs, [&|| scratch.time("sh", GZIP), &ingest]);
        assert_finds_planted_faults(&scratch, fleet);
        row(&format!("{work} / `tar` and `gzip`"), ingest, gzip, target);
        if fleet.is_swept_in_full {
            row("Its database / its text", scratch.database_size(), text, None);
        }
    }
}

fn stream(plan: Plan) {
    let fleet = rocminfo_alone(plan.hosts);
    let (scratch, _) = written(fleet);
    fleet.write_stream(&scratch.path("pdsh.txt"));
    scratch.sync();
    let ingest = || scratch.time("sh", &scratch.ingest_anew("pdsh.txt"));
    let [gzip, ingest] = race(plan.ingest_runs, [&|| scratch.time("sh", GZIP), &ingest]);
    assert_finds_planted_faults(&scratch, fleet);
    row("`ingest` of rocminfo as one pdsh file / `tar` and `gzip`", ingest, gzip, None);
    let peak = scratch.peak_memory(&scratch.ingest_anew("pdsh.txt"));
    row("Its peak memory / 300 MB", peak, Figure::Bytes(300.0 * MB), Some(1.0));
}

/// The hosts have a past: the nights before the faults, and the night of them.
fn answers(plan: Plan) {
    let fleet = Fleet::new(plan.hosts, NIGHT_OF_FAULTS);
    let scratch = swept(fleet);
    assert_finds_planted_faults(&scratch, fleet);
    let others = [("summary", 2.0), ("query --isa gfx90a -f hostlist", 0.5)];
    for (question, target) in QUESTIONS.map(|it| (it, 2.0)).into_iter().chain(others) {
        let rg = || scratch.time("rg", "-l gfx90a fleet");
        let [gpudb, rg] = race(plan.answer_runs, [&|| scratch.time(GPUDB, question), &rg]);
        row(&format!("`{question}` / `rg -l`"), gpudb, rg, Some(target));
    }
}

fn year(plan: Plan) {
    let nights = [plan.nights, plan.nights / 10];
    let [many, few] =
        nights.map(|it| swept(Fleet { flaps: true, ..Fleet::new(plan.few_hosts, it - 1) }));
    for question in QUESTIONS {
        let timers = [&many, &few].map(|scratch| || scratch.time(GPUDB, question));
        let [many, few] = race(plan.answer_runs, [&timers[0], &timers[1]]);
        let work = format!("`{question}` after {} nights / {}", nights[0], nights[1]);
        row(&work, many, few, Some(1.5));
    }
}

fn flood(plan: Plan) {
    let fleet = Fleet::new(plan.few_hosts, NIGHT_OF_FAULTS);
    let [(flooded, _), (quiet, _)] = [fleet; 2].map(written);
    let log = format!("fleet/{}.dmesg.txt", Fleet::name(0));
    fs::write(flooded.path(&log), made::flood(plan.flood_lines)).unwrap();
    let host = format!("fleet/{}.*", Fleet::name(0));
    let ingest = || flooded.cpu_time(&flooded.ingest_anew(&host));
    let gzip = || flooded.cpu_time(&format!("gzip -c {log}"));
    let [ingest, gzip] = race(plan.ingest_runs, [&ingest, &gzip]);
    row("`ingest` of a 100 MB log of one error / `gzip`, in CPU time", ingest, gzip, Some(6.0));

    let timers = [&flooded, &quiet].map(|scratch| {
        scratch.time("sh", &scratch.ingest_anew("fleet"));
        || scratch.time(GPUDB, "check")
    });
    let printed = flooded.output(GPUDB, "check").stdout;
    assert!(String::from_utf8_lossy(&printed).contains("gpu-hardware-error"));
    let [with, without] = race(plan.answer_runs, [&timers[0], &timers[1]]);
    row("`check` of a fleet with that log / without", with, without, Some(1.2));
}

fn tickets(plan: Plan) {
    let (scratch, _) = written(rocminfo_alone(100));
    let scratch = &scratch;
    let timers = [500, 125].map(|dumps| {
        fs::write(scratch.path(&format!("{dumps}.md")), made::thread(dumps)).unwrap();
        move || scratch.time(GPUDB, &format!("check {dumps}.md"))
    });
    let [long, short] = race(plan.answer_runs, [&timers[0], &timers[1]]);
    row("`check` of a thread with 500 dumps / 125", long, short, Some(5.0));

    let file = format!("fleet/{}.rocminfo.txt", Fleet::name(0));
    let check = || scratch.time(GPUDB, &format!("check {file}"));
    let [check, cat] = race(plan.answer_runs * 20, [&check, &|| scratch.time("cat", &file)]);
    row("`check` of one dump / `cat`", check, cat, Some(5.0));
}
