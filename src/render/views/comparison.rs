//! `compare`: machines or groups side by side.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::UNKNOWN;
use crate::fleet::compare::{Cell, Comparison, HOST, HeldValue, Row};
use crate::record::{Value, group_by, hostlist, key, units};
use crate::render::{Block, Document, HostLists, View};

/// A group has as many UUIDs as cards.
const MOST_VALUES: usize = 8;

/// The fields that say who the sides are, with their labels.
const OPENING: [(&str, &str); 5] = [
    (key::CPU_MODEL.name, "CPU"),
    (key::RAM_BYTES.name, "RAM"),
    ("gpus", "GPUs"),
    (key::SEEN_BY.name, "seen by"),
    (key::STATUS.name, key::STATUS.name),
];

pub struct ComparisonView<'a>(pub &'a Comparison<'a>);

impl View for ComparisonView<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        let Comparison { opening, rows, hints } = self.0;
        let sides: Vec<_> = opening[0].sides.iter().map(|it| SideHeading::of(it, lists)).collect();
        let table = |corner: &str, rows: Vec<Vec<String>>| {
            let names = sides.iter().map(|side| side.name.clone());
            Block::Table { head: [corner.to_owned()].into_iter().chain(names).collect(), rows }
        };
        let counts = sides.iter().any(|side| side.hosts > 1).then(|| {
            let counts = sides.iter().map(|side| side.hosts.to_string());
            ["hosts".to_owned()].into_iter().chain(counts).collect()
        });
        let labelled = |(field, label)| {
            Some(lines(label, opening.iter().find(|row| row.field == field)?, lists))
        };
        let facts = OPENING.into_iter().filter_map(labelled).flatten();
        let mut blocks = vec![table("machine", counts.into_iter().chain(facts).collect())];
        for rows in rows.chunk_by(|a, b| a.device == b.device) {
            blocks.push(table(
                &rows[0].device,
                rows.iter().flat_map(|row| lines(row.field, row, lists)).collect(),
            ));
        }
        if rows.is_empty() {
            blocks.push(Block::Text("No other field that both sides print differs.".to_owned()));
        }
        let renamed = |hint: &String| {
            let rename = |(cell, side): (&Cell, &SideHeading)| {
                let words = hint.strip_prefix(cell.machine)?.strip_prefix(": ")?;
                Some(format!("{}: {words}", side.name))
            };
            opening[0].sides.iter().zip(&sides).find_map(rename).unwrap_or_else(|| hint.clone())
        };
        blocks
            .extend((!hints.is_empty()).then(|| Block::Lines(hints.iter().map(renamed).collect())));
        blocks
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.opening[0]
            .sides
            .iter()
            .flat_map(|side| &side.values)
            .flat_map(|holding| holding.hosts.iter().copied())
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.opening.iter().chain(&self.0.rows).map(|row| json!(row))
    }

    fn columns(&self) -> Vec<&str> {
        vec!["device", "field", "machine", "host", "value"]
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        let rows = self.0.opening.iter().chain(&self.0.rows);
        let cells = rows.flat_map(|row| row.sides.iter().map(move |cell| (row, cell)));
        cells.flat_map(|(Row { device, field, .. }, Cell { machine, values })| {
            values.iter().flat_map(move |HeldValue { value, hosts }| {
                hosts.iter().map(move |host| {
                    json!({
                        "device": device, "field": field, "machine": machine,
                        "host": host, "value": value,
                    })
                })
            })
        })
    }
}

struct SideHeading {
    name: String,
    hosts: usize,
}

impl SideHeading {
    /// A side is called what the user called it, unless that is a long list of hosts.
    fn of(cell: &Cell, lists: &HostLists) -> Self {
        let hosts = holders(&cell.values);
        let is_long_list = cell.machine.len() > hostlist::LINE_WIDTH && cell.machine.contains(',');
        Self {
            hosts: hosts.len(),
            name: if is_long_list { lists.uncounted(hosts) } else { cell.machine.to_owned() },
        }
    }
}

fn holders<'a>(values: impl IntoIterator<Item = &'a HeldValue<'a>>) -> FxHashSet<&'a str> {
    values.into_iter().flat_map(|holding| holding.hosts.iter().copied()).collect()
}

/// A side's values stand one below the other.
fn lines(label: &str, row: &Row, lists: &HostLists) -> Vec<Vec<String>> {
    let mut columns = vec![vec![label.to_owned()]];
    columns.extend(cells(row, lists));
    let line =
        |index| columns.iter().map(move |column| column.get(index).cloned().unwrap_or_default());
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    (0..height).map(|index: usize| line(index).collect()).collect()
}

/// Sizes that differ by less than their rounding are shown in full.
fn cells(row: &Row, lists: &HostLists) -> Vec<Vec<String>> {
    let rounded: Vec<_> =
        row.sides.iter().map(|side| cell(row, side, lists, units::show)).collect();
    let firsts = || row.sides.iter().map(|side| side.values.first().map(|holding| &holding.value));
    let hides_difference = row.device != HOST
        && rounded.iter().all(|cell| *cell == rounded[0])
        && firsts().any(|value| Some(value) != firsts().next());
    if hides_difference {
        row.sides.iter().map(|side| cell(row, side, lists, |_, value| value.to_string())).collect()
    } else {
        rounded
    }
}

/// A group is shown as its values, the commonest first. One that every host has stands alone,
/// one that most have is counted, and any other names its hosts.
fn cell(
    row: &Row,
    side: &Cell,
    lists: &HostLists,
    show: impl Fn(&str, &Value) -> String,
) -> Vec<String> {
    let shown = |holding: &HeldValue| match &holding.value {
        Some(Value::List(items)) if row.is_reduced && items.is_empty() => "nothing more".to_owned(),
        Some(list) if row.is_reduced => format!("also {list}"),
        Some(value) => show(row.field, value),
        None => UNKNOWN.to_owned(),
    };
    let all = holders(&side.values).len();
    let equal = group_by(&side.values, |holding| shown(holding));
    let mut values: Vec<_> = equal.into_iter().map(|it| (shown(it[0]), holders(it))).collect();
    values.sort_by_key(|(_, hosts)| Reverse(hosts.len()));
    let line = |(value, hosts): &(String, FxHashSet<&str>)| match hosts.len() {
        count if count == all => value.clone(),
        count if count > all / 2 => format!("{value} ({count} hosts)"),
        count @ 4.. => {
            format!("{value} ({count} hosts: {})", lists.uncounted(hosts.iter().copied()))
        }
        _ => format!("{value} ({})", lists.uncounted(hosts.iter().copied())),
    };
    let more = values.len().saturating_sub(MOST_VALUES);
    let lines = values.iter().take(MOST_VALUES).map(line);
    lines.chain((more > 0).then(|| format!("and {more} more"))).collect()
}
