//! Users' text stays text, in every format of every command.

use crate::support::{Workspace, corpus};

/// A fleet in which one device, one host and one tag have this name.
fn fleet_with(name: &str) -> Workspace {
    let workspace = Workspace::with_corpus();
    let dump = corpus("rx9070-override/rocminfo.txt").replace("AMD Radeon RX 9070 XT", name);
    workspace.pipe(&dump, &["ingest", "-", "--host", "odd"]).exits(0);
    workspace
        .pipe(dump, &["ingest", "-", "--host", name, "--tag", &format!("site={name}")])
        .exits(0);
    workspace
}

/// What every command prints in a format.
fn outputs(fleet: &Workspace, format: &str) -> String {
    let lists: [&[&str]; 10] = [
        &["query"],
        &["hosts"],
        &["show", "odd"],
        &["compare", "odd", "h200"],
        &["check"],
        &["summary"],
        &["summary", "--by", "model,tag.site"],
        &["outliers"],
        &["history"],
        &["sql", "select host, model from gpus"],
    ];
    let reports: [&[&str]; 3] =
        [&["report", "odd"], &["report", "gfx1201", "--no-redact"], &["report"]];
    let lists = lists.iter().filter(|_| !["jira", "html", "text"].contains(&format));
    let reports = reports.iter().filter(|_| !["table", "csv", "hostlist"].contains(&format));
    let print = |args: &&[&str]| {
        let ran = fleet.run(&[args, &["-f", format][..]].concat());
        assert!(matches!(ran.status, Some(0 | 1)), "{ran:?}");
        ran.stdout + &ran.stderr
    };
    lists.chain(reports).map(print).collect()
}

/// The text less each stretch from an opening line to the next line that equals it.
fn outside_blocks(text: &str, opens: impl Fn(&str) -> Option<&str>) -> Vec<&str> {
    let mut end = None;
    let is_outside = |line: &&str| {
        let was_outside = end.is_none();
        end = if was_outside {
            opens(line).map(str::to_owned)
        } else {
            end.take().filter(|end| end != line)
        };
        was_outside && end.is_none()
    };
    let lines = text.lines().filter(is_outside).collect();
    assert_eq!(end, None, "a block never ends");
    lines
}

#[test]
fn markdown_breaks_no_table_or_fence_and_pings_nobody() {
    let markdown = outputs(&fleet_with("<script>a|b @name #12 ```` [x](y)"), "md");
    let lines = outside_blocks(&markdown, |line| {
        line.strip_suffix("text").filter(|fence| fence.starts_with("```"))
    });
    let lines: Vec<_> = lines.into_iter().filter(|line| !line.starts_with("gpudb: ")).collect();
    assert!(lines.iter().any(|line| {
        line.contains(r"&lt;script&gt;a\|b @&#8203;name #&#8203;12 \`\`\`\` \[x\](y)")
    }));
    // Within a summary's HTML, Markdown's marks mean nothing.
    let is_raw = |line: &str| {
        let marks = if line.starts_with("<details>") {
            &["<script", "@name", "#12"][..]
        } else if let Some(comment) = line.strip_prefix("<!--") {
            // A comment is not shown, so it only has to stay closed until its end.
            return comment.strip_suffix("-->").is_none_or(|it| it.contains(['<', '>']));
        } else {
            &["<script", "a|b", "@name", "#12", "````", "[x]("]
        };
        marks.iter().any(|mark| line.contains(mark))
    };
    assert_eq!(lines.into_iter().filter(|line| is_raw(line)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn jira_runs_no_macro() {
    let jira = outputs(&fleet_with("{code}a|b [~name] {noformat} !x.png!"), "jira");
    let lines = outside_blocks(&jira, |line| (line == "{noformat}").then_some(line));
    assert!(
        lines.iter().any(|line| line.contains(r"\{code\}a\|b \[\~name\] \{noformat\} \!x.png\!"))
    );
    let markup = jira.lines().filter(|line| !line.starts_with("gpudb: ") && *line != "{noformat}");
    assert!(!markup.into_iter().any(|line| line.contains("{code}") || line.contains("{noformat}")));
}

#[test]
fn html_runs_and_loads_nothing() {
    let html = outputs(&fleet_with("x</script><img src=x onerror=alert(1)>"), "html");
    let html: String = html.lines().filter(|line| !line.starts_with("gpudb: ")).collect();
    assert!(html.contains("&lt;/script&gt;&lt;img") && !html.contains("<img"));
    assert!(html.contains(r"x\u003c/script>\u003cimg"), "the fleet page's data");
    assert!(!html.contains("<link") && !html.contains("url("));
}

#[test]
fn csv_holds_no_formula() {
    for name in ["=cmd()", "+cmd()", "@cmd()"] {
        let csv = outputs(&fleet_with(name), "csv");
        assert!(csv.contains(&format!("'{name}")));
        let mut cells = csv.split([',', '\n']).map(|cell| cell.trim_start_matches('"'));
        assert_eq!(cells.find(|cell| cell.starts_with(name)), None);
    }
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let fleet = fleet_with("a\u{1b}]0;b\u{7}c\u{9b}2J\u{202e}d");
    let is_control = |c: char| c.is_control() && !matches!(c, '\n' | '\t') || c == '\u{202e}';
    for format in ["table", "json", "csv", "md", "hostlist", "jira", "html", "text"] {
        assert!(!outputs(&fleet, format).contains(is_control), "{format}");
    }
}
