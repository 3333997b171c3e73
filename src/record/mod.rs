//! The types that every step shares. This module knows nothing of the steps.

mod agent;
pub mod catalog;
mod diagnostic;
mod dump;
mod event;
mod event_kind;
mod fields;
pub mod hostlist;
pub mod key;
pub mod limits;
mod pci;
mod symptom;
mod text;
mod tool;
pub mod tsv;
pub mod units;
mod value;

pub use agent::{Cache, Isa, Pool};
pub use diagnostic::{Diagnostic, DiagnosticCode};
pub(crate) use dump::Board;
pub use dump::{Device, DeviceKind, Dialect, Dump, DumpLine, Platform, Role, Status};
pub use event::{Action, Basis, Complaint, Event, Lasts};
pub use event_kind::{EventClass, EventKind};
pub use fields::{Field, FieldName, Fields};
pub use key::{Key, Lookup};
pub use limits::LimitExceeded;
pub use pci::PciAddress;
pub use symptom::Symptom;
pub(crate) use text::{Argument, Text, ToText, arguments, text};
pub(crate) use tool::Sees;
pub use tool::{Tool, Vendor};
pub(crate) use value::List;
pub use value::Value;

/// The path, and so the source, that stands for standard input.
pub const STDIN: &str = "-";

/// Groups items with equal keys, in order of first appearance.
pub fn group_by<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    mut key: impl FnMut(&T) -> K,
) -> Vec<Vec<T>> {
    let mut places = rustc_hash::FxHashMap::default();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Defines an enum whose variants have fixed spellings in JSON, SQL and messages.
macro_rules! spelled_enum {
    (
        $(#[$meta:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $text)] $variant,)+ }

        impl $name {
            /// The spelling used in JSON and SQL.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }

            #[allow(dead_code, reason = "not every enum is listed")]
            pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
                [$(Self::$variant,)+].into_iter()
            }

            #[allow(dead_code, reason = "not every enum is read back from text")]
            pub(crate) fn from_spelling(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)+ _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use spelled_enum;
