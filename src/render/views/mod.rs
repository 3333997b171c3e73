//! How each command's result looks, in every format.

mod comparison;
mod devices;
mod explain;
mod findings;
mod history;
mod incidents;
mod machines;
mod news;
mod outliers;
mod reference;
mod similar;
mod summary;

pub use comparison::ComparisonView;
pub use devices::DeviceList;
pub use explain::explain;
pub use findings::{FindingList, NewFindings, verdict_line};
pub use history::{ChangeList, change_sentences};
pub use incidents::{BoardList, IncidentCounts, IncidentList, incident_object, incident_table};
pub use machines::{HostTable, MachineList, cpu, machine_object};
pub use news::NewsLetter;
pub use outliers::OutlierList;
pub use reference::{FieldTable, RuleList, SupportList};
pub use similar::LikenessList;
pub use summary::CountList;

use crate::record::{Value, units};

const UNKNOWN: &str = "unknown";

/// A value with its unit, or nothing.
fn cell(field: &str, value: Option<&Value>) -> String {
    value.map(|value| units::show(field, value)).unwrap_or_default()
}
