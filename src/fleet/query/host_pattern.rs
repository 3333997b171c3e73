//! A host name, range or glob.

use anyhow::{Context, Result};
use globset::GlobMatcher;
use rustc_hash::FxHashSet;

use crate::record::hostlist::{self, HostList};

#[derive(Debug, Clone)]
pub struct HostPattern {
    /// A stored name may look like a range or a glob, and is then meant as it stands.
    text: String,
    names: FxHashSet<String>,
    glob: Option<GlobMatcher>,
}

impl HostPattern {
    pub fn new(text: &str) -> Result<Self> {
        let names = HostList::parse(text)
            .map(|list| list.expand())
            .transpose()
            .with_context(|| format!("`{text}`"))?;
        hostlist::check_ranges(text)?;
        let glob = (names.is_none() && text.contains(['*', '?', '[']))
            .then(|| super::glob(text).ok())
            .flatten();
        Ok(Self { text: text.to_owned(), names: names.into_iter().flatten().collect(), glob })
    }

    pub fn matches(&self, host: &str) -> bool {
        host == self.text
            || self.names.contains(host)
            || self.glob.as_ref().is_some_and(|glob| glob.is_match(host))
    }

    /// The names that it spells out, in natural order. A glob has none.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.names.iter().map(String::as_str).collect();
        names.sort_by(|a, b| hostlist::natural(a, b));
        names
    }
}
