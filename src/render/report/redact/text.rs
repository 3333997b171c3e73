//! Redacts one piece of text: stand-ins for what is known to be private, and [`WITHHELD`] for
//! what is not understood.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Names;
use super::secrets::{self, Kind, Wording, regex};
use super::words::{self, Author, Vocabulary};
use super::{commands, paths};
use crate::grammar::decode_ascii_uuid;
use crate::record::catalog;

pub const WITHHELD: &str = "[withheld]";

/// `"label" : 42` or `"label": "text"`.
static JSON_MEMBER: LazyLock<Regex> =
    LazyLock::new(|| regex(r#""([^"]+)" *: *(?:"(?:[^"\\]|\\.)*"|[^ ,"\[\]{}]+)"#));

/// The platform in `clinfo --raw`'s `[POCL/0]`, which the reader keeps in no field.
static PLATFORM_TAG: LazyLock<Regex> = LazyLock::new(|| regex(r"^\[\w+/[\d*]+\] "));

/// The start of `6.8.0-acme` or `2.5.1+acme`, which is kept though the rest is withheld.
static VERSION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\d{1,3}(?:\.\d{1,4}){1,2}(?:-\d{1,4})?[-+]"));

/// Where the GPU's kernel driver begins to speak: `amdgpu 0000:03:00.0: `, `[drm:amdgpu_init` or `NVRM: `.
static DRIVER: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?:amdgpu|nvidia|pcieport|pci) [\da-f]{4}:[\da-f:.]+|\[drm[:\]]|\b(?:kfd|NVRM): |(?:^|\] |kernel: )amdgpu: ",
    )
});

pub struct TextRedactor {
    pub vocabulary: Vocabulary,
    /// The `raw.` names of the labels that the machines' dumps have and the field table lacks.
    pub unknown_labels: FxHashSet<String>,
    names: Names,
    numbers: FxHashMap<Kind, FxHashMap<String, usize>>,
    stand_ins: FxHashSet<String>,
    withheld: FxHashSet<String>,
    /// The messages that were redacted. A fleet repeats them, and a report quotes one several times.
    messages: FxHashMap<String, String>,
}

impl TextRedactor {
    pub fn new(names: Names) -> Self {
        let (vocabulary, unknown_labels, numbers, stand_ins, withheld, messages) =
            Default::default();
        Self { vocabulary, unknown_labels, names, numbers, stand_ins, withheld, messages }
    }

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

    /// A value that gpudb typed. It can still hold a path, a UUID or a name.
    pub fn value(&mut self, text: &str) -> String {
        self.replace_secrets(text, Wording::Typed)
    }

    /// A value in one of gpudb's own sentences, which also loses what was withheld from its line.
    pub fn argument(&mut self, text: &str) -> String {
        let text = self.value(text);
        self.replace_words(&text, |this, word, _| {
            !this.withheld.contains(word) || this.vocabulary.understands(word, Author::Program)
        })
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
        if let Some(tag) = PLATFORM_TAG.find(&text) {
            self.vocabulary.learn(tag.as_str());
        }
        let text = self.value(&text);
        self.withhold_words(&text, Author::Dump)
    }

    /// A line whose value was not read: `Asset tag: [withheld]`.
    pub fn unread_line(&mut self, text: &str) -> String {
        let ends = [": ", ":\t", "  ", "\t"].into_iter().filter_map(|gap| text.find(gap));
        let (label, rest) = text.split_at(ends.min().unwrap_or(0));
        let value = rest.trim_start_matches([':', ' ', '\t']);
        let gap = &rest[..rest.len() - value.len()];
        format!("{}{gap}{}", self.message(label), self.withhold(value))
    }

    /// What a program or a shell said, or a command that was typed.
    pub fn message(&mut self, text: &str) -> String {
        if let Some(redacted) = self.messages.get(text) {
            return redacted.clone();
        }
        let redacted = self.new_message(text);
        self.messages.entry(text.to_owned()).or_insert(redacted).clone()
    }

    /// Makes [`Self::message`] give this for a text that was redacted in another way.
    pub fn remember(&mut self, text: String, redacted: String) {
        self.messages.insert(text, redacted);
    }

    fn new_message(&mut self, text: &str) -> String {
        let (said, command) = text.split_at(commands::start(text).unwrap_or(text.len()));
        let text = format!("{said}{}", self.command(command));
        // A driver's version can have four numbers, as an address has.
        let is_version = text.contains("module version");
        let text =
            self.replace_secrets(&text, if is_version { Wording::Typed } else { Wording::Free });
        let (others, drivers) =
            text.split_at(DRIVER.find(&text).map_or(text.len(), |it| it.start()));
        self.withhold_words(others, Author::Program) + &self.withhold_words(drivers, Author::Driver)
    }

