//! What a run is asked to read, and why.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::naming::Naming;

pub struct Request<'a> {
    pub paths: &'a [PathBuf],
    /// The database's own file, which is not read as an input if it lies under the paths.
    pub database: &'a Path,
    pub naming: &'a Naming,
    pub tags: BTreeMap<String, String>,
    pub purpose: Purpose,
    pub takes_only_item: Option<super::gather::TakeItem<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To keep the texts.
    Keep,
    /// To list the hosts and times that they would be kept under. No machine is built.
    DryRun,
    /// To answer one command. A text needs no name, and a log needs no dump beside it.
    Answer,
}
