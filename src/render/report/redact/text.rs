//! Redacts one piece of text: stand-ins for what is known to be private, and [`WITHHELD`] for
//! what is not understood.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::secrets::{self, Kind, Wording};
use super::words::{self, Author, Vocabulary};
use crate::grammar::decode_ascii_uuid;
use crate::record::catalog;

pub const WITHHELD: &str = "[withheld]";

/// `[job 7] ` or `Mar 01 10:00:01 n7 rocminfo[12]: `, which is kept or withheld as a whole. The
/// reader takes such a prefix off only where several lines have it.
static LOG_PREFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\[[^\[\]]*\] +|^[^\[\]]+\[[0-9]+\]: +"));
/// `"label" : 42` or `"label": "text"`.
static JSON_MEMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""([^"]+)" *: *(?:"(?:[^"\\]|\\.)*"|[^ ,"\[\]{}]+)"#));
/// `gpu[01-08]`, whose letters and numbers would each pass as a word.
static HOST_RANGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(?:[\w.-]*\[[\d,-]+\])+(?:[\w.-]*\w)?"));

/// Names that the reader takes from a line and keeps in no field: the platform in `clinfo --raw`'s
/// `[POCL/0]`, and the group that advice tells a user to join.
static READ_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)^\[\w+/[\d*]+\] |member of "?[\w.-]+"? group"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

#[derive(Default)]
pub struct TextRedactor {
    pub vocabulary: Vocabulary,
    /// The `raw.` names of the labels that the machines' dumps have and the field table lacks.
    pub unknown_labels: FxHashSet<String>,
    numbers: FxHashMap<Kind, FxHashMap<String, usize>>,
    stand_ins: FxHashSet<String>,
    withheld: FxHashSet<String>,
}

impl TextRedactor {
    pub fn stand_in_count(&self) -> usize {
        self.stand_ins.len()
    }

    pub fn withheld_count(&self) -> usize {
        self.withheld.len()
    }

    /// `host-1`, and the same again for the same secret.
    pub fn stand_in(&mut self, kind: Kind, secret: &str) -> String {
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        let number = numbers.entry(secret.to_owned()).or_insert(next);
        let stand_in = format!("{kind:?}-{number}").to_lowercase();
        self.stand_ins.insert(stand_in.clone());
        stand_in
    }

