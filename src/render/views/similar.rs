//! `similar`: the hosts that are most like a machine.

use serde_json::{Value as Json, json};

use crate::fleet::similar::{Likeness, Traits};
use crate::render::{Block, Document, HostLists, View};

/// The likest first.
pub struct LikenessList<'a>(pub &'a [Likeness<'a>]);

impl View for LikenessList<'_> {
    fn document(&self, _: &HostLists) -> Document {
        let row = |likeness: &Likeness| {
            let Traits { findings, notes, chips, products, releases } = &likeness.shares;
            [
                likeness.host.to_owned(),
                listed(findings.iter().chain(notes).copied()),
                listed(chips.iter().chain(products).copied()),
                listed(releases.iter().map(String::as_str)),
            ]
        };
        let head = ["host", "same findings", "same GPU", "same release"];
        let table = || Block::table(head, self.0.iter().map(row)).without_empty_columns();
        Vec::from_iter((!self.0.is_empty()).then(table))
    }

    fn hosts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|likeness| likeness.host)
    }

    fn objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|likeness| json!(likeness))
    }

    fn columns(&self) -> Vec<&str> {
        vec!["host", "score", "findings", "notes", "chips", "products", "releases"]
    }

    fn flat_objects(&self) -> impl Iterator<Item = Json> {
        self.0.iter().map(|likeness| {
            let mut object = json!(likeness.shares);
            (object["host"], object["score"]) = (json!(likeness.host), json!(likeness.score));
            object
        })
    }
}

fn listed<'a>(items: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(items).join(", ")
}
