//! Makes a report fit to be posted in public.
//!
//! What names a person, a machine or a card gets a stand-in that is the same throughout
//! ([`secrets`], [`names`]). Of the rest, only words that name nobody are quoted ([`words`]). gpudb's
//! own sentences keep their fixed words, and lose only what is private in their arguments.

mod commands;
mod names;
mod paths;
mod secrets;
mod text;
mod title;
mod words;

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use names::NameCollector;
pub use text::WITHHELD;
pub use title::reduce_title;

use crate::check::{AffectedCard, Clue, Evidence, Finding, Incident, Unchecked, Verdict};
use crate::fleet::cards::CardId;
use crate::fleet::history::{Change, ChangeSet};
use crate::machine::{
    Configuration, ConfigurationId, Description, DescriptionId, Machine, OwnValues,
    PlatformSummary, Run,
};
use crate::record::{Argument, DiagnosticCode, Event, Role, Text, Value, catalog, key};
use secrets::Kind;
use text::TextRedactor;
use title::named_products;

/// How many different items were replaced, and how many withheld.
#[derive(Clone, Copy)]
pub struct Redactions {
    pub stand_ins: usize,
    pub withheld: usize,
}

/// Even when it is off, it leaves of a title only the GPU that it names.
pub struct Redactor {
    is_on: bool,
    text: TextRedactor,
    configurations: FxHashMap<ConfigurationId, Arc<Configuration>>,
    descriptions: FxHashMap<DescriptionId, Arc<Description>>,
}

impl Redactor {
    /// It is on if it is given the names.
    pub fn new(names: Option<NameCollector>) -> Self {
        let (is_on, text) =
            (names.is_some(), TextRedactor::new(names.unwrap_or_default().finish()));
        Self { is_on, text, configurations: Default::default(), descriptions: Default::default() }
    }

    pub fn counts(&self) -> Option<Redactions> {
        let (stand_ins, withheld) = (self.text.stand_in_count(), self.text.withheld_count());
        self.is_on.then_some(Redactions { stand_ins, withheld })
    }

    /// Takes note of a field that was read, so that the lines that print it can be quoted.
    pub fn learn(&mut self, name: &str, value: &Value) {
        if self.is_on {
            self.field(name, value);
        }
    }

    pub fn host(&mut self, name: &str) -> String {
        if self.is_on { self.text.stand_in(Kind::Host, name) } else { name.to_owned() }
    }

    pub fn file(&mut self, source: &str) -> String {
        if self.is_on { self.text.stand_in(Kind::File, source) } else { source.to_owned() }
    }

    pub fn evidence(&mut self, evidence: &mut Evidence) {
        (evidence.source, evidence.text) =
            (self.file(&evidence.source), self.line(&evidence.text, evidence.role));
    }

    pub fn line(&mut self, text: &str, role: Role) -> String {
        match role {
            Role::Title => reduce_title(text).unwrap_or_default(),
            _ if !self.is_on => text.to_owned(),
            Role::Heading | Role::Field | Role::Trailer | Role::Cut | Role::Elision => {
                self.text.dump_line(text)
            }
            Role::Unknown | Role::Malformed => self.text.unread_line(text),
            Role::Message | Role::Foreign => self.text.message(text),
        }
    }

