//! Whose a text is, from when, and from where.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::time::without_dates;
use crate::record::spelled_enum;
use crate::store::{Sighting, SweepId};
use crate::transcript::LineMap;

#[derive(Debug, Clone)]
pub struct Sighted {
    pub source: String,
    /// Several where a collector folded equal output; none for unlabelled standard input.
    pub hosts: Vec<String>,
    /// `None` if no rule gives a name that is fit to be stored.
    pub host_rule: Option<HostRule>,
    pub at: Timestamp,
    pub time_rule: TimeRule,
    pub modified: Timestamp,
    /// The absolute path of the folder or archive that was named, or that holds the named file.
    pub root: Arc<[String]>,
    /// See [`super::naming::folder`].
    pub folder: Option<String>,
    pub lines: Option<LineMap>,
    pub share: Share,
    /// Only an export knows any.
    pub notes: HostNotes,
}

/// How much of a text is its host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Share {
    /// All, since each line had the host's label.
    Whole,
    /// It may be a thread, whose other machines are then hosts of their own.
    Unknown,
    /// An export says which machine of the thread it is.
    Machine(u32),
    /// An export says that it was kept for its observations.
    Log,
}

/// What users have said of a host.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostNotes {
    pub tags: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired_after: Option<Timestamp>,
    /// Each with the last time at which the host had it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<(String, Timestamp)>,
}

spelled_enum! {
    pub enum HostRule {
        Flag = "--host",
        Manifest = "manifest",
        Label = "label",
        Pattern = "--host-pattern",
        Path = "path",
        Folder = "enclosing folder",
    }
}

spelled_enum! {
    pub enum TimeRule {
        Flag = "--at",
        Manifest = "manifest",
        Path = "date in path",
        Modified = "modification time",
        Now = "now",
    }
}

/// Hosts were collected together if one stream labelled them, or if their files are of one day
/// and their paths differ only in names and times, as `d/n1-0200.txt` and `d/n2-0201.txt` do.
pub fn sweep_of(host: &str, sighting: &Sighting) -> SweepId {
    let Sighting { source, at, modified, .. } = sighting;
    let identity = if sighting.lines.is_some() {
        format!("{source} {modified}")
    } else {
        let mut path = without_dates(source);
        for name in host.split('/') {
            if let Some(start) = path.rfind(name) {
                path.replace_range(start..start + name.len(), "");
            }
        }
        format!("{path} {}", at.strftime("%F"))
    };
    let hash = blake3::hash(identity.as_bytes());
    SweepId(i64::from_le_bytes(std::array::from_fn(|place| hash.as_bytes()[place])))
}