    fn command(&mut self, command: &str) -> String {
        let shown = |(argument, is_kept)| if is_kept { argument } else { WITHHELD };
        let mut arguments: Vec<_> = commands::arguments(command).map(shown).collect();
        arguments.dedup_by(|next, last| [*next, *last] == [WITHHELD; 2]);
        if arguments.contains(&WITHHELD) {
            self.withhold(command);
        }
        arguments.join(" ")
    }

    fn withhold_words(&mut self, text: &str, author: Author) -> String {
        self.replace_words(text, |this, word, rest| {
            // A long number is kept if it is a time or a size.
            let has_unit = [" us", " ns", " bytes"].iter().any(|unit| rest.starts_with(unit));
            let is_size = word
                .trim_end_matches('d')
                .parse()
                .is_ok_and(|number: u64| has_unit || number.is_multiple_of(1024));
            !this.is_serial(word) && (is_size || this.vocabulary.understands(word, author))
        })
    }

    fn is_serial(&self, word: &str) -> bool {
        self.numbers.get(&Kind::Serial).is_some_and(|serials| serials.contains_key(word))
    }

    /// `is_kept` is given a word and the text after it. Neighbouring words are withheld as one, with
    /// any number among them or assigned to them: `phone 555 0100`, `PIN=4711`.
    fn replace_words(&mut self, text: &str, is_kept: impl Fn(&Self, &str, &str) -> bool) -> String {
        static STAND_IN: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?:host|user|file|path|address|uuid|serial)-\d+"));
        let (mut redacted, mut done) = (String::new(), 0);
        for found in words::find(text) {
            let (gap, word) = (&text[done..found.start()], found.as_str());
            done = found.end();
            let continues = redacted.ends_with(WITHHELD) && [" ", ", ", "="].contains(&gap);
            let goes_along =
                continues && (gap == "=" || word.bytes().all(|byte| byte.is_ascii_digit()));
            // What is left of `6.8.0-host-1` is judged without its stand-in.
            let own = |found: &Captures| {
                if self.stand_ins.contains(&found[0]) { "0" } else { &found[0] }.to_owned()
            };
            let bare = STAND_IN.replace_all(word, own).replace("GPU-0", "0");
            if is_kept(self, &bare, &text[done..]) && !goes_along {
                redacted.extend([gap, word]);
            } else if self.is_serial(word) {
                redacted.extend([gap, &self.stand_in(Kind::Serial, word)]);
            } else if let Some(version) = VERSION.find(word) {
                redacted.extend([gap, version.as_str(), self.withhold(word)]);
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
        for pattern in secrets::patterns(wording) {
            let found = pattern.find(&text).into_iter();
            let replaced = found.map(|at| (at.clone(), self.replacement(pattern.kind, &text[at])));
            text = splice(&text, replaced);
        }
        let names = self.names.find(&text).into_iter();
        splice(&text, names.map(|(at, kind, name)| (at, self.stand_in(kind, &name))))
    }

    fn replacement(&mut self, kind: Kind, secret: &str) -> String {
        let first = secret.trim_start_matches('/').split(['/', '\\']).next().unwrap_or_default();
        match kind {
            // An earlier pattern has replaced it.
            _ if self.stand_ins.contains(first) || secret == WITHHELD => secret.to_owned(),
            Kind::User if secret == "root" => secret.to_owned(),
            Kind::Account if words::is_common_name(secret) => secret.to_owned(),
            Kind::Account => self.stand_in(Kind::User, secret),
            Kind::Host | Kind::Url if let Some(url) = paths::public_url(secret) => {
                url.replace("%2B", "+")
            }
            Kind::Url => self.stand_in(Kind::Address, secret),
            Kind::Process if words::is_software(secret) => secret.to_owned(),
            Kind::Process | Kind::Credential => self.withhold(secret).to_owned(),
            Kind::Path => match paths::split(secret) {
                ("", public) => public.to_owned(),
                (private, public) => format!("/{}{public}", self.stand_in(kind, private)),
            },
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

/// Puts each replacement in its place. They must be in order.
fn splice(text: &str, replacements: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let (mut spliced, mut done) = (String::new(), 0);
    for (at, replacement) in replacements {
        spliced.extend([&text[done..at.start], &replacement]);
        done = at.end;
    }
    spliced + &text[done..]
}
