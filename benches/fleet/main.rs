//! Times gpudb beside `tar`, `gzip`, `zstd`, `rg` and `cat` on made fleets, and prints the table of
//! docs/performance.md. It also needs GNU `time`.
//!
//! `cargo bench` runs every part; `cargo bench -- ingest stream` runs only those named. With
//! `--small` it takes a hundredth of the hosts, which shows that it works and measures little.

mod made;
mod measure;
#[path = "../../tests/support/nodes.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod nodes;

use std::cell::Cell;
use std::fs::{self, File};

use made::{Fleet, NIGHT_OF_FAULTS};
use measure::{Figure, GPUDB, MB, Scratch, race, row, weighed};
use rustix::fs::{Advice, fadvise};

const GZIP: &str = "tar cf - fleet | gzip > /dev/null";
const ZSTD: &str = "tar cf - fleet | zstd -3 > /dev/null";
const MEMORY: Figure = Figure::Bytes(200.0 * MB);

/// How large the fleets are, and how often each kind of work is run. The median run counts.
#[derive(Clone, Copy)]
struct Plan {
    hosts: usize,
    backlog_hosts: usize,
    few_nights: usize,
    many_nights: usize,
    backlog_runs: usize,
    ingest_runs: usize,
    answer_runs: usize,
    one_file_runs: usize,
}

const FULL: Plan = Plan {
    hosts: 10_000,
    backlog_hosts: 200,
    few_nights: 36,
    many_nights: 365,
    backlog_runs: 3,
    ingest_runs: 5,
    answer_runs: 15,
    one_file_runs: 301,
};

const SMALL: Plan = Plan {
    hosts: 100,
    backlog_hosts: 10,
    few_nights: 3,
    many_nights: 12,
    backlog_runs: 1,
    ingest_runs: 1,
    answer_runs: 1,
    one_file_runs: 1,
};

type Part = fn(Plan);

const PARTS: [(&str, Part); 7] = [
    ("ingest", ingest),
    ("stream", stream),
    ("both", both_tools),
    ("answers", answers),
    ("report", report),
    ("year", year),
    ("scale", scale),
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

fn faulty_fleet(hosts: usize) -> Fleet {
    Fleet::new(hosts, NIGHT_OF_FAULTS)
}

/// A folder that holds the fleet's files in `fleet/`, and their size.
fn written(fleet: Fleet) -> (Scratch, Figure) {
    let scratch = Scratch::new();
    let bytes = fleet.write_folder(&scratch.path("fleet"));
    scratch.sync();
    (scratch, Figure::Bytes(bytes as f64))
}

/// A quick answer is worth nothing unless it is right.
fn assert_finds_planted_faults(scratch: &Scratch, fleet: Fleet) {
    let output = scratch.output(GPUDB, "outliers --format json");
    let outliers: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let found = outliers.iter().map(|line| format!("{} {}", line["host"], line["field"]));
    let planted = fleet.faulty().zip(nodes::FAULTS);
    let planted = planted.map(|(index, (field, _))| format!("{:?} {field:?}", Fleet::name(index)));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(planted));
}

fn ingest(plan: Plan) {
    let fleet = faulty_fleet(plan.hosts);
    let (scratch, text) = written(fleet);
    let (gzip, zstd) = (|| scratch.time("sh", GZIP), || scratch.time("sh", ZSTD));
    let [gzip, zstd, ingest] =
        race(plan.ingest_runs, [&gzip, &zstd, &|| scratch.ingest_anew("fleet")]);
    assert_finds_planted_faults(&scratch, fleet);
    row("`ingest` / tar and gzip", ingest, gzip, Some(0.6));
    row("`ingest` / tar and zstd -3", ingest, zstd, None);
    row("its peak memory / 200 MB", scratch.peak_memory(), MEMORY, Some(1.0));
    row("the database / the text", scratch.database_size(), text, Some(0.08));

    let [again] = race(plan.ingest_runs, [&|| scratch.time(GPUDB, "ingest fleet")]);
    row("`ingest` of the same files again / tar and gzip", again, gzip, Some(0.5));
}

fn stream(plan: Plan) {
    let fleet = faulty_fleet(plan.hosts);
    let (scratch, _) = written(fleet);
    let bytes = fleet.write_stream(&scratch.path("stream")) as f64;
    scratch.sync();
    let [gzip, ingest] =
        race(plan.ingest_runs, [&|| scratch.time("sh", GZIP), &|| scratch.ingest_anew("-")]);
    assert_finds_planted_faults(&scratch, fleet);
    row("`ingest` of a pdsh stream / tar and gzip", ingest, gzip, Some(1.0));
    let allowance = Figure::Bytes(bytes + 200.0 * MB);
    row("its peak memory / the stream and 200 MB", scratch.peak_memory(), allowance, Some(1.0));
}

fn both_tools(plan: Plan) {
    let fleet = Fleet { has_clinfo: true, ..faulty_fleet(plan.hosts) };
    let (scratch, _) = written(fleet);
    let [gzip, ingest] =
        race(plan.ingest_runs, [&|| scratch.time("sh", GZIP), &|| scratch.ingest_anew("fleet")]);
    assert_finds_planted_faults(&scratch, fleet);
    row("`ingest` with clinfo too / tar and gzip", ingest, gzip, Some(0.6));
}

