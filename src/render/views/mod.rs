//! How each command's result looks, in every format.

mod comparison;
mod devices;
mod explain;
mod findings;
mod history;
mod machines;
mod outliers;
mod reference;
mod similar;
mod summary;

pub use comparison::ComparisonView;
pub use devices::DeviceList;
pub use explain::explain;
pub use findings::{FindingList, NewFindings, verdict_line};
pub use history::{ChangeList, change_sentences};
pub use machines::{HostTable, MachineList, cpu, machine_object};
pub use outliers::OutlierList;
pub use reference::{FieldTable, RuleList, SupportList};
pub use similar::LikenessList;
pub use summary::CountList;

use crate::record::{Value, hostlist, units};

const UNKNOWN: &str = "unknown";

/// A value with its unit, or nothing.
fn cell(field: &str, value: Option<&Value>) -> String {
    value.map(|value| units::show(field, value)).unwrap_or_default()
}

/// `n[01-08] (8)`, or one name.
pub fn counted_hosts<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    let hosts: Vec<_> = hosts.into_iter().collect();
    // Blanks let a long list wrap between its ranges.
    let folded = hostlist::fold(&hosts);
    let mut depth = 0;
    let spaced = folded.split_inclusive(',').map(|part| {
        depth += part.matches('[').count() as isize - part.matches(']').count() as isize;
        if depth == 0 && part.ends_with(',') { format!("{part} ") } else { part.to_owned() }
    });
    let spaced: String = spaced.collect();
    if hosts.len() > 1 && folded.contains('[') {
        format!("{spaced} ({})", hosts.len())
    } else {
        spaced
    }
}