    pub fn withhold(&mut self, text: &str) -> &'static str {
        self.withheld.insert(text.to_owned());
        WITHHELD
    }

    /// A value that gpudb typed. It can still hold a path or a UUID.
    pub fn value(&mut self, text: &str) -> String {
        self.replace_secrets(text, Wording::Typed)
    }

    /// A line of a dump that was read. A person may have written a remark on it.
    pub fn dump_line(&mut self, text: &str) -> String {
        let member = |found: &Captures| {
            if self.unknown_labels.contains(&catalog::raw_name(&found[1])) {
                format!("\"{}\" : \"{}\"", &found[1], self.withhold(&found[0]))
            } else {
                found[0].to_owned()
            }
        };
        let text = JSON_MEMBER.replace_all(text, member);
        let text = self.value(&text);
        self.withhold_words(&text, Author::Dump)
    }

    /// A line whose value was not read: `Asset tag: [withheld]`.
    pub fn unread_line(&mut self, text: &str) -> String {
        let ends = [": ", ":\t", "  ", "\t"].into_iter().filter_map(|gap| text.find(gap));
        let (label, rest) = text.split_at(ends.min().unwrap_or(0));
        let value = rest.trim_start_matches([':', ' ', '\t']);
        let gap = &rest[..rest.len() - value.len()];
        format!("{}{gap}{}", self.withhold_words(label, Author::Program), self.withhold(value))
    }

    /// What a program or a shell said.
    pub fn message(&mut self, text: &str) -> String {
        let (prefix, text) = text.split_at(LOG_PREFIX.find(text).map_or(0, |found| found.end()));
        let is_understood =
            |word: Match| self.vocabulary.understands(word.as_str(), Author::Program);
        let prefix = match words::find(prefix).all(is_understood) {
            true => prefix.to_owned(),
            false => format!("{} ", self.withhold(prefix)),
        };
        // The kernel module's version can have four numbers, as an address has.
        let wording = if text.contains("module version") { Wording::Typed } else { Wording::Free };
        let text = self.replace_secrets(text, wording);
        prefix + &self.withhold_words(&text, Author::Program)
    }

    /// A finding's message. The programs' messages that it may quote must be redacted before it.
    pub fn finding(&mut self, text: &str) -> String {
        let text = HOST_RANGE.replace_all(text, |found: &Captures| self.withhold(&found[0]));
        let text = self.value(&text);
        self.withhold_words(&text, Author::Rule)
    }

    /// Advice is gpudb's own, and its commands must stay whole. So it loses only the words that
    /// were found to be private elsewhere.
    pub fn advice(&mut self, text: &str) -> String {
        let text = HOST_RANGE.replace_all(text, |found: &Captures| {
            if self.withheld.contains(&found[0]) { WITHHELD } else { &found[0] }.to_owned()
        });
        self.replace_words(&text, |this, word| {
            !this.is_private(word)
                || this.vocabulary.understands(word, Author::Rule) && !is_number(word)
        })
    }

    fn is_private(&self, word: &str) -> bool {
        self.withheld.contains(word) && !self.vocabulary.understands(word, Author::Program)
            || self.kind_of(word).is_some()
    }

    fn kind_of(&self, word: &str) -> Option<Kind> {
        let has = |kind: &Kind| self.numbers.get(kind).is_some_and(|all| all.contains_key(word));
        [Kind::Serial, Kind::Host, Kind::User, Kind::Address].into_iter().find(has)
    }

    fn withhold_words(&mut self, text: &str, author: Author) -> String {
        if let Some(name) = READ_NAME.find(text) {
            self.vocabulary.learn(name.as_str());
        }
        self.replace_words(text, |this, word| {
            // A host may be named like a word of its own dump, such as `gfx90c` or `8`.
            let is_private = match author {
                Author::Rule => is_number(word) && this.is_private(word),
                _ => this.kind_of(word) == Some(Kind::Serial),
            };
            !is_private && this.vocabulary.understands(word, author)
        })
    }

    /// Neighbouring words are withheld as one, with any number among them: `phone 555 0100`.
    fn replace_words(&mut self, text: &str, is_kept: impl Fn(&Self, &str) -> bool) -> String {
        let (mut redacted, mut done) = (String::new(), 0);
        for found in words::find(text) {
            let (gap, word) = (&text[done..found.start()], found.as_str());
            done = found.end();
            let continues = redacted.ends_with(WITHHELD) && [" ", ", "].contains(&gap);
            let is_stand_in = self.stand_ins.contains(word.trim_start_matches("GPU-"));
            let is_digits = word.bytes().all(|byte| byte.is_ascii_digit());
            if is_stand_in || is_kept(self, word) && !(continues && is_digits) {
                redacted.extend([gap, word]);
            } else if let Some(kind) = self.kind_of(word) {
                redacted.extend([gap, &self.stand_in(kind, word)]);
            } else if continues {
                self.withhold(word);
            } else {
                redacted.extend([gap, self.withhold(word)]);
            }
        }
        redacted + &text[done..]
    }

    fn replace_secrets(&mut self, text: &str, wording: Wording) -> String {
        let mut text = text.to_owned();
        for (kind, pattern) in secrets::patterns(wording) {
            let replace = |found: &Captures| {
                let whole = found.get_match();
                let secret = found.iter().skip(1).flatten().next().unwrap_or(whole);
                let before = &text[whole.start()..secret.start()];
                let after = &text[secret.end()..whole.end()];
                format!("{before}{}{after}", self.replacement(kind, secret.as_str()))
            };
            if let Cow::Owned(replaced) = pattern.replace_all(&text, replace) {
                text = replaced;
            }
        }
        text
    }

    fn replacement(&mut self, kind: Kind, secret: &str) -> String {
        let first = secret.trim_start_matches('/').split('/').next().unwrap_or_default();
        match kind {
            // An earlier pattern has replaced it.
            _ if self.stand_ins.contains(first) => secret.to_owned(),
            Kind::Path if secrets::is_system_path(secret) => secret.to_owned(),
            Kind::Path => {
                let file = secrets::software_file(secret).map(|file| format!("/{file}"));
                format!("/{}{}", self.stand_in(kind, secret), file.unwrap_or_default())
            }
            // One card has one number, in rocminfo's spelling and in clinfo's.
            Kind::Uuid => {
                let uuid = decode_ascii_uuid(secret).unwrap_or_else(|| secret.to_owned());
                let prefix = if secret.starts_with("GPU-") { "GPU-" } else { "" };
                match uuid.to_lowercase().trim_start_matches("gpu-").trim_start_matches("0x") {
                    "xx" => secret.to_owned(),
                    digits => format!("{prefix}{}", self.stand_in(kind, digits)),
                }
            }
            _ => self.stand_in(kind, secret),
        }
    }
}

/// A serial, an IP address or a host such as `00294`, which a finding's counts and sizes resemble.
fn is_number(word: &str) -> bool {
    word.len() > 4 && word.starts_with(|c: char| c.is_ascii_digit())
}
