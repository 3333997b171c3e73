//! What a database says does not depend on the order in which it was told.

use proptest::prelude::*;

use crate::fixtures::{CLINFO, labelled, rocminfo, with_runtime};
use crate::support::{Workspace, corpus};

const DOWN: &str = "ssh: connect to host n0 port 22: No route to host\n";

fn texts() -> [String; 6] {
    let log = "[ 81.53] amdgpu 0000:03:00.0: amdgpu: device lost from bus!\n";
    let denied = corpus("denied/rocminfo.txt");
    [rocminfo(0), with_runtime("1.15"), rocminfo(1) + log, CLINFO.into(), denied, DOWN.into()]
}

fn answers(workspace: &Workspace) -> [serde_json::Value; 3] {
    ["show n0", "history", "check"].map(|args| workspace.json(&Vec::from_iter(args.split(' '))))
}

#[test]
fn a_sweep_that_is_written_over_within_a_day_ends_as_it_was_last() {
    let workspace = Workspace::new();
    for (hour, text) in [DOWN, &rocminfo(0), DOWN].into_iter().enumerate() {
        let sweep = labelled("n0: ", text) + &labelled("n1: ", &rocminfo(1));
        workspace.write_at("2026-03-01/pdsh.txt", sweep, &format!("2026-03-01T0{hour}:00:00Z"));
        workspace.ingest(&["2026-03-01"]);
    }
    assert_eq!(workspace.rows("SELECT status FROM hosts ORDER BY host"), ["failed", "complete"]);
    workspace.run(&["check", "n0", "--expect", "gpu_count=1"]).exits(1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, max_shrink_iters: 16, ..ProptestConfig::default() })]

    /// Each file is a day, an hour at which it was modified, and a text. Many share a day.
    #[test]
    fn files_in_any_order_give_what_one_ingest_and_a_reparse_give(
        files in prop::collection::vec((1..4, 0..2, 0..texts().len()), 2..7),
    ) {
        let (one_by_one, at_once) = (Workspace::new(), Workspace::new());
        for (number, (day, hour, text)) in files.into_iter().enumerate() {
            let name = format!("sweeps/2026-03-0{day}/{hour}-{text}/n0.txt");
            for workspace in [&one_by_one, &at_once] {
                workspace.write_at(&name, &texts()[text], &format!("2026-03-05T0{hour}:00:00Z"));
            }
            let ran = one_by_one.run(&["ingest", &name, "--host", "n0"]);
            prop_assert_eq!(ran.status, Some(0), "file {}: {:?}", number, ran);
        }
        at_once.ingest(&["sweeps", "--host", "n0"]);
        let expected = answers(&at_once);
        prop_assert_eq!(&answers(&one_by_one), &expected);
        one_by_one.output(&["reparse"]);
        prop_assert_eq!(&answers(&one_by_one), &expected);
    }
}
