//! `outliers`: hosts that differ from their peers.

use serde_json::{Value as Json, json};

use crate::fleet::outliers::Outlier;
use crate::record::group_by;
use crate::render::{Block, Document, HostLists, View};

pub struct OutlierList<'a>(pub &'a [Outlier<'a>]);

impl OutlierList<'_> {
    /// The hosts and the message of each line.
    fn lines(&self, lists: &HostLists) -> impl Iterator<Item = [String; 2]> {
        let equal = group_by(self.0, |outlier| &outlier.message);
        equal.into_iter().map(|equal| {
            [lists.cell(equal.iter().map(|outlier| outlier.host)), equal[0].message.clone()]
        })
    }

    pub fn table(&self, lists: &HostLists) -> Block {
        Block::table(["hosts", "unlike their peers"], self.lines(lists))
    }
}

impl View for OutlierList<'_> {
    fn document(&self, lists: &HostLists) -> Document {
        (!self.0.is_empty())
            .then(|| {
                Block::Lines(
                    self.lines(lists)
                        .map(|[hosts, message]| format!("{hosts}: {message}"))
                        .collect(),
                )
            })
            .into_iter()
            .collect()
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|outlier| outlier.host)
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|outlier| json!(outlier))
    }

    fn columns(&self) -> Vec<&str> {
        vec!["host", "field", "value", "usual", "peers", "devices", "message"]
    }
}
