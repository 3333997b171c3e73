//! The lines that begin each post of a thread, and say whose it is.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::Reading;
use super::messages::{group, pattern};
use crate::record::{Basis, ObservationKind};

pub const PHRASES: [&str; 4] = ["omment", " opened ", "From: ", "author:"];

/// `ann commented on Mar 5`, `Comment 2: ann (2025-11-12)`, a mail's `From: Ann <ann@example.org>`,
/// or the `author: ann` of `gh issue view`.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^[*@]*([\w-]+)\** (?:commented|opened(?: this issue)?) (?:on )?(?:[A-Z][a-z]{2} \d|\d|last |yesterday)",
        r"|^(?:#+ )?Comment #?\d+(?::| by) @?([\w-]+)",
        r"|^From: (?:.*<)?([\w.+-]+@[\w.-]+)>?$",
        r"|^author: ([\w-]+)$",
    ))
});

/// Numbers the authors, so that no name is kept.
#[derive(Default)]
pub struct Authors(FxHashMap<String, usize>);

impl Authors {
    pub fn read(&mut self, line: &str) -> Option<Reading> {
        let head = HEAD.captures(line.as_bytes())?;
        let next = self.0.len() + 1;
        let number = self.0.entry([1, 2, 3, 4].map(|at| group(&head, at)).concat()).or_insert(next);
        let value = format!("author {number}");
        Some(Reading { kind: ObservationKind::Post, value, basis: Basis::Printed })
    }
}
