//! What the commands answer, from the real binary.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod brief;
mod check;
mod chips;
mod cluster;
mod companions;
mod compare;
mod driver_lines;
mod escaping;
mod gate;
mod history;
mod incidents;
mod large_fleet;
mod machines;
mod mail;
mod monitoring;
mod outcomes;
mod outliers;
mod query;
mod redacted_lines;
mod redaction;
mod repairs;
mod report;
mod report_history;
mod rules;
mod selection;
mod simulation;
mod site;
mod summary;
mod threads;
mod tickets;
mod usage;
mod verdict;

use support::nodes::Node;
use support::{Workspace, project};

/// The path of a host in the corpus.
fn host(name: &str) -> String {
    project(&format!("corpus/{name}"))
}

/// Stores nodes as `n01`, `n02` and so on.
fn ingest_nodes(workspace: &Workspace, day: &str, nodes: impl IntoIterator<Item = Node>) {
    for (number, node) in (1..).zip(nodes) {
        workspace.write(format!("{day}/n{number:02}.txt"), node.to_string());
    }
    workspace.advance_clock(day);
    workspace.run(&["ingest", day]).exits(0);
}

/// Stores a night of March 2026, on which each of so many MI300X nodes is as `edit` leaves it.
fn sweep(workspace: &Workspace, day: u32, hosts: usize, edit: impl Fn(usize, &mut Node)) {
    let nodes = (1..=hosts).map(|number| mi300x(number).with(|node| edit(number, node)));
    ingest_nodes(workspace, &format!("2026-03-{day:02}"), nodes);
}

/// `n01 error gpu-count-short` for each finding of `check`.
fn findings(workspace: &Workspace, args: &[&str]) -> Vec<String> {
    let all = workspace.json(&[&["check"], args].concat());
    let line = |it: &serde_json::Value| format!("{} {} {}", it["host"], it["severity"], it["id"]);
    all.as_array().unwrap().iter().map(|finding| line(finding).replace('"', "")).collect()
}

fn fleet_of(nodes: impl IntoIterator<Item = Node>) -> Workspace {
    let workspace = Workspace::new();
    ingest_nodes(&workspace, "2026-03-01", nodes);
    workspace
}

fn mi300x(serial: usize) -> Node {
    Node::new(Node::MI300X, serial)
}

/// Stores a text as a host's dump of some day.
fn ingest_text(workspace: &Workspace, host: &str, day: &str, text: impl ToString) {
    workspace.advance_clock(day);
    workspace.pipe(text.to_string(), &["ingest", "-", "--host", host, "--at", day]).exits(0);
}

/// The text up to the first line that holds `mark`.
fn cut_before<'a>(text: &'a str, mark: &str) -> &'a str {
    &text[..=text[..text.find(mark).unwrap()].rfind('\n').unwrap()]
}

/// Some members of an object, for one assertion.
fn pick(object: &serde_json::Value, keys: &[&str]) -> serde_json::Value {
    keys.iter().map(|key| object.get(key).unwrap_or_else(|| panic!("no {key}")).clone()).collect()
}

/// clinfo's output for a platform with one device, which has no double precision.
fn one_device(platform: &str, name: &str, kind: &str) -> String {
    format!(
        "Number of platforms   1\n  Platform Name   {platform}\n\n  Platform Name   {platform}\n\
         Number of devices   1\n  Device Name   {name}\n  Device Type   {kind}\n  \
         Max compute units   8\n  Device Extensions   cl_khr_gl_event\n"
    )
}
