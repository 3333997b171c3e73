//! Both programs named clinfo, in every layout. All give the same `CL_` properties.

mod column_lines;
mod columns;
mod core_fields;
mod json;
mod list;
mod listing;

pub use column_lines::AMD_LABEL_WITHOUT_COLON;
pub use columns::ColumnReader;
pub use json::JsonReader;
pub use list::ListReader;