    /// The machines must be redacted first, since findings quote their names and complaints.
    pub fn verdicts<'a>(&mut self, verdicts: &'a [Arc<Verdict>]) -> Cow<'a, [Arc<Verdict>]> {
        if !self.is_on {
            return verdicts.into();
        }
        let mut findings: FxHashMap<&Finding, Finding> = FxHashMap::default();
        let verdict = |verdict: &'a Arc<Verdict>| {
            let mut redacted = Verdict::clone(verdict);
            for (real, redacted) in verdict.findings.iter().zip(&mut redacted.findings) {
                *redacted = findings.entry(real).or_insert_with(|| self.finding(real)).clone();
            }
            for Unchecked { message, .. } in &mut redacted.unchecked {
                *message = self.sentence(message);
            }
            redacted.incidents = verdict.incidents().map(|it| self.incident(it)).collect();
            Arc::new(redacted)
        };
        verdicts.iter().map(verdict).collect()
    }

    fn finding(&mut self, finding: &Finding) -> Finding {
        // A lost card is in no machine, so its names are first learnt here.
        let cards = finding.cards.iter().map(|card| self.card(card)).collect();
        let clue = |clue: &Clue| match clue {
            Clue::Event(event) => Clue::from(&self.event(event, true)),
            other => other.clone(),
        };
        let clues = finding.clues.iter().map(clue).collect();
        let message = self.sentence(&finding.message);
        self.text.remember(finding.message.to_string(), message.to_string());
        Finding {
            cards,
            clues,
            message,
            advice: self.sentence(&finding.advice),
            accepted: finding.accepted.as_ref().map(|reason| self.text.withhold(reason).to_owned()),
            topic: None,
            ..finding.clone()
        }
    }

    /// Its message was stored as plain words, so unless a finding has the same, it is treated like
    /// a program's.
    pub fn incident(&mut self, incident: &Incident) -> Incident {
        if !self.is_on {
            return incident.clone();
        }
        let CardId { serial, uuid, .. } = &incident.card;
        let card = CardId {
            serial: serial.as_ref().map(|serial| self.text.stand_in(Kind::Serial, serial)),
            uuid: uuid.as_ref().map(|uuid| self.typed_text(uuid)),
            ..incident.card.clone()
        };
        Incident {
            card,
            host: self.host(&incident.host),
            message: self.text.message(&incident.message),
            accepted: incident
                .accepted
                .as_ref()
                .map(|reason| self.text.withhold(reason).to_owned()),
            topic: None,
            signs: Default::default(),
            ..incident.clone()
        }
    }

    fn sentence(&mut self, text: &Text) -> Text {
        text.map_arguments(|kind, argument| match kind {
            Argument::Figure => argument.to_owned(),
            Argument::Value => self.text.argument(argument),
            Argument::Host => self.host(argument),
            Argument::Quote => self.text.message(argument),
            Argument::Private => self.text.withhold(argument).to_owned(),
        })
    }

    fn card(&mut self, card: &AffectedCard) -> AffectedCard {
        let serial = card.serial.as_ref().map(|serial| self.text.stand_in(Kind::Serial, serial));
        let mut redact = |text: &Option<String>| text.as_ref().map(|text| self.typed_text(text));
        AffectedCard {
            serial,
            product: redact(&card.product),
            part_number: redact(&card.part_number),
            vbios_version: redact(&card.vbios_version),
            pci_address: redact(&card.pci_address),
            uuid: redact(&card.uuid),
            last_seen: card.last_seen,
        }
    }

    /// A change to an unknown label's value is left out, as that field is.
    pub fn changes<'a>(&mut self, sets: &'a [ChangeSet]) -> Cow<'a, [ChangeSet]> {
        if !self.is_on {
            return sets.into();
        }
        let redact = |set: &ChangeSet| {
            let typed = set.changes.iter().filter(|it| !it.field.starts_with(catalog::RAW));
            let changes = typed.map(|change| self.change(change)).collect();
            ChangeSet { host: self.host(&set.host), changes, ..*set }
        };
        sets.iter().map(redact).collect()
    }

    fn change(&mut self, change: &Change) -> Change {
        Change {
            field: change.field.clone(),
            before: change.before.as_ref().map(|value| self.field(&change.field, value)),
            after: change.after.as_ref().map(|value| self.field(&change.field, value)),
            device: change.device.as_ref().map(|device| self.typed_text(device)),
            uuid: change.uuid.as_ref().map(|uuid| self.typed_text(uuid)),
            serial: change.serial.as_ref().map(|serial| self.text.stand_in(Kind::Serial, serial)),
            last_seen: change.last_seen,
        }
    }

    /// Hosts are numbered first, so that messages which name one get the same stand-in.
    pub fn machines<'a>(&mut self, machines: &'a [Machine]) -> Cow<'a, [Machine]> {
        let title = |machine: &Machine| machine.title.as_deref().and_then(named_products);
        if !self.is_on {
            let mut reduced = Cow::Borrowed(machines);
            for (index, machine) in machines.iter().enumerate().filter(|(_, it)| it.title.is_some())
            {
                reduced.to_mut()[index].title = title(machine);
            }
            return reduced;
        }
        let hosts: Vec<_> = machines.iter().map(|machine| self.host(&machine.host)).collect();
        let redact = |(machine, host): (&Machine, String)| Machine {
            host,
            title: title(machine),
            last_seen: machine.last_seen,
            last_good: machine.last_good,
            is_ticket: machine.is_ticket,
            tags: Default::default(),
            configuration: self.configuration(&machine.configuration),
            own: self.own_values(machine),
        };
        machines.iter().zip(hosts).map(redact).collect()
    }

    fn own_values(&mut self, machine: &Machine) -> OwnValues {
        let components = machine.components().map(|component| {
            component.own_fields().map(|(name, value)| self.field(name, value)).collect()
        });
        let own = OwnValues::new(components.collect());
        let event = |event: &Event| self.event(event, event.kind.symptom().is_some());
        own.with_events(machine.events().iter().map(event).collect())
    }

    /// The line of an event that is not quoted is dropped, since it is mostly a person's own words.
    pub fn event(&mut self, event: &Event, is_quoted: bool) -> Event {
        if !self.is_on {
            return event.clone();
        }
        // The line goes first, so that the values lose what was withheld from it.
        let text = if is_quoted { self.text.message(&event.text) } else { String::new() };
        let value = |(name, value): (&String, &String)| (name.clone(), self.text.argument(value));
        Event {
            values: event.values.iter().map(value).collect(),
            value: self.text.argument(&event.value),
            source: event.source.as_ref().map(|source| self.file(source)),
            host: event.host.as_ref().map(|host| self.host(host)),
            text,
            matched: 0..0,
            ..event.clone()
        }
    }

    fn configuration(&mut self, configuration: &Configuration) -> Arc<Configuration> {
        if let Some(redacted) = self.configurations.get(&configuration.id()) {
            return redacted.clone();
        }
        let components = configuration.components.iter();
        let components = components.map(|description| self.description(description)).collect();
        let runs = configuration.runs.iter().map(|run| self.run(run)).collect();
        let redacted = Arc::new(Configuration::new(components, runs));
        self.configurations.entry(configuration.id()).or_insert(redacted).clone()
    }

    /// An unknown label is as private as its value, so such a field is left out.
    fn description(&mut self, description: &Arc<Description>) -> Arc<Description> {
        if let Some(redacted) = self.descriptions.get(&description.id()) {
            return redacted.clone();
        }
        let shared = description.shared.iter();
        let shared = shared.map(|(name, value)| (name.clone(), self.field(name, value)));
        let typed = shared.filter(|(name, _)| !name.starts_with(catalog::RAW));
        let redacted = Description::new(typed.collect(), description.own.clone());
        let is_unchanged = redacted.id() == description.id();
        let redacted = if is_unchanged { description.clone() } else { Arc::new(redacted) };
        self.descriptions.entry(description.id()).or_insert(redacted).clone()
    }

    fn run(&mut self, run: &Run) -> Run {
        let platform = |platform: &PlatformSummary| PlatformSummary {
            name: self.typed_text(&platform.name),
            version: platform.version.as_ref().map(|version| self.typed_text(version)),
            device_count: platform.device_count,
        };
        let platforms = run.platforms.iter().map(platform).collect();
        let complaint =
            |(code, message): &(DiagnosticCode, String)| (*code, self.text.message(message));
        Run { complaints: run.complaints.iter().map(complaint).collect(), platforms, ..run.clone() }
    }

    fn field(&mut self, name: &str, value: &Value) -> Value {
        match value {
            _ if name.starts_with(catalog::RAW) => {
                self.text.unknown_labels.insert(name.to_owned());
                self.text.withhold(name).into()
            }
            Value::Text(text) if name.ends_with("serial") => {
                self.text.stand_in(Kind::Serial, text).into()
            }
            // Whoever builds a kernel can put any word into its version.
            Value::Text(text) if name == key::KERNEL_VERSION.name => self.text.message(text).into(),
            Value::Text(text) => self.typed_text(text).into(),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.field(name, item)).collect())
            }
            other => other.clone(),
        }
    }

    fn typed_text(&mut self, text: &str) -> String {
        let redacted = self.text.value(text);
        self.text.vocabulary.learn(&redacted);
        redacted
    }
}
