//! Numbers the labels of a sweep. It copies them, since a large sweep is read a piece at a time.

use indexmap::{Equivalent, IndexSet};
use rustc_hash::FxBuildHasher;

use super::label::{HostLabel, Label};

#[derive(Default)]
pub struct LabelSet {
    labels: IndexSet<Label<Box<str>>, FxBuildHasher>,
    /// The index that was last looked up, since a host's lines come in bursts.
    latest: usize,
}

impl LabelSet {
    /// A new label gets the next index.
    pub fn index_of(&mut self, label: HostLabel) -> usize {
        if self.labels.get_index(self.latest).is_none_or(|latest| !label.equivalent(latest)) {
            let known = self.labels.get_index_of(&label);
            let copy = || label.map(|name| Box::from(*name));
            self.latest = known.unwrap_or_else(|| self.labels.insert_full(copy()).0);
        }
        self.latest
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = HostLabel<'_>> {
        self.labels.iter().map(|label| label.map(|name| &**name))
    }
}

impl<S> Label<S> {
    fn map<'a, T>(&'a self, convert: impl FnOnce(&'a S) -> T) -> Label<T> {
        match self {
            Self::Hosts(name) => Label::Hosts(convert(name)),
            Self::Task(name) => Label::Task(convert(name)),
            Self::Pod(name) => Label::Pod(convert(name)),
        }
    }
}

impl Equivalent<Label<Box<str>>> for HostLabel<'_> {
    fn equivalent(&self, other: &Label<Box<str>>) -> bool {
        *self == other.map(|name| &**name)
    }
}
