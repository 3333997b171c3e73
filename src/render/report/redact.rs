//! Replaces what names a person, a machine or a card with stand-ins that stay consistent.
//!
//! A host's name is replaced only in text that could hold it, such as an error from ssh, and not
//! in a dump's typed values: a host may well be named `gfx90c` or `h200`.

use std::borrow::Cow;
use std::sync::Arc;

use regex::Captures;
use rustc_hash::FxHashMap;

use super::originals::{named_products, reduce_title};
use super::secrets::{self, Kind, Wording};
use crate::check::Evidence;
use crate::grammar::decode_ascii_uuid;
use crate::machine::{
    Configuration, ConfigurationId, Description, Machine, OwnValues, PlatformSummary, Run,
};
use crate::record::{DiagnosticCode, Role, Value, catalog};

/// Even when it is off, it leaves of a title only the GPU that it names.
#[derive(Default)]
pub struct Redactor {
    is_on: bool,
    numbers: FxHashMap<Kind, FxHashMap<String, usize>>,
    configurations: FxHashMap<ConfigurationId, Arc<Configuration>>,
}

impl Redactor {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, ..Self::default() }
    }

    /// How many different items have a stand-in.
    pub fn count(&self) -> Option<usize> {
        self.is_on.then(|| self.numbers.values().map(FxHashMap::len).sum())
    }

    fn stand_in(&mut self, kind: Kind, secret: &str) -> String {
        if !self.is_on {
            return secret.to_owned();
        }
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        format!("{kind:?}-{}", numbers.entry(secret.to_owned()).or_insert(next)).to_lowercase()
    }

    pub fn host(&mut self, name: &str) -> String {
        self.stand_in(Kind::Host, name)
    }

    pub fn file(&mut self, source: &str) -> String {
        self.stand_in(Kind::File, source)
    }

    pub fn evidence(&mut self, evidence: &mut Evidence) {
        (evidence.source, evidence.text) =
            (self.file(&evidence.source), self.line(&evidence.text, evidence.role));
    }

    pub fn line(&mut self, text: &str, role: Role) -> String {
        match role {
            Role::Title => reduce_title(text).unwrap_or_default(),
            _ if !self.is_on => text.to_owned(),
            Role::Message => self.message(text),
            Role::Unknown | Role::Malformed => {
                let gaps = [": ", "  ", "\t"].into_iter().filter_map(|gap| text.find(gap));
                let (label, value) = text.split_at(gaps.min().unwrap_or(0));
                format!("{label}{}", self.free_text(value, |_| true))
            }
            _ => self.scrub(text, Wording::Typed),
        }
    }

    /// A host's name that is a plain word may be the message's own, as in `Permission denied`.
    fn message(&mut self, text: &str) -> String {
        // A logger's prefix on a single line cannot be learnt, and so is still there.
        let text = if text.starts_with('[') {
            text.split_once("] ").map_or(text, |(_, rest)| rest)
        } else {
            text
        };
        if text.contains("module version") {
            return self.scrub(text, Wording::Typed);
        }
        self.free_text(text, |name| !name.chars().all(char::is_alphabetic))
    }

    fn free_text(&mut self, text: &str, is_distinct: impl Fn(&str) -> bool) -> String {
        let scrubbed = self.scrub(text, Wording::Free);
        let is_in_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let replace = |piece: &str| {
            let word = piece.trim_end_matches(|c| !is_in_name(c) || c == '.');
            let is_known =
                |kind: &Kind| self.numbers.get(kind).is_some_and(|names| names.contains_key(word));
            match [Kind::Host, Kind::User]
                .into_iter()
                .find(is_known)
                .filter(|_| is_distinct(word) && !is_stand_in(word))
            {
                Some(kind) => self.stand_in(kind, word) + &piece[word.len()..],
                None => piece.to_owned(),
            }
        };
        scrubbed.split_inclusive(|c| !is_in_name(c)).map(replace).collect()
    }

    fn scrub(&mut self, text: &str, wording: Wording) -> String {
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
        match kind {
            _ if is_stand_in(secret) => secret.to_owned(),
            Kind::Path if secrets::is_system_path(secret) => secret.to_owned(),
            Kind::Path => {
                let file = secrets::software_file(secret).map(|file| format!("/{file}"));
                format!("/{}{}", self.stand_in(kind, secret), file.unwrap_or_default())
            }
            // One card has one number, in rocminfo's spelling and in clinfo's.
            Kind::Uuid => {
                let uuid = decode_ascii_uuid(secret).unwrap_or_else(|| secret.to_owned());
                let prefix = if secret.starts_with("GPU-") { "GPU-" } else { "" };
                match uuid.to_lowercase().trim_start_matches("gpu-") {
                    "xx" => secret.to_owned(),
                    digits => format!("{prefix}{}", self.stand_in(kind, digits)),
                }
            }
            _ => self.stand_in(kind, secret),
        }
    }

    /// Hosts are numbered first, so that messages which name one get the same stand-in.
    pub fn machines(&mut self, machines: &[Machine]) -> Vec<Machine> {
        let title = |machine: &Machine| machine.title.as_deref().and_then(named_products);
        if !self.is_on {
            return machines
                .iter()
                .map(|machine| Machine { title: title(machine), ..machine.clone() })
                .collect();
        }
        let hosts: Vec<_> = machines.iter().map(|machine| self.host(&machine.host)).collect();
        let redact = |(machine, host): (&Machine, String)| Machine {
            host,
            title: title(machine),
            last_seen: machine.last_seen,
            tags: Default::default(),
            configuration: self.configuration(&machine.configuration),
            own: OwnValues::new(
                machine
                    .own
                    .all()
                    .iter()
                    .map(|values| values.iter().map(|value| self.value(value, false)).collect())
                    .collect(),
            ),
        };
        machines.iter().zip(hosts).map(redact).collect()
    }

    fn configuration(&mut self, configuration: &Arc<Configuration>) -> Arc<Configuration> {
        if let Some(redacted) = self.configurations.get(&configuration.id()) {
            return redacted.clone();
        }
        let runs = configuration.runs.iter().map(|run| self.run(run)).collect();
        let mut describe = |component: &Arc<Description>| {
            let shared = component.shared.iter().map(|(name, value)| {
                (name.clone(), self.value(value, name.starts_with(catalog::RAW)))
            });
            let redacted = Description::new(shared.collect(), component.own.clone());
            if redacted.id() == component.id() { component.clone() } else { Arc::new(redacted) }
        };
        let components = configuration.components.iter().map(&mut describe).collect();
        let redacted = Arc::new(Configuration::new(components, runs));
        self.configurations.entry(configuration.id()).or_insert(redacted).clone()
    }

    fn run(&mut self, run: &Run) -> Run {
        let complaint = |(code, message): &(DiagnosticCode, String)| (*code, self.message(message));
        let complaints = run.complaints.iter().map(complaint).collect();
        let platform = |platform: &PlatformSummary| PlatformSummary {
            name: self.scrub(&platform.name, Wording::Typed),
            version: platform.version.as_ref().map(|version| self.scrub(version, Wording::Typed)),
            device_count: platform.device_count,
        };
        Run { complaints, platforms: run.platforms.iter().map(platform).collect(), ..run.clone() }
    }

    fn value(&mut self, value: &Value, is_raw: bool) -> Value {
        match value {
            Value::Text(text) if is_raw => self.free_text(text, |_| true).into(),
            Value::Text(text) => self.scrub(text, Wording::Typed).into(),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.value(item, is_raw)).collect())
            }
            other => other.clone(),
        }
    }
}

fn is_stand_in(text: &str) -> bool {
    let first = text.trim_start_matches('/').split('/').next().unwrap_or_default();
    let kinds = ["host-", "user-", "path-"];
    kinds
        .iter()
        .any(|kind| first.strip_prefix(kind).is_some_and(|number| number.parse::<usize>().is_ok()))
}
