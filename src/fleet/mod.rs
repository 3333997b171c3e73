//! From machines to comparisons, summaries, outliers and history.

pub mod cards;
pub mod compare;
pub mod count;
mod deviation;
pub mod history;
pub mod outliers;
pub mod outline;
pub mod peers;
pub mod query;
pub mod register;
pub mod similar;
pub mod summary;

use crate::record::catalog::{self, Class};
use crate::record::{Value, key};
use catalog::Cause;

pub fn is_near(size: u64, usual: u64, tolerance: f64) -> bool {
    size.abs_diff(usual) as f64 <= usual as f64 * tolerance
}

/// Whether two values of a field are equal, or memory sizes that are as good as equal.
fn is_alike(field: &str, one: &Value, other: &Value, tolerance: f64) -> bool {
    match (one, other) {
        (Value::Int(one), Value::Int(other)) if catalog::class(field) == Class::Capacity => {
            is_near(*one, *other, tolerance)
        }
        _ => one == other,
    }
}

pub fn cause(field: &str) -> Option<Cause> {
    catalog::spec(field)?.cause
}

/// Whether a field with the same values as an earlier one only says the same again.
fn may_restate(field: &str, earlier: &str) -> bool {
    cause(field).is_some() && cause(field) == cause(earlier)
        || (field, earlier) == (key::NAME.name, key::MODEL.name)
}

/// The order of the field table, which puts what matters most first.
pub fn field_order(field: &str) -> (bool, usize, &str) {
    (
        field.starts_with(catalog::PLATFORM),
        catalog::spec(field).map_or(usize::MAX, |spec| spec.index),
        field,
    )
}
