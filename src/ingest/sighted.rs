//! Whose a text is, from when, and from where.

use std::sync::Arc;

use jiff::Timestamp;

use crate::backup::HostNotes;
use crate::record::spelled_enum;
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
    /// The text's folder without dates and tool names, by which two hosts of one name are told.
    pub folder: Option<String>,
    pub lines: Option<LineMap>,
    pub share: Share,
    /// The file has a name such as `n1.kern.log`, so it is the host's log even if it is empty.
    pub is_named_as_log: bool,
    /// It is the body or an attachment of a mail, and has the mail's name.
    pub is_part_of_mail: bool,
    /// The host's tags, retirement and former names. Empty unless the text comes from an export.
    pub notes: HostNotes,
}

impl Sighted {
    /// A whole file, of which nothing more is known.
    pub fn new(
        source: String,
        hosts: Vec<String>,
        (at, time_rule): (Timestamp, TimeRule),
        modified: Timestamp,
    ) -> Self {
        Self {
            source,
            hosts,
            host_rule: Some(HostRule::Path),
            at,
            time_rule,
            modified,
            root: Arc::default(),
            folder: None,
            lines: None,
            share: Share::Unknown,
            is_named_as_log: false,
            is_part_of_mail: false,
            notes: HostNotes::default(),
        }
    }
}

/// How much of a text is its host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Share {
    /// All of it, since each line had the host's label.
    Whole,
    /// It may be a thread, whose other machines are then hosts of their own.
    Unknown,
    /// An export says which machine of the thread it is.
    Machine(u32),
    /// An export says that it was kept for its observations.
    Log,
}

spelled_enum! {
    pub enum HostRule {
        Flag = "--host",
        Manifest = "manifest",
        Label = "label",
        Pattern = "--host-pattern",
        Bundle = "bundle",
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
