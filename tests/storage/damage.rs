//! Files that are not whole, current gpudb databases.

use crate::fixtures::{DATABASE, rocminfo};
use crate::support::Workspace;

const PAGE: usize = 16384;
const COMMANDS: [&[&str]; 6] = [
    &["ingest", "more"],
    &["query"],
    &["sql", "SELECT * FROM hosts"],
    &["reparse"],
    &["forget", "n0", "--yes"],
    &["export", "out"],
];

fn stocked() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 0..3);
    workspace.write_fleet("more", 3..4);
    workspace.ingest(&["fleet"]);
    workspace
}

#[track_caller]
fn assert_refused_untouched(workspace: &Workspace, message: &str) {
    let (bytes, listing) = (workspace.bytes(DATABASE), workspace.shell("ls -A").stdout);
    for args in COMMANDS {
        workspace.run(args).exits(2).says("gpudb.db: ").says(message);
        assert!(workspace.bytes(DATABASE) == bytes, "{args:?} changed the file");
    }
    assert_eq!(workspace.shell("ls -A").stdout, listing);
}

#[test]
fn a_truncated_database_is_refused() {
    let workspace = stocked();
    let whole = workspace.bytes(DATABASE);
    for length in [50, 100, PAGE, whole.len() / 2, whole.len() - PAGE, whole.len() - 1] {
        workspace.write(DATABASE, &whole[..length]);
        assert_refused_untouched(&workspace, "corrupt or truncated");
    }
}

#[test]
fn a_corrupt_database_is_refused() {
    let workspace = stocked();
    let whole = workspace.bytes(DATABASE);
    for start in [100, PAGE] {
        let mut bytes = whole.clone();
        bytes[start..].fill(0xa5);
        workspace.write(DATABASE, bytes);
        assert_refused_untouched(&workspace, "corrupt");
    }
}

#[test]
fn any_one_ruined_page_stops_a_rewrite_and_panics_no_reader() {
    let workspace = stocked();
    let whole = workspace.bytes(DATABASE);
    for page in 1..whole.len() / PAGE {
        let mut bytes = whole.clone();
        bytes[page * PAGE..][..PAGE].fill(0xa5);
        workspace.write(DATABASE, &bytes);
        workspace.run(&["reparse"]).exits(2).says("corrupt");
        workspace.run(&["forget", "n0", "--yes"]).exits(2).says("corrupt");
        let ran = workspace.run(&["report", "n1"]);
        assert!(ran.status == Some(0) || ran.stderr.contains("corrupt"), "{ran:#?}");
        assert!(workspace.bytes(DATABASE) == bytes, "page {page}: the file changed");
    }
}

#[test]
fn rows_that_gpudb_cannot_have_written_are_called_corrupt() {
    let workspace = stocked();
    let whole = workspace.bytes(DATABASE);
    for harm in [
        "UPDATE original SET text = x'00'",
        "UPDATE machine SET own = '{'",
        "UPDATE machine SET own = '[]'",
        "UPDATE machine SET last_seen = 9e18",
        "DELETE FROM part",
    ] {
        workspace.write(DATABASE, &whole);
        workspace.connect().execute_batch(harm).unwrap();
        workspace.run(&["report", "n1"]).exits(2).says(": the database is corrupt");
    }
}

#[test]
fn a_file_of_another_kind_is_refused() {
    let workspace = stocked();
    for bytes in ["x", &rocminfo(0)] {
        workspace.write(DATABASE, bytes);
        assert_refused_untouched(&workspace, "not a gpudb database");
    }
    workspace.run(&["ingest", "more", "--db", "fleet"]).exits(2).says("not a gpudb database");
}

#[test]
fn another_programs_database_is_refused_with_its_log_unplayed() {
    let (workspace, other) = (stocked(), Workspace::new());
    let connection = other.connect();
    connection.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE host (name)").unwrap();
    for name in [DATABASE, "gpudb.db-wal"] {
        workspace.write(name, other.bytes(name));
    }
    assert_refused_untouched(&workspace, "not a gpudb database");
}

#[test]
fn a_newer_database_is_refused() {
    let workspace = stocked();
    workspace.connect().execute_batch("PRAGMA user_version = 999").unwrap();
    assert_refused_untouched(&workspace, "newer gpudb");
}

#[test]
fn only_an_ingest_that_finds_a_dump_creates_the_database() {
    let workspace = Workspace::new();
    workspace.write("more/notes.txt", "no dump\n");
    for args in &COMMANDS[1..] {
        workspace.run(args).exits(2).says("gpudb ingest");
    }
    workspace.run(COMMANDS[0]).exits(2).says("no dump found");
    assert_eq!(workspace.shell("ls -A").stdout, "more\n");
}

#[test]
fn another_revisions_records_are_rebuilt_and_never_called_corrupt() {
    for first in [&["ingest", "fleet/n0.txt"][..], &["reparse"], &["show", "n2"]] {
        let workspace = stocked();
        let current = workspace.contents();
        let outdate = "UPDATE derivation SET revision = 99;
            UPDATE machine SET title = 'old title', own = 'of another shape'";
        workspace.connect().execute_batch(outdate).unwrap();
        workspace.output(first);
        assert_eq!(workspace.run(&["hosts"]).stderr, "");
        assert_eq!(workspace.contents(), current);
    }
}

#[test]
fn one_flipped_bit_costs_one_host_until_its_file_is_ingested_again() {
    let workspace = stocked();
    let current = workspace.contents();
    let connection = workspace.connect();
    let of_n1 = "(SELECT original FROM sighting JOIN host ON id = host WHERE name = 'n1')";
    let select = format!("SELECT text FROM original WHERE id = {of_n1}");
    let mut packed: Vec<u8> = connection.query_row(&select, [], |row| row.get(0)).unwrap();
    let middle = packed.len() / 2;
    packed[middle] ^= 1;
    let update = format!("UPDATE original SET text = ? WHERE id = {of_n1}");
    connection.execute(&update, [packed]).unwrap();

    workspace.run(&["export", "out"]).exits(2).says("n1: the database is corrupt");
    workspace.run(&["--db", "saved.db", "ingest", "out"]).exits(0).prints("of 2 hosts");
    workspace.run(&["reparse"]).exits(2).says("ingest fleet/n1.txt again");
    assert_eq!(workspace.rows("SELECT host FROM gpus ORDER BY 1"), ["n0", "n2"]);
    workspace.run(&["check", "n1"]).exits(2).says("ingest fleet/n1.txt again");

    workspace.ingest(&["fleet/n1.txt"]);
    assert_eq!(workspace.contents(), current);
    workspace.run(&["reparse"]).exits(0);
}

#[test]
fn reparse_gives_the_corpus_the_records_that_ingest_gave() {
    let workspace = Workspace::with_corpus();
    let fields = || workspace.rows("SELECT * FROM properties ORDER BY host, device, field");
    let before = (workspace.contents(), fields());
    workspace
        .run(&["reparse"])
        .exits(0)
        .prints(&format!("Rebuilt {} hosts", workspace.hosts().len()));
    assert_eq!((workspace.contents(), fields()), before);
}
