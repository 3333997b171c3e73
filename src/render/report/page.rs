//! The fleet page: charts, a grid of hosts, outliers, findings, and a table of devices.

use rustc_hash::FxHashSet;
use serde_json::json;

use super::Report;
use super::fit::Budget;
use crate::check::Severity;
use crate::fleet::outline;
use crate::machine::{self, Component, Machine};
use crate::record::{DeviceKind, Lookup, Status, key};
use crate::render::Block;
use crate::render::html::{self, escape};

const SCRIPT: &str = include_str!("page.js");
/// These keep the page small however varied a fleet is. The device table has every host.
pub const MOST_ROWS: usize = 300;
const MOST_BARS: usize = 8;

/// Each is a class in the style sheet, and its words for the legend.
const STATES: [(&str, &str); 5] = [
    ("healthy", "healthy"),
    ("partial", "partial dump"),
    ("outlier", "unlike its peers"),
    ("warning", "warning"),
    ("error", "error or failed run"),
];

pub fn write(report: &Report) -> String {
    let states = states(report);
    let mut sections = report.sections();
    sections.excerpts = &[];
    let overview = [
        Block::Heading("Overview".to_owned()),
        Block::Html(charts(report.machines)),
        Block::Heading("Hosts".to_owned()),
        Block::Html(grid(&states)),
    ];
    sections.head.splice(2..2, overview);
    sections.after_findings.extend([
        Block::Heading("Devices".to_owned()),
        Block::Html(device_table(report.machines, &states)),
    ]);
    html::write(&sections.document(&Budget {
        has_padding: true,
        shows_excerpt: Vec::new(),
        logs: 0,
        findings: MOST_ROWS,
        rows: Some(MOST_ROWS),
    }))
}

/// Each machine's place in [`STATES`].
fn states(report: &Report) -> Vec<usize> {
    let outliers: FxHashSet<_> =
        report.outliers.into_iter().flatten().map(|outlier| outlier.host).collect();
    let state = |(machine, verdict): (&Machine, &std::sync::Arc<crate::check::Verdict>)| {
        let worst = verdict.findings.first().map(|finding| finding.severity);
        let applies = [
            true,
            machine.status() == Status::Partial,
            outliers.contains(machine.host.as_str()),
            worst == Some(Severity::Warning),
            worst == Some(Severity::Error) || machine.status() == Status::Failed,
        ];
        applies.iter().rposition(|applies| *applies).unwrap_or(0)
    };
    report.machines.iter().zip(report.verdicts).map(state).collect()
}

fn charts(machines: &[Machine]) -> String {
    let configurations = machine::by_configuration(machines);
    let chart = |title: &str, labels: fn(&Machine) -> Vec<String>| {
        let counted = configurations
            .iter()
            .flat_map(|alike| labels(alike[0]).into_iter().map(|label| (label, alike.len())));
        let totals = machine::group_by(counted, |(label, _)| label.clone()).into_iter();
        let mut bars: Vec<_> = totals
            .map(|equal| (equal[0].0.clone(), equal.iter().map(|(_, count)| count).sum::<usize>()))
            .collect();
        bars.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        if bars.len() > MOST_BARS {
            let others = bars.drain(MOST_BARS - 1..).map(|(_, count)| count).sum();
            bars.push(("others".to_owned(), others));
        }
        let longest = bars.iter().map(|(_, count)| *count).max().unwrap_or(1);
        let bar = |(label, count): &(String, usize)| {
            format!(
                "<div class=\"bar\" style=\"--share:{}%\">{}<b>{count}</b></div>\n",
                count * 100 / longest,
                escape(label)
            )
        };
        format!(
            "<section><h3>{title}</h3>\n{}</section>\n",
            bars.iter().map(bar).collect::<String>()
        )
    };
    format!(
        "<div class=\"charts\">\n{}{}{}</div>",
        chart("GPUs by model", |machine| {
            each_card(machine, |gpu| gpu.text(key::PRODUCT).unwrap_or(gpu.model()))
        }),
        chart("GPUs by ISA", |machine| {
            each_card(machine, |gpu| {
                gpu.target().or(gpu.text(key::ARCHITECTURE)).unwrap_or("unknown")
            })
        }),
        chart("Hosts by software version", outline::software),
    )
}

/// A label for each card, however many partitions it has.
fn each_card(machine: &Machine, label: impl Fn(Component<'_>) -> &str) -> Vec<String> {
    machine.cards().into_iter().map(|partitions| label(partitions[0]).to_owned()).collect()
}

/// The cells are in the order of the table's hosts, from which the script names them.
fn grid(states: &[usize]) -> String {
    let count = |state| states.iter().filter(|own| **own == state).count();
    let legend: String = STATES
        .iter()
        .enumerate()
        .map(|(state, (class, words))| {
            format!("<span><i class=\"{class}\"></i>{words}: {}</span>", count(state))
        })
        .collect();
    let cells: String =
        states.iter().map(|state| format!("<i class=\"{}\"></i>", STATES[*state].0)).collect();
    let cell_pixels = (500.0 / (states.len().max(1) as f64).sqrt()).clamp(5.0, 24.0) as usize;
    format!(
        "<p class=\"legend\">{legend}</p>\n<div id=\"grid\" \
         style=\"--cell:{cell_pixels}px\">{cells}</div>"
    )
}

/// The rows go in as data, with what hosts have in common given once, and the script draws them.
fn device_table(machines: &[Machine], states: &[usize]) -> String {
    let mut kinds = rustc_hash::FxHashMap::default();
    let mut kind_cells = Vec::new();
    let mut hosts = Vec::new();
    for (machine, state) in machines.iter().zip(states) {
        let devices = machine.devices().filter(|device| !device.is(DeviceKind::Cpu));
        let mut rows = Vec::new();
        for equal in machine::group_by(devices, |device: &Component| {
            (device.description.id(), outline::figure(*device, key::MEMORY_BYTES))
        }) {
            let memory = outline::figure(equal[0], key::MEMORY_BYTES);
            let cells = (
                equal[0].model(),
                outline::isa(equal[0]),
                equal[0].int(key::COMPUTE_UNITS),
                memory,
                outline::software(machine).join(", "),
            );
            let kind = *kinds.entry(cells.clone()).or_insert_with(|| {
                kind_cells.push(json!([
                    cells.0,
                    cells.1,
                    cells.2,
                    cells.3,
                    equal[0].int(key::MEMORY_BYTES),
                    cells.4
                ]));
                kind_cells.len() - 1
            });
            rows.push([kind, equal.len()]);
        }
        hosts.push(json!([machine.host, state, rows]));
    }
    // No text can end the script element, or open a comment in it, without a `<`.
    let data =
        json!({"states": STATES.map(|(_, words)| words), "kinds": kind_cells, "hosts": hosts})
            .to_string()
            .replace('<', "\\u003c");
    let data: String =
        data.chars().filter(|c| !crate::render::document::is_unprintable(*c)).collect();
    let head: String = ["host", "state", "count", "model", "ISA", "units", "memory", "software"]
        .iter()
        .map(|name| format!("<th><button>{name}</button></th>"))
        .collect();
    format!(
        "<input id=\"search\" type=\"search\" placeholder=\"Search hosts, models, versions\" \
         aria-label=\"Search devices\"><span id=\"shown\"></span>\n<div class=\"scroll\"><table \
         id=\"devices\"><thead><tr>{head}</tr></thead><tbody></tbody></table></div>\n<button \
         id=\"more\">Show more</button>\n<script id=\"data\" \
         type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>"
    )
}
