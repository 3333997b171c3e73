//! The views, and that `sql` only reads.

use serde_json::json;

use crate::fixtures::DATABASE;
use crate::support::{Workspace, corpus};

fn small_fleet() -> Workspace {
    let workspace = Workspace::new();
    workspace.write_fleet("fleet", 1..4);
    workspace.ingest(&["fleet"]);
    workspace
}

#[test]
fn nothing_but_a_select_gets_through() {
    let workspace = small_fleet();
    workspace.write("other.db", workspace.bytes(DATABASE));
    let before = workspace.bytes(DATABASE);
    for statement in [
        "DELETE FROM machine",
        "DELETE FROM machine RETURNING host",
        "WITH x AS (SELECT 1) INSERT INTO tag SELECT 1, 'a', 'b' FROM x",
        "UPDATE host SET name = name || 'x'",
        "DROP VIEW hosts",
        "CREATE TEMP TABLE t AS SELECT 1",
        "SELECT 1; DELETE FROM machine",
        "ATTACH 'new.db' AS new",
        "ATTACH 'other.db' AS other",
        "VACUUM",
        "VACUUM INTO 'copy.db'",
        "ANALYZE",
        "REINDEX",
        "COMMIT",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "PRAGMA user_version = 7",
        "SELECT * FROM pragma_optimize",
        "SELECT load_extension('absent')",
        "",
    ] {
        workspace.run(&["sql", statement]).exits(2).says("read-only");
    }
    assert!(workspace.bytes(DATABASE) == before);
    assert_eq!(workspace.shell("ls -A").stdout, "fleet\ngpudb.db\nother.db\n");
}

#[test]
fn a_mistake_gets_sqlites_own_message() {
    let workspace = small_fleet();
    workspace.run(&["sql", "SELECT hots FROM hosts"]).exits(2).says("no such column: hots");
    workspace.run(&["sql", "SELECT json('{')"]).exits(2).says("malformed JSON");
}

#[test]
fn each_format_prints_the_rows() {
    let workspace = small_fleet();
    let query = "SELECT host, gpu_count AS n, title, 'a,b' AS t FROM hosts ORDER BY 1 LIMIT 2;";
    let print = |format| workspace.output(&["sql", query, "--format", format]);
    let words = |format| print(format).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(print("csv"), "host,n,title,t\nn1,1,,\"a,b\"\nn2,1,,\"a,b\"\n");
    assert_eq!(print("hostlist"), "n[1-2]\n");
    assert_eq!(words("table"), "host n title t n1 1 a,b n2 1 a,b");
    assert!(words("md").ends_with("| n2 | 1 | | a,b |"), "{}", print("md"));
    let row = |host| json!({"host": host, "n": 1, "title": null, "t": "a,b"});
    assert_eq!(workspace.json(&["sql", query]), json!([row("n1"), row("n2")]));
    workspace
        .run(&["sql", "SELECT 1", "--format", "hostlist"])
        .exits(2)
        .says("column named `host`");
}

#[test]
fn json_loses_no_column_and_no_row_is_an_empty_array() {
    let workspace = small_fleet();
    let values = workspace.json(&["sql", "SELECT 1.5 AS a, x'00ff' AS a"]);
    assert_eq!(values, json!([{"a": 1.5, "a:2": "00ff"}]));
    assert_eq!(workspace.json(&["sql", "SELECT * FROM hosts WHERE 0"]), json!([]));
}

#[test]
fn the_manual_and_the_help_list_each_views_columns() {
    let workspace = small_fleet();
    let help =
        workspace.output(&["sql", "--help"]).split_whitespace().collect::<Vec<_>>().join(" ");
    let views = workspace.rows("SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY 1");
    assert_eq!(views, ["cards", "dumps", "extensions", "gpus", "hosts", "incidents", "properties"]);
    for view in views {
        let columns = workspace.rows(&format!("SELECT name FROM pragma_table_info('{view}')"));
        let mut manual = include_str!("../../docs/database.md").lines();
        let row = manual.find(|line| line.starts_with(&format!("| `{view}` |"))).unwrap();
        assert!(row.ends_with(&format!("| `{}` |", columns.join("`, `"))), "{row}");
        assert!(help.contains(&format!("{view} {}", columns.join(", "))), "{view}");
    }
}

