//! `compare`: machines or groups side by side.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use super::UNKNOWN;
use crate::fleet::compare::{Cell, Comparison, HOST, HeldValue, Row};
use crate::machine;
use crate::record::{Value, key, units};
use crate::render::{Block, Document, View};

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
    fn document(&self) -> Document {
        let Comparison { opening, rows, hints } = self.0;
        let table = |corner: &str, rows: Vec<(&str, &Row)>| {
            let names = opening[0].sides.iter().map(|side| side.machine);
            Block::Table {
                head: [corner].into_iter().chain(names).map(str::to_owned).collect(),
                rows: rows.into_iter().flat_map(|(label, row)| lines(label, row)).collect(),
            }
        };
        let labelled =
            |(field, label)| Some((label, opening.iter().find(|row| row.field == field)?));
        let mut blocks = vec![table("machine", OPENING.into_iter().filter_map(labelled).collect())];
        for rows in rows.chunk_by(|a, b| a.device == b.device) {
            blocks.push(table(&rows[0].device, rows.iter().map(|row| (row.field, row)).collect()));
        }
        if rows.is_empty() {
            blocks.push(Block::Text("No other field that both sides print differs.".to_owned()));
        }
        blocks.extend((!hints.is_empty()).then(|| Block::Lines(hints.clone())));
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

/// A side's values stand one below the other.
fn lines(label: &str, row: &Row) -> Vec<Vec<String>> {
    let mut columns = vec![vec![label.to_owned()]];
    columns.extend(cells(row));
    let line =
        |index| columns.iter().map(move |column| column.get(index).cloned().unwrap_or_default());
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    (0..height).map(|index: usize| line(index).collect()).collect()
}

/// Sizes that differ by less than their rounding are shown in full.
fn cells(row: &Row) -> Vec<Vec<String>> {
    let rounded: Vec<_> = row.sides.iter().map(|side| cell(row, side, units::show)).collect();
    let firsts = || row.sides.iter().map(|side| side.values.first().map(|holding| &holding.value));
    let hides_difference = row.device != HOST
        && rounded.iter().all(|cell| *cell == rounded[0])
        && firsts().any(|value| Some(value) != firsts().next());
    if hides_difference {
        row.sides.iter().map(|side| cell(row, side, |_, value| value.to_string())).collect()
    } else {
        rounded
    }
}

/// A group is shown as its values, each with its number of hosts.
fn cell(row: &Row, side: &Cell, show: impl Fn(&str, &Value) -> String) -> Vec<String> {
    let shown = |holding: &HeldValue| match &holding.value {
        Some(Value::List(items)) if row.is_reduced && items.is_empty() => "nothing more".to_owned(),
        Some(list) if row.is_reduced => format!("also {list}"),
        Some(value) => show(row.field, value),
        None => UNKNOWN.to_owned(),
    };
    let hosts = |holdings: &[&HeldValue]| {
        holdings.iter().flat_map(|holding| &holding.hosts).collect::<FxHashSet<_>>().len()
    };
    let values = machine::group_by(&side.values, |holding| shown(holding));
    let is_group = hosts(&values.concat()) > 1;
    let line = |equal: &Vec<&HeldValue>| match shown(equal[0]) {
        value if is_group => format!("{value} ({})", units::counted(hosts(equal), "host")),
        value => value,
    };
    let more = values.len().saturating_sub(MOST_VALUES);
    let lines = values.iter().take(MOST_VALUES).map(line);
    lines.chain((more > 0).then(|| format!("and {more} more"))).collect()
}
