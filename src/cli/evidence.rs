//! Gives the core the selected machines' texts, from their files or from the database.

use anyhow::Result;

use crate::machine::Sources;
use crate::render::report::Originals;
use crate::select::{Group, Selector};

pub struct GroupOriginals<'a> {
    pub selector: &'a Selector,
    pub group: &'a Group,
}

impl Originals for GroupOriginals<'_> {
    fn map_sources<T: Send>(
        &self,
        indices: &[usize],
        work: impl Fn(usize, &Sources) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.selector.map_sources(self.group, indices, work)
    }
}