#[test]
fn each_column_of_each_view_holds_its_value() {
    let workspace = Workspace::new();
    workspace.write("lab/rocminfo.txt", corpus("ryzen-5700g/rocminfo.txt"));
    workspace.write("desk/clinfo.txt", corpus("radeon-hd6770/clinfo.txt"));
    workspace.ingest(&["lab", "desk", "--at", "2026-03-01", "--tag", "site=lab2"]);
    let only = |query: &str| {
        let rows = workspace.json(&["sql", &format!("SELECT * FROM {query}")]);
        assert_eq!(rows.as_array().unwrap().len(), 1, "{query}");
        rows[0].clone()
    };
    let title = workspace.json(&["hosts"])[1]["title"].clone();
    assert!(title.as_str().unwrap().contains("5700G"), "{title}");
    let at = "2026-03-01T00:00:00Z";
    assert_eq!(
        only("hosts WHERE host = 'lab'"),
        json!({
            "host": "lab", "title": title, "status": "complete", "gpu_count": 1, "last_seen": at,
        })
    );
    assert_eq!(
        only("gpus WHERE host = 'lab'"),
        json!({
            "host": "lab", "device": 2, "kind": "gpu", "vendor": "amd",
            "model": "AMD Radeon Graphics (Cezanne)", "isa": "gfx90c", "native_isa": "gfx90c",
            "compute_units": 8, "memory_bytes": 4_u64 << 30, "pci_address": "04:00.0",
            "uuid": null, "seen_by": r#"["rocminfo"]"#, "stale": 0,
        })
    );
    assert_eq!(
        only("dumps WHERE host = 'lab'"),
        json!({
            "host": "lab", "at": at, "source": "lab/rocminfo.txt", "title": title,
            "tool": "rocminfo", "dialect": "rocminfo", "status": "complete",
            "runtime_version": "1.13", "device_count": 2, "gpu_count": 1,
        })
    );
    assert_eq!(
        only("properties WHERE host = 'lab' AND kind = 'cpu' AND field = 'cache.l1_bytes'"),
        json!({
            "host": "lab", "device": 1, "kind": "cpu", "field": "cache.l1_bytes", "value": 32768,
        })
    );
    assert_eq!(
        only("properties WHERE host = 'lab' AND field = 'tag.site'"),
        json!({"host": "lab", "device": null, "kind": null, "field": "tag.site", "value": "lab2"})
    );
    assert_eq!(
        workspace.rows("SELECT host, model, count(extension) FROM extensions WHERE kind = 'gpu'"),
        ["desk AMD Radeon HD 6700 Series 14"]
    );
}

#[test]
fn the_views_agree_with_the_commands_on_the_corpus() {
    let workspace = Workspace::with_corpus();
    let csv = |args: &[&str]| {
        let text = workspace.output(&[args, &["--format", "csv"]].concat());
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let columns =
        "host,kind,vendor,model,isa,native_isa,compute_units,memory_bytes,pci_address,uuid";
    let devices = csv(&["sql", &format!("SELECT {columns} FROM gpus")]);
    assert!(devices.len() > 40);
    assert_eq!(devices, csv(&["query", "--columns", columns]));
}

#[test]
fn a_result_too_large_for_a_table_is_refused_and_comes_as_csv() {
    let workspace = small_fleet();
    let rows = |count: &str, cell: &str| {
        format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})
             SELECT {cell} AS cell FROM n"
        )
    };
    let (endless, wide) = (rows("-1", "i"), rows("40", "printf('%.1000000c', 'x')"));
    for (query, format) in [(&endless, "table"), (&wide, "table"), (&wide, "md")] {
        let run = workspace.run(&["sql", query, "--format", format]);
        assert_eq!(run.stdout, "");
        run.exits(2).says("too large for a table").says("--format csv");
    }
    assert_eq!(workspace.output(&["sql", &wide, "--format", "csv"]).lines().count(), 41);
    assert_eq!(workspace.output(&["sql", &rows("50000", "i")]).lines().count(), 50_001);
}
