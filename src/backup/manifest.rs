//! The manifest of an export: a line of JSON for each sighting, which says what a path cannot.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::transcript;

pub const FILE_NAME: &str = "gpudb-manifest.jsonl";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// The original's path below the manifest's folder.
    pub file: String,
    pub host: String,
    pub at: Timestamp,
    pub modified: Timestamp,
    pub source: String,
    #[serde(flatten)]
    pub notes: HostNotes,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_log: bool,
    /// Which machine of a thread the host is, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<u32>,
    /// For one host's lines of a sweep, where they stood.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<String>,
}

/// What users have said of a host.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostNotes {
    pub tags: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired_after: Option<Timestamp>,
    /// When each tag was set, and when the host was last retired or brought back.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags_changed: BTreeMap<String, Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retirement_changed: Option<Timestamp>,
    /// Each with the last time at which the host had it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub former_names: Vec<(String, Timestamp)>,
}

pub fn parse_manifest(manifest: &[u8]) -> Result<Vec<Record>> {
    let text = transcript::decode(manifest);
    let lines = transcript::physical_lines(&text).filter(|line| !line.text.trim().is_empty());
    let record = |line: transcript::Physical| {
        let record: Record = serde_json::from_str(line.text)
            .with_context(|| format!("line {} is not a manifest record", line.number))?;
        ensure!(!record.host.is_empty(), "line {} names no host", line.number);
        Ok(record)
    };
    lines.map(record).collect()
}
