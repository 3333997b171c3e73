//! What `gpudb compare` says of two texts.

use serde::Serialize;

use super::diagnosis::subjects;
use crate::fleet::compare::{self, Side};
use crate::machine::Machine;
use crate::record::LimitExceeded;
use crate::render::views::ComparisonView;
use crate::render::{Block, HostLists, View};

/// How the machines of two texts differ, for people. Nothing here is redacted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The first says what each side is. Each other one has the fields that differ in one device.
    pub tables: Vec<ComparisonTable>,
    /// Such as which tool's output would supply what a side lacks, with commands in backticks.
    pub remarks: Vec<String>,
}

/// A column of labels, and a column for each side.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ComparisonTable {
    /// What the table is about, and the names of the sides.
    pub head: Vec<String>,
    /// Each a field, and its value on each side.
    pub rows: Vec<Vec<String>>,
}

/// Compares the machines of two texts, each given after a name for its column. It is `None` if
/// either text shows no machine.
///
/// ```
/// let dump = |units| format!("Agent 2\n Name: gfx90c\n Device Type: GPU\n Compute Unit: {units}\n");
/// let comparison = gpudb::compare(("mine", dump(7)), ("yours", dump(8)))?.unwrap();
/// assert_eq!(comparison.tables[1].rows, [["compute_units", "7", "8"]]);
/// # Ok::<(), gpudb::LimitExceeded>(())
/// ```
///
/// # Errors
///
/// Only when a text exceeds one of the limits that [`LimitExceeded`] lists.
pub fn compare(
    first: (&str, impl AsRef<[u8]>),
    second: (&str, impl AsRef<[u8]>),
) -> Result<Option<Comparison>, LimitExceeded> {
    let machines = [machines(first.1.as_ref())?, machines(second.1.as_ref())?];
    if machines.iter().any(Vec::is_empty) {
        return Ok(None);
    }
    let sides = [
        Side { name: first.0, machines: &machines[0] },
        Side { name: second.0, machines: &machines[1] },
    ];
    let mut comparison = Comparison::default();
    for block in ComparisonView(&compare::compare(&sides, false)).document(&HostLists::default()) {
        match block {
            Block::Table { head, rows } => comparison.tables.push(ComparisonTable { head, rows }),
            Block::Text(remark) => comparison.remarks.push(remark),
            Block::Lines(remarks) => comparison.remarks.extend(remarks),
            _ => {}
        }
    }
    Ok(Some(comparison))
}

fn machines(text: &[u8]) -> Result<Vec<Machine>, LimitExceeded> {
    Ok(subjects(text)?.into_iter().map(|sources| sources.built.machine).collect())
}