/// The hosts have a past: the nights before the faults, and the night of them.
fn answers(plan: Plan) {
    let (scratch, fleet) = (Scratch::new(), faulty_fleet(plan.hosts));
    for night in 0..=fleet.night {
        let sweep = Fleet { night, ..fleet };
        sweep.write_folder(&scratch.path("fleet"));
        scratch.time(GPUDB, &format!("ingest fleet --at {}", sweep.date()));
    }
    scratch.sync();
    assert_finds_planted_faults(&scratch, fleet);

    let (one, other) = (Fleet::name(0), Fleet::name(plan.hosts - 1));
    let questions = [
        ("query --isa gfx90a", "--format hostlist".to_owned(), 0.5),
        ("show", one.clone(), 0.5),
        ("compare", format!("{one} {other}"), 0.5),
        ("summary", String::new(), 2.0),
        ("outliers", String::new(), 2.0),
        ("check", String::new(), 2.0),
        ("history", String::new(), 5.0),
        ("history --uuid", fleet.some_uuid(), 5.0),
    ];
    for (command, args, target) in questions {
        let gpudb = || scratch.time(GPUDB, &format!("{command} {args}"));
        let [gpudb, rg] =
            race(plan.answer_runs, [&gpudb, &|| scratch.time("rg", "-l gfx90a fleet")]);
        row(&format!("`{command}` / rg"), gpudb, rg, Some(target));
    }

    let file = format!("fleet/{one}.rocminfo.txt");
    let check = || scratch.time(GPUDB, &format!("--db none check {file}"));
    let [check, cat] = race(plan.one_file_runs, [&check, &|| scratch.time("cat", &file)]);
    row("`check` of one file / cat", check, cat, Some(5.0));

    let table = scratch.output("sh", &weighed("sql 'select * from properties' > /dev/null"));
    let advises_csv = String::from_utf8_lossy(&table.stderr).contains("--format csv");
    assert!(table.status.success() || advises_csv, "{table:?}");
    row(
        "peak memory of `sql` for every property / 200 MB",
        scratch.peak_memory(),
        MEMORY,
        Some(1.0),
    );
}

/// Machines that are alike share their memory, so this takes a fleet in which none are.
fn report(plan: Plan) {
    let (scratch, _) = written(Fleet { is_unlike: true, ..faulty_fleet(plan.hosts) });
    scratch.ingest_anew("fleet");
    scratch.time("sh", &weighed("report --format md > /dev/null"));
    let work = "peak memory of a Markdown `report` on unlike hosts / 200 MB";
    row(work, scratch.peak_memory(), MEMORY, Some(1.0));
}

/// A folder for each night under `nights/`.
struct Backlog {
    scratch: Scratch,
    /// The sweep that is due next.
    next: Cell<Fleet>,
}

impl Backlog {
    fn new(hosts: usize, nights: usize) -> Self {
        let first = Fleet::new(hosts, 0);
        let backlog = Self { scratch: Scratch::new(), next: Cell::new(first) };
        (0..nights).for_each(|_| drop(backlog.sweep()));
        backlog.scratch.sync();
        backlog
    }

    /// Writes one more night, and returns its folder.
    fn sweep(&self) -> String {
        let fleet = self.next.get();
        self.next.set(Fleet { night: fleet.night + 1, ..fleet });
        let folder = format!("nights/{}", fleet.date());
        fleet.write_folder(&self.scratch.path(&folder));
        folder
    }
}

/// The same changes in both, and ten times the sightings in one.
fn year(plan: Plan) {
    let Plan { few_nights, many_nights, .. } = plan;
    let [many, few] = [many_nights, few_nights].map(|it| Backlog::new(plan.backlog_hosts, it));
    let compare = |work: &str, runs, target, timer: &dyn Fn(&Backlog) -> f64| {
        let [many, few] = race(runs, [&|| timer(&many), &|| timer(&few)]);
        row(&format!("{work} {many_nights} nights / {few_nights}"), many, few, Some(target));
    };
    compare("each night of a backlog of", plan.backlog_runs, 1.3, &|backlog| {
        backlog.scratch.ingest_anew("nights") / backlog.next.get().night as f64
    });
    let uuid = few.next.get().some_uuid();
    for (command, args) in [("history", ""), ("history --uuid", &uuid), ("check", "")] {
        compare(&format!("`{command}` after"), plan.answer_runs, 1.5, &|backlog| {
            backlog.scratch.time(GPUDB, &format!("{command} {args}"))
        });
    }
    compare("one more night after", plan.ingest_runs, 1.5, &|backlog| {
        let folder = backlog.sweep();
        backlog.scratch.sync();
        backlog.scratch.time(GPUDB, &format!("ingest {folder}"))
    });
}

/// A large fleet may not fit in the page cache, so both sizes are read from the disk.
fn scale(plan: Plan) {
    let (many, few) = (plan.hosts * 10, plan.hosts);
    let [(large, _), (usual, _)] = [many, few].map(|hosts| written(faulty_fleet(hosts)));
    let each = |scratch: &Scratch, hosts: usize| {
        for entry in fs::read_dir(scratch.path("fleet")).unwrap() {
            let file = File::open(entry.unwrap().path()).unwrap();
            fadvise(file, 0, None, Advice::DontNeed).unwrap();
        }
        scratch.ingest_anew("fleet") / hosts as f64
    };
    // One run of each, since the large fleet alone takes most of a minute.
    let [measured, baseline] = race(1, [&|| each(&large, many), &|| each(&usual, few)]);
    row(&format!("`ingest` from disk, a host of {many} / of {few}"), measured, baseline, Some(1.5));
    row("its peak memory / 200 MB", large.peak_memory(), MEMORY, Some(1.0));
}
