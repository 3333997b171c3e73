//! The words that are known to name a host or a user, which go wherever they stand.

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::secrets::{self, Kind, Wording};
use super::{paths, words};
use crate::machine::{ConfigurationId, Machine};
use crate::record::{Lookup, key};

/// A name of this length is not there by chance, even within a longer word such as `libzelda`.
const DISTINCT_LENGTH: usize = 5;

#[derive(Default)]
pub struct NameCollector {
    /// By the name in lower case, its kind and its first spelling.
    names: IndexMap<String, (Kind, String)>,
    /// The words of the models. A host may be named after its GPU, whose name must stay whole.
    hardware: FxHashSet<String>,
    /// What has been read already.
    lines: FxHashSet<String>,
    configurations: FxHashSet<ConfigurationId>,
}

impl NameCollector {
    pub fn read_machine(&mut self, machine: &Machine) {
        // The host may be named only after a file, such as `crash.txt`.
        if !words::is_english(&machine.host) {
            self.add(Kind::Host, &machine.host);
        }
        for event in machine.events() {
            self.read(&event.text);
            event.get("group").into_iter().for_each(|group| self.add(Kind::User, group));
        }
        if self.configurations.insert(machine.configuration.id()) {
            let names = [
                key::MODEL,
                key::NAME,
                key::MARKETING_NAME,
                key::PRODUCT,
                key::CHIP,
                key::CPU_MODEL,
            ];
            let models = machine
                .components()
                .flat_map(|it| names.into_iter().filter_map(move |key| it.text(key)));
            self.hardware.extend(
                models.flat_map(|it| it.split([' ', '-', '/', '(', ')'])).map(str::to_lowercase),
            );
        }
    }

    /// Takes the names from a prompt, a home folder, a log's prefix and the like.
    pub fn read(&mut self, line: &str) {
        if !self.lines.insert(line.to_owned()) {
            return;
        }
        for pattern in secrets::patterns(Wording::Free) {
            for found in pattern.find(line) {
                match (pattern.kind, &line[found]) {
                    (kind @ (Kind::Host | Kind::User), name) => self.add(kind, name),
                    (Kind::Account, name) if !words::is_english(name) => self.add(Kind::User, name),
                    (Kind::Path, path) => {
                        paths::user(path).into_iter().for_each(|it| self.add(Kind::User, it))
                    }
                    _ => {}
                }
            }
        }
    }

    /// `gpu02.example.org` is also known as `gpu02`.
    fn add(&mut self, kind: Kind, name: &str) {
        let short = name.split('.').next().filter(|_| kind == Kind::Host);
        for spelling in [name].into_iter().chain(short) {
            if spelling.contains(char::is_alphabetic)
                && spelling.len() > 1
                && !words::is_common_name(spelling)
                && paths::public_url(name).is_none()
            {
                self.names.entry(spelling.to_lowercase()).or_insert((kind, name.to_owned()));
            }
        }
    }

    pub fn finish(mut self) -> Names {
        self.names.retain(|name, _| !self.hardware.contains(name) && !words::is_technical(name));
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
        let searcher = builder.build(self.names.keys()).expect("names are short");
        Names { searcher, names: self.names.into_values().collect() }
    }
}

pub struct Names {
    searcher: AhoCorasick,
    /// In the order of the searcher's patterns.
    names: Vec<(Kind, String)>,
}

impl Names {
    /// Each place where the text has a name, with the name's kind and its own spelling.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, Kind, String)> {
        let stands_alone = |at: &Range<usize>| {
            let is_joined = |mark: char| mark.is_alphanumeric();
            let is_distinct = at.len() >= DISTINCT_LENGTH
                && text[at.clone()].ends_with(char::is_alphabetic)
                && !words::is_english(&text[at.clone()]);
            is_distinct
                || !text[..at.start].ends_with(is_joined) && !text[at.end..].starts_with(is_joined)
        };
        let found = self.searcher.find_iter(text).filter(|found| stands_alone(&found.range()));
        let named = |found: aho_corasick::Match| {
            let (kind, name) = self.names[found.pattern()].clone();
            (found.range(), kind, name)
        };
        found.map(named).collect()
    }
}
