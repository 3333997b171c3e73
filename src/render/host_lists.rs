//! Lists of hosts, as people read them.

use std::cell::Cell;

use crate::record::hostlist::{self, Abridged};

/// The room for a host list in a table, which leaves most of 80 columns to the other cells.
const CELL_WIDTH: usize = 28;

/// Writes the host lists of one document, and remembers whether it shortened any.
#[derive(Default)]
pub struct HostLists {
    are_whole: bool,
    has_cut: Cell<bool>,
}

impl HostLists {
    pub fn new(are_whole: bool) -> Self {
        Self { are_whole, has_cut: Cell::new(false) }
    }

    pub fn has_cut(&self) -> bool {
        self.has_cut.get()
    }

    /// For a table: `n[01-08] (8)`, `n[01,03,...] (300)`, or one name.
    pub fn cell<'a>(&self, hosts: impl IntoIterator<Item = &'a str>) -> String {
        counted(&self.abridge(hosts, CELL_WIDTH))
    }

    /// Like [`Self::cell`], where the list has a line to itself.
    pub fn line<'a>(&self, hosts: impl IntoIterator<Item = &'a str>) -> String {
        counted(&self.abridge(hosts, hostlist::LINE_WIDTH))
    }

    /// Like [`Self::cell`] without the count, for a table that has a column of counts.
    pub fn uncounted<'a>(&self, hosts: impl IntoIterator<Item = &'a str>) -> String {
        self.abridge(hosts, CELL_WIDTH).text()
    }

    fn abridge<'a>(&self, hosts: impl IntoIterator<Item = &'a str>, width: usize) -> Abridged {
        let list = hostlist::abridge(hosts, if self.are_whole { usize::MAX } else { width });
        self.has_cut.set(self.has_cut() || list.is_cut);
        list
    }
}

/// Blanks let a long list wrap between its patterns.
fn counted(Abridged { patterns, count, is_cut }: &Abridged) -> String {
    let names = patterns.join(", ");
    if *is_cut || *count > patterns.len() { format!("{names} ({count})") } else { names }
}
