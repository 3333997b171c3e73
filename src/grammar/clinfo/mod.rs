//! Both programs named clinfo, in every layout. All give the same `CL_` properties.

mod columns;
mod core_fields;
mod json;
mod list;
mod listing;

pub use columns::{AMD_LABEL_WITHOUT_COLON, ColumnReader};
pub use json::JsonReader;
pub use list::ListReader;
